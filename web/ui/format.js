// Times, counts and costs, formatted for people.

import { h } from "preact";

export const DATE_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });
export const TIME_FORMAT = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
export const DATE_AND_TIME_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {Server.Time} time */
export function timeElement(time, format = DATE_AND_TIME_FORMAT) {
  return h("time", { dateTime: time }, format.format(new Date(time)));
}

/**
 * Gives `12s`, `3m 5s` or `1h 20m`.
 * @param {number} seconds
 */
export function formatDuration(seconds) {
  const wholeSeconds = Math.max(0, Math.floor(seconds));
  const minutes = Math.floor(wholeSeconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours > 0) return `${hours}h ${minutes % 60}m`;
  if (minutes > 0) return `${minutes}m ${wholeSeconds % 60}s`;
  return `${wholeSeconds}s`;
}

/**
 * Gives `1 file` or `2 files`.
 * @param {number} count
 * @param {string} noun
 */
export function formatCount(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Gives `69 B`, `4.1 KB` or `16 MB`.
 * @param {number} bytes
 */
export function formatSize(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  const isLarge = bytes >= 1024 * 1024;
  const amount = bytes / (isLarge ? 1024 * 1024 : 1024);
  return `${amount.toLocaleString(undefined, { maximumFractionDigits: 1 })} ${isLarge ? "MB" : "KB"}`;
}

/**
 * Joins the facts that are present with dots.
 * @param {...(string | false | null | undefined)} facts
 */
export function joinFacts(...facts) {
  return facts.filter(Boolean).join(" · ");
}

/**
 * Adds up tokens and costs, as in `1,200 tokens · $0.02`.
 * @param {({tokens: Server.Tokens | null, cost: number | null} | null)[]} usages
 */
export function formatUsage(usages) {
  let tokens = 0;
  let cost = 0;
  for (const usage of usages) {
    if (usage?.tokens) tokens += usage.tokens.input + usage.tokens.output;
    if (usage?.cost) cost += usage.cost;
  }
  const decimals = cost < 0.01 ? 4 : 2;
  return joinFacts(tokens > 0 && formatCount(tokens, "token"), cost > 0 && `$${cost.toFixed(decimals)}`);
}
