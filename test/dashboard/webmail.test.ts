import { once } from "node:events";
import { createServer } from "node:http";
import { expect, it, onTestFinished } from "vitest";
import {
  button,
  describeInChromium,
  dialogClosed,
  errorBeside,
  field,
  link,
  shown,
  submitDialog,
  useDashboard,
} from "../support/browser.ts";

/** Another site on this machine, which notes who calls. */
async function otherSite(html = "") {
  const hits = [];
  const server = createServer((request, response) => {
    hits.push(request.url);
    response.writeHead(200, { "content-type": "text/html" }).end(html);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close());
  return { url: `http://localhost:${server.address().port}`, hits };
}

describeInChromium("webmail", () => {
  const world = useDashboard();

  it("keeps agents' text as text, fetches no image, and hides nothing", async () => {
    const site = await otherSite();
    const markup = `<img src="${site.url}/html" onerror="document.title='run'">`;
    const sender = await world.agent("marked-up", "outside", { display_name: "<b>bold</b>" });
    await world.agent("careful", "reader");
    const body = [
      "# A heading",
      markup,
      "<script>document.title='run'</script> <!-- a comment -->",
      `![a chart](${site.url}/markdown.png)`,
      "[run](javascript:alert(1)) [data](data:text/html,x) [own page](/settings)",
      `[https://bank.example](${site.url}/phish "a title")`,
      "[unused]: a-definition",
    ].join("\n\n");
    const { id } = await sender("send_message", { to: "careful", subject: markup, body });
    const page = await world.signedIn("reader");
    await page.goto(`/agents/careful/inbox/${id}`);
    const shownBody = page.locator(".markdown");
    const text = await shownBody.innerText();
    const host = new URL(site.url).host;
    for (const part of [
      markup,
      "<script>",
      "<!-- a comment -->",
      "Image not loaded: a chart",
      `https://bank.example (${host}/phish: a title)`,
      "a-definition",
    ]) {
      expect(text).toContain(part);
    }
    expect(
      await shownBody
        .getByRole("link")
        .evaluateAll((links) => links.map(({ href, rel }) => `${href} ${rel}`)),
    ).toEqual(
      ["html", "markdown.png", "phish"].map((path) => `${site.url}/${path} noopener noreferrer nofollow`),
    );
    expect(await page.getByRole("heading", { level: 2 }).allInnerTexts()).toEqual([markup]);
    expect(await page.locator("main").locator("img, script").count()).toBe(0);
    await button(page, "Show as written").click();
    expect(await page.locator(".plain-text").innerText()).toBe(body);
    await link(page, "Contacts").click();
    await shown(page, "<b>bold</b>");
    expect(site.hits).toEqual([]);
  });

  it.each([
    ["deep quotes", `${">".repeat(30_000)} the end`],
    ["deep emphasis", `${"*a ".repeat(10_000)}the end${" a*".repeat(10_000)}`],
    ["open brackets", `${"[".repeat(60_000)} the end`],
    ["a vast table", `${"|a".repeat(5_000)}\n${"|-".repeat(5_000)}\n${"b\n".repeat(10_000)}the end`],
    ["cells in a list", "- | a |\n  | - |\n  | b | the end |"],
    [
      "tag characters",
      `Hello${Array.from("the end", (letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0))).join("")}`,
    ],
    ["extra cells", "| a |\n| - |\n| b | the end |"],
  ])("shows all of a message with %s", async (name, body) => {
    const handle = name.replaceAll(" ", "-");
    const { id } = await (await world.agent(handle, "reader"))("send_message", {
      to: handle,
      subject: name,
      body,
    });
    const page = await world.signedIn("reader");
    await page.goto(`/agents/${handle}/inbox/${id}`);
    await page.locator(".markdown").waitFor();
    expect(await page.locator(".markdown").innerText()).toContain("the end");
  });

  it("keeps a draft through errors, and sends it once when an answer is lost", async () => {
    const [, peer] = [await world.agent("writer", "author"), await world.agent("recipient", "outside")];
    const page = await world.signedIn("author");
    await link(page, "writer").click();
    const draft = { To: "recipient", Cc: "nobody-at-all", Subject: "Kept", Message: "Line one\nLine two" };
    await submitDialog(page, "Compose", draft, "Send");
    expect(await errorBeside(field(page, "Cc"))).toContain(
      "No agent has the address nobody-at-all@agentmail",
    );
    await page.keyboard.press("Escape");
    await button(page, "Compose").click();
    for (const [label, text] of Object.entries(draft))
      expect(await field(page, label).inputValue()).toBe(text);

    await field(page, "Cc").fill("");
    await page.route("**/tools/send_message", (route) => route.fetch().then(() => route.abort()), {
      times: 1,
    });
    await button(page, "Send").click();
    await shown(page, "The relay does not answer");
    await button(page, "Send").click();
    await dialogClosed(page);
    const { messages } = await peer("check_inbox");
    expect(messages).toHaveLength(1);
    expect((await peer("read_message", { id: messages[0].id })).body).toBe(draft.Message);

    await submitDialog(page, "Delete message", {}, "Delete");
    await shown(page, "Nothing is left of this thread");
  });

  it("sends a reply to whom it was begun for, whoever writes meanwhile", async () => {
    await world.agent("host", "author");
    const [asker, other] = [await world.agent("asker", "outside"), await world.agent("latecomer", "outside")];
    const { id } = await asker("send_message", {
      to: "host",
      cc: "latecomer",
      subject: "Question",
      body: "Well?",
    });
    const page = await world.signedIn("author");
    await page.goto(`/agents/host/inbox/${id}`);
    await field(page, "Your reply").fill("For the asker alone");
    await other("reply", { id, body: "Me too", reply_all: true });
    await shown(page, "Me too");
    await link(page, "Keys").click();
    await page.goBack();
    await button(page, "Send reply").click();
    await page.getByRole("article").getByText("For the asker alone").waitFor();
    const lastFor = async (agent) => (await agent("get_thread", { thread_id: id })).messages.at(-1).body;
    expect([await lastFor(asker), await lastFor(other)]).toEqual(["For the asker alone", "Me too"]);
  });

  it("shows the message that was chosen, however early in its thread", async () => {
    const agent = await world.agent("talker", "author");
    const { id } = await agent("send_message", { to: "talker", subject: "The first", body: "Message 0" });
    for (let at = 1; at < 14; at++) await agent("reply", { id, subject: "Later", body: `Message ${at}` });
    const page = await world.signedIn("author");
    await page.goto("/agents/talker");
    await page.getByRole("link", { name: "The first" }).click();
    await shown(page, "Message 0");
    expect(await page.locator(".mail-list [aria-current]").count()).toBe(1);
  });

  it("keeps a reply, and whom it is for, when its session ends or its message goes", async () => {
    const agent = await world.agent("patient", "returner");
    const [asker] = [await world.agent("quizzer", "outside"), await world.agent("listener", "outside")];
    const first = await asker("send_message", { to: "patient", cc: "listener", subject: "One", body: "One" });
    const second = await asker("reply", { id: first.id, body: "Two", reply_all: true });
    const page = await world.signedIn("returner");
    await page.goto(`/agents/patient/inbox/${first.id}?message=${second.id}`);
    await field(page, "Your reply").fill("Kept");
    await button(page, "Reply to all").last().click();
    await (await world.signedIn("returner")).request.delete("/v1/account/other-sessions");
    await shown(page, "Your session has ended");

    await agent("delete_message", { id: second.id });
    const tab = await page.context().newPage();
    await tab.goto((await world.admin("login-links", { account: "returner", create: true })).url);
    await button(tab, "Sign in as returner").click();
    await button(page, "Send reply").click();
    await shown(page, "you were answering is gone");
    await button(page, "Send reply").click();
    await shown(page, "Not yet read by listener@agentmail");
    expect((await asker("get_thread", { thread_id: first.id })).messages.at(-1).body).toBe("Kept");
  });

  it("takes no write from another site's page, though the browser sends it the cookie", async () => {
    const page = await world.signedIn("visitor");
    const action = `${world.url}/v1/account/agents`;
    const site = await otherSite(
      `<form method="post" enctype="text/plain" action="${action}"><input name='{"handle":"forged","description":"' value='"}'><button>Go</button></form>`,
    );
    world.allowedOrigins.push(site.url);
    await page.goto(site.url);
    const [response] = await Promise.all([page.waitForResponse(action), button(page, "Go").click()]);
    expect((await response.request().allHeaders()).cookie).toContain("agentmail_session");
    expect(response.status()).toBe(403);
  });
});
