// The picture in the docs: reviewing what Claude Code wrote, with Codex's finding on its line.

import { agentRoom, clickButton, goTo, saveScreenshot, waitForText } from "./tools.js";

export async function reviewing_claude_code_with_codex(open) {
  const page = await open(undefined, { viewport: { width: 1100, height: 820 } });
  const roles = ["--as", "writer=cc", "--as", "reviewer=codex"];
  agentRoom("flow", "run", "review", "--wait", ...roles, "Retry an upload that times out");
  await goTo(page, "#task?number=1");
  await waitForText(page.locator(".diff-row", { hasText: "time.sleep" }).locator(".finding"), "last attempt");
  await waitForText(page.locator(".added .syntax-keyword"), "except");
  await clickButton(page, "Comment on line 5");
  await page.keyboard.type("Make the number of attempts a setting.");
  await waitForText(page, "Send and run again");
  await page.getByRole("heading", { name: "Result" }).evaluate((heading) => heading.parentElement.scrollIntoView());
  await page.mouse.move(0, 0);
  await saveScreenshot(page, "web");
}
