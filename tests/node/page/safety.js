// Signing in and out, tunnels, other sites, and hostile text.

import assert from "node:assert/strict";
import { createServer } from "node:http";
import { box, enter, room, said, shows, until, visit } from "./tools.js";

const post = (page, route, body) =>
  page.evaluate(
    async ([route, body]) => {
      const options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
      return (await fetch(route, options)).status;
    },
    [route, body],
  );

export async function a_link_works_once_until_it_is_revoked(open) {
  const link = room("web", "--no-open");
  const page = await open(link);
  await box(page).waitFor();
  assert.equal(page.url(), new URL("/", link).href);
  const cookies = await page.context().cookies();
  assert.deepEqual(
    cookies.map(({ httpOnly, sameSite }) => [httpOnly, sameSite]),
    [[true, "Strict"]],
  );
  await shows(await open(link), "You are not signed in");
  for (const route of ["other/messages", "shop/page/link", "shop/rules", "shop/participants", "shop/relays"]) {
    assert.equal(await post(page, `/rooms/${route}`, {}), 403, route);
  }
  assert.equal((await page.request.get(new URL("/rooms/shop/stream", link).href)).status(), 403);

  const unused = room("web", "--no-open");
  assert.match(room("web", "--revoke"), /1 browser/);
  await shows(page, "You are not signed in");
  await shows(await open(unused), "You are not signed in");
}

export async function a_phone_reads_and_posts_but_cannot_type(open) {
  const local = room("web", "--no-open");
  const tunnel = `http://sofa.test:${new URL(local).port}`;
  await shows(await open(tunnel), "answers only to localhost");
  const printed = room("web", "--public-url", tunnel);
  assert.match(printed, /[▀▄█]{20}/);
  await shows(await open(tunnel + new URL(local).pathname), "You are not signed in");

  const page = await open(printed.split("\n")[0], {
    viewport: { width: 360, height: 700 },
    isMobile: true,
    hasTouch: true,
  });
  await enter(page, `@cc ${"wide".repeat(100)}\n\`\`\`\n${"code ".repeat(100)}\n\`\`\``);
  await shows(page, "@cc answered");
  for (const tab of ["Chat", "Needs you", "Tasks", "Archives", "Team"]) {
    await visit(page, tab);
    const spills = () => [...document.querySelectorAll("html, .scroller")].some((part) => part.scrollWidth > 360);
    assert.equal(await page.evaluate(spills), false, tab);
  }
  await shows(page.locator(".terminal-screen"), "Demo");
  assert.equal(await page.getByRole("button", { name: "Type here" }).count(), 0);
  assert.equal(await post(page, "/rooms/shop/page/keys", { agent: "cc", text: "x" }), 403);
  room("web", "--revoke");
  await shows(page, "You are not signed in");
}

export async function text_stays_text_and_other_sites_change_nothing(open) {
  const asked = [];
  const site = createServer((request, response) => (asked.push(request.url), response.end("<p>another site")));
  await new Promise((resolve) => site.listen(0, "127.0.0.1", resolve).unref());
  const other = `http://127.0.0.1:${site.address().port}`;
  const page = await open();
  const hostile = [
    `<img src="${other}/a" onerror="document.title='owned'"><script>document.title='owned'</script>`,
    `![pixel](${other}/b) [run](javascript:alert(1)) [run](JaVa&#x09;Script:alert(1)) [home](/rooms/shop/close)`,
    `[fine](https://example.com/) **bold** ${">".repeat(5000)}`,
    `${"> ".repeat(5000)}deep`,
    "```diff\n-<b>old</b>\n+new\n```",
    "| a |\n|---|\n| <iframe> |",
  ];
  room("send", "--name", "<u>eve</u>", hostile.join("\n\n"));
  await shows(page, "<script>document.title='owned'</script>");
  await shows(page, "<u>eve</u>");
  await shows(page.locator(".removed"), "-<b>old</b>");
  await shows(page.locator("td"), "<iframe>");
  assert.equal(await page.getByRole("log").locator("img, script, iframe, u, b").count(), 0);
  const links = await page.locator(".prose a").evaluateAll((all) => all.map((link) => link.href));
  assert.deepEqual(
    [links, asked, await page.title()],
    [[`${other}/a`, `${other}/b`, "https://example.com/"], [], "shop · agent-room"],
  );

  // Another port of this host is the same site to a cookie, so the browser does send it.
  const own = new URL(page.url()).origin;
  await page.goto(other);
  const attack = (address) =>
    fetch(address, { method: "POST", mode: "no-cors", credentials: "include" }).catch(() => {});
  await page.evaluate(attack, `${own}/rooms/shop/close`);
  await page.goto(own);
  await enter(page, "still open");
  await until("the message", () => said().includes("still open"));
}
