// What the scenarios share.

import { execFileSync } from "node:child_process";

export const room = (...args) => execFileSync("agent-room", args, { encoding: "utf8", stdio: "pipe" }).trim();

export const said = () =>
  room("tail", "--json", "-n", "100")
    .split("\n")
    .flatMap((line) => JSON.parse(line).message?.content ?? []);

export const box = (page) => page.getByRole("textbox", { name: "Message" });

export const shows = (place, words) => place.getByText(words).filter({ visible: true }).first().waitFor();

export const press = (place, name) => place.getByRole("button", { name, exact: true }).click();

export const visit = (page, tab) => page.getByRole("navigation").getByRole("link", { name: tab }).click();

export async function enter(page, text) {
  await box(page).fill(text);
  await box(page).press("Enter");
}

export async function until(what, check) {
  for (const deadline = Date.now() + 30_000; !(await check());) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
}
