// Signing in and out, tunnels, other sites, and hostile text.

import assert from "node:assert/strict";
import { createServer } from "node:http";
import {
  agentRoom,
  messageBox,
  openTab,
  postAsAgent,
  postedTexts,
  sendMessage,
  waitForText,
  waitUntil,
} from "./tools.js";

/** Posts from inside the page, with its cookie, and returns the status of the answer. */
function statusOfPost(page, route, body) {
  const options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  return page.evaluate(
    async ({ route, options }) => {
      const response = await fetch(route, options);
      return response.status;
    },
    { route, options },
  );
}

export async function a_link_works_once_until_it_is_revoked(open) {
  const link = agentRoom("web", "--no-open");
  const page = await open(link);
  await messageBox(page).waitFor();
  assert.equal(page.url(), new URL("/", link).href);
  const cookies = await page.context().cookies();
  assert.deepEqual(
    cookies.map(({ httpOnly, sameSite }) => [httpOnly, sameSite]),
    [[true, "Strict"]],
  );
  await waitForText(await open(link), "You are not signed in");
  for (const route of ["other/messages", "shop/page/link", "shop/rules", "shop/participants", "shop/relays"]) {
    assert.equal(await statusOfPost(page, `/rooms/${route}`, {}), 403, route);
  }
  assert.equal((await page.request.get(new URL("/rooms/shop/stream", link).href)).status(), 403);

  const unused = agentRoom("web", "--no-open");
  assert.match(agentRoom("web", "--revoke"), /1 browser/);
  await waitForText(page, "You are not signed in");
  await waitForText(await open(unused), "You are not signed in");
}

export async function a_phone_reads_and_posts_but_cannot_type(open) {
  const local = agentRoom("web", "--no-open");
  const tunnel = `http://sofa.test:${new URL(local).port}`;
  await waitForText(await open(tunnel), "answers only to localhost");
  const printed = agentRoom("web", "--public-url", tunnel);
  assert.match(printed, /[▀▄█]{20}/);
  await waitForText(await open(tunnel + new URL(local).pathname), "You are not signed in");

  const page = await open(printed.split("\n")[0], {
    viewport: { width: 360, height: 700 },
    isMobile: true,
    hasTouch: true,
  });
  await sendMessage(page, `@cc ${"wide".repeat(100)}\n\`\`\`\n${"code ".repeat(100)}\n\`\`\``);
  await waitForText(page, "@cc answered");
  for (const tab of ["Chat", "Needs you", "Tasks", "Archives", "Team"]) {
    await openTab(page, tab);
    const widths = await page.locator("html, .scroller").evaluateAll((all) => all.map((part) => part.scrollWidth));
    assert.ok(Math.max(...widths) <= 360, `${tab} is wider than the phone`);
  }
  await page.getByRole("link", { name: "@cc", exact: true }).click();
  await waitForText(page.locator(".terminal-screen"), "Demo");
  await waitForText(page, "You can type only on the machine that it runs on.");
  assert.equal(await page.getByRole("button", { name: "Type here" }).count(), 0);
  assert.equal(await statusOfPost(page, "/rooms/shop/page/keys", { agent: "cc", text: "x" }), 403);
  agentRoom("web", "--revoke");
  await waitForText(page, "You are not signed in");
}

export async function text_stays_text_and_other_sites_change_nothing(open) {
  const requestedUrls = [];
  const site = createServer((request, response) => {
    requestedUrls.push(request.url);
    response.end("<p>another site");
  });
  await new Promise((resolve) => site.listen(0, "127.0.0.1", resolve).unref());
  const otherOrigin = `http://127.0.0.1:${site.address().port}`;
  const page = await open();
  const hostile = [
    `<img src="${otherOrigin}/a" onerror="document.title='owned'"><script>document.title='owned'</script>`,
    `![pixel](${otherOrigin}/b) [run](javascript:alert(1)) [run](JaVa&#x09;Script:alert(1)) [home](/rooms/shop/close)`,
    `[fine](https://example.com/) **bold** ${">".repeat(5000)}`,
    `${"> ".repeat(5000)}deep`,
    "```diff\n-<b>old</b>\n+new\n```",
    "| a |\n|---|\n| <iframe> |",
  ];
  postAsAgent(hostile.join("\n\n"));
  agentRoom("send", "--name", "<u>eve</u>", hostile.join("\n\n"));
  await waitForText(page, "<script>document.title='owned'</script>");
  await waitForText(page, "<u>eve</u>");
  await waitForText(page.locator(".removed"), "-<b>old</b>");
  await waitForText(page.locator("td"), "<iframe>");
  assert.equal(await page.getByRole("log").locator("img, script, iframe, u, b").count(), 0);
  const links = await page.locator(".agent .prose a").evaluateAll((all) => all.map((link) => link.href));
  assert.deepEqual(links, [`${otherOrigin}/a`, `${otherOrigin}/b`, "https://example.com/"]);
  assert.deepEqual(requestedUrls, []);
  assert.equal(await page.title(), "shop · agent-room");

  // Another port of this host is the same site to a cookie, so the browser does send it.
  const ownOrigin = new URL(page.url()).origin;
  await page.goto(otherOrigin);
  await page.evaluate(
    (url) => fetch(url, { method: "POST", mode: "no-cors", credentials: "include" }).catch(() => {}),
    `${ownOrigin}/rooms/shop/close`,
  );
  await page.goto(ownOrigin);
  await sendMessage(page, "still open");
  await waitUntil("the message", () => postedTexts().includes("still open"));
}
