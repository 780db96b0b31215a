// Times, counts and costs, for people.

import { h } from "./dom.js";

export const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });
export const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} at */
export const time = (at, format = MOMENT) => h("time", { dateTime: at }, format.format(new Date(at)));

/** @param {number} seconds */
export function span(seconds) {
  const [whole, minutes] = [Math.max(0, Math.floor(seconds)), Math.floor(seconds / 60)];
  if (minutes < 1) return `${whole}s`;
  return minutes < 60 ? `${minutes}m ${whole % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

/** @param {...(string | false | null | undefined)} facts */
export const dotted = (...facts) => facts.filter(Boolean).join(" · ");

/** @param {(Spent | null)[]} all */
export function spent(all) {
  const tokens = all.reduce((sum, one) => sum + (one?.tokens?.input ?? 0) + (one?.tokens?.output ?? 0), 0);
  const cost = all.reduce((sum, one) => sum + (one?.cost ?? 0), 0);
  return dotted(tokens > 0 && count(tokens, "token"), cost > 0 && `$${cost.toFixed(cost < 0.01 ? 4 : 2)}`);
}
