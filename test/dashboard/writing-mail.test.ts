import { randomBytes } from "node:crypto";
import { expect, it } from "vitest";
import {
  button,
  describeInChromium,
  dialog,
  dialogClosed,
  errorBeside,
  field,
  link,
  shown,
  useDashboard,
} from "../support/browser.ts";
import { auditScreen } from "./audit-screen.ts";

const SEND = "**/tools/send_message";
const MIB = 1024 * 1024;

const article = (page, text) => page.getByRole("article").filter({ hasText: text });
const recipientsIn = (page) => Promise.all(["To", "Cc"].map((label) => field(page, label).inputValue()));
const file = (name, content, mimeType = "application/octet-stream") => ({
  name,
  mimeType,
  buffer: Buffer.from(content),
});
const attached = (page) => page.getByRole("list", { name: "Attached files" }).locator("bdi").allInnerTexts();

async function attach(page, ...files) {
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    button(page, "Attach files").click(),
  ]);
  await chooser.setFiles(files);
}

async function reply(page, text) {
  await field(page, "Your reply").fill(text);
  await button(page, "Send reply").click();
  await article(page, text).waitFor();
}

/** Presses a button, and holds its request back while `meanwhile` runs. */
async function whileSending(page, url, submit, meanwhile) {
  const route = await new Promise((resolve, reject) => {
    page
      .route(url, resolve, { times: 1 })
      .then(() => submit.click())
      .catch(reject);
  });
  await meanwhile();
  await route.continue();
}

async function download(agent, id, name) {
  const parts = [];
  for (let offset = 0; offset !== undefined; ) {
    const { text, base64, next_offset } = await agent("read_attachment", { id, name, offset });
    parts.push(text === undefined ? Buffer.from(base64, "base64") : Buffer.from(text));
    offset = next_offset;
  }
  return Buffer.concat(parts);
}

describeInChromium("writing mail", () => {
  const world = useDashboard();

  it("answers the message that was opened or picked, and exactly those whom the form shows", async () => {
    await world.agent("bob", "bobs", { send_policy: "always" });
    const [ann, zed] = [await world.agent("ann", "anns"), await world.agent("zed", "zeds")];
    const asked = await ann("send_message", { to: "bob", cc: "zed", subject: "Plan", body: "Ann asks" });
    const second = await zed("reply", { id: asked.id, body: "Zed chimes in", reply_all: true });
    const lastFor = async (agent) => (await agent("get_thread", { thread_id: asked.id })).messages.at(-1);
    const page = await world.signedIn("bobs");
    await page.request.post("/v1/account/aliases", { data: { name: "ann", members: "zed" } });
    await page.goto(`/agents/bob/inbox/${asked.id}?message=${asked.id}`);

    expect(await recipientsIn(page)).toEqual(["ann@agentmail", ""]);
    await shown(page, "Answering the message from ann@agentmail");
    await field(page, "Your reply").fill("Begun for Ann");
    await button(article(page, "Zed chimes in"), "Reply to all").click();
    expect(await recipientsIn(page)).toEqual(["zed@agentmail, ann@agentmail", ""]);
    expect(await field(page, "Your reply").inputValue()).toBe("");
    await field(page, "Cc").fill("ann");
    await shown(page, "Goes to zed@agentmail, ann@agentmail.");
    await shown(page, "Goes to zed@agentmail (your alias ann).");
    await auditScreen(page, "reply");
    await field(page, "Cc").fill("");
    await reply(page, "For both");
    for (const agent of [ann, zed])
      expect(await lastFor(agent)).toMatchObject({ body: "For both", in_reply_to: second.id });

    await button(page, "Continue").click();
    expect(await field(page, "Your reply").inputValue()).toBe("Begun for Ann");
    await reply(page, "For Ann alone");
    const own = await lastFor(ann);
    expect(own).toMatchObject({ to: "ann@agentmail", cc: "", subject: "Re: Plan", in_reply_to: asked.id });
    expect((await lastFor(zed)).body).toBe("For both");
    await button(article(page, "For Ann alone"), "Reply").click();
    await reply(page, "A follow-up");
    expect(await lastFor(ann)).toMatchObject({
      to: "ann@agentmail",
      subject: "Re: Plan",
      in_reply_to: own.id,
    });

    await (await world.signedIn("zeds")).request.delete("/v1/account/agents/zed");
    await button(article(page, "Ann asks"), "Reply to all").click();
    expect(await recipientsIn(page)).toEqual(["ann@agentmail", "zed@agentmail"]);
    await field(page, "Your reply").fill("Zed has left");
    await button(page, "Send reply").click();
    expect(await errorBeside(field(page, "Cc"))).toMatch(/zed@agentmail.*remove it/);
    await field(page, "Cc").fill("");
    await reply(page, "Zed has left");
    expect(await lastFor(ann)).toMatchObject({ body: "Zed has left", in_reply_to: asked.id });
  });

  const FILES = [
    file("noise.bin", randomBytes(40_000)),
    file("empty", ""),
    file("Grüße 日本語 🙂.txt", "\ufeffGrüße\r\n", "text/plain"),
    file("latin-1.csv", Buffer.from("Größe;1\r\n", "latin1"), "text/csv"),
    file("utf-16.txt", Buffer.from("\ufeffGrüße", "utf16le"), "text/plain"),
    file("null", Buffer.from("null", "base64")),
    file("main.ts", "export {};\n", "video/mp2t"),
  ];
  const ROOM = MIB - FILES.reduce((sum, { buffer }) => sum + buffer.length, 0);

  async function expectFilesArrived(peer, files) {
    const { messages } = await peer("check_inbox");
    expect(messages).toHaveLength(1);
    const [{ id }] = messages;
    const { attachments } = await peer("read_message", { id });
    expect(attachments.map(({ name, size }) => [name, size])).toEqual(
      files.map(({ name, buffer }) => [name, buffer.length]),
    );
    for (const { name, buffer } of files)
      expect((await download(peer, id, name)).equals(buffer), name).toBe(true);
    expect((await peer("read_attachment", { id, name: "main.ts" })).text).toBe("export {};\n");
  }

  it("attaches files byte for byte, refuses at once what is over a limit, and sends them once", async () => {
    await world.agent("courier", "couriers");
    const peer = await world.agent("receiver", "receivers");
    const page = await world.signedIn("couriers");
    await link(page, "courier").click();
    await button(page, "Compose").click();
    for (const [label, text] of Object.entries({ To: "receiver", Subject: "Files", Message: "Here" }))
      await field(page, label).fill(text);
    await attach(page, ...FILES, file("mistake.txt", "no"));
    await button(page, "Remove mistake.txt").click();
    for (const [files, cause] of [
      [
        [file("big.bin", Buffer.alloc(24 * MIB + ROOM + 1))],
        "“big.bin” is 1 B too large: a message takes 25 MiB",
      ],
      [["a", "b", "c", "d"].map((name) => file(name, name)), "“d” is one too many"],
      [[file("n".repeat(121), "")], "needs another name"],
      [[file("MAIN.ts", "")], "“MAIN.ts” has the name of another file"],
    ]) {
      await attach(page, ...files);
      await shown(page, cause);
    }
    await auditScreen(page, "compose-files");
    await page.keyboard.press("Escape");
    await button(page, "Compose").click();
    expect(await attached(page)).toEqual(FILES.map(({ name }) => name));

    const dataTransfer = await page.evaluateHandle((size) => {
      const dropped = new DataTransfer();
      dropped.items.add(new File([new Uint8Array(size)], "the rest"));
      return dropped;
    }, ROOM);
    await field(page, "Message").dispatchEvent("drop", { dataTransfer });
    await button(page, "Remove the rest").waitFor();
    await page.route(SEND, (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await button(page, "Send").click();
    await shown(page, "The relay does not answer");
    await button(page, "Send").click();
    await dialogClosed(page);
    await expectFilesArrived(peer, [...FILES, file("the rest", Buffer.alloc(ROOM))]);
  });

  it("seals a reply's files in the browser for a passphrase agent", async () => {
    const passphrase = "a passphrase for files";
    const page = await world.signedIn("sealers");
    await link(page, "New agent").first().click();
    await field(page, "Handle").fill("sealer");
    await page.getByRole("radio", { name: "A passphrase" }).check();
    for (const label of ["New passphrase", "Repeat it"]) await field(page, label).fill(passphrase);
    await button(page, "Create agent").click();
    await page.getByRole("figure", { name: "API key", exact: true }).waitFor();
    const peer = await world.agent("wanter", "receivers");
    const { id } = await peer("send_message", { to: "sealer", subject: "Files?", body: "Please" });
    const tab = await page.context().newPage();
    await tab.goto(`/agents/sealer/inbox/${id}`);
    await field(tab, "Passphrase").fill(passphrase);
    await button(tab, "Open").click();
    const files = [...FILES, file("the rest", randomBytes(ROOM))];
    await attach(tab, ...files);
    await button(tab, "Remove the rest").waitFor();
    await reply(tab, "Sealed here");
    await expectFilesArrived(peer, files);
  });

  it("erases nothing that is added while a form is being sent, and takes no changed draft for a retry", async () => {
    await world.agent("typist", "typists");
    const peer = await world.agent("waiter", "receivers");
    const { id } = await peer("send_message", { to: "typist", subject: "Well?", body: "Waiting" });
    const received = async () => {
      const { messages } = await peer("get_thread", { thread_id: id });
      return messages.slice(1).map(({ body, attachments }) => [body, ...attachments.map(({ name }) => name)]);
    };
    const page = await world.signedIn("typists");
    await page.goto(`/agents/typist/inbox/${id}`);
    await field(page, "Your reply").fill("First.");
    await attach(page, file("early.txt", "1"));
    await button(page, "Remove early.txt").waitFor();
    await whileSending(page, SEND, button(page, "Send reply"), async () => {
      await field(page, "Your reply").press("End");
      await page.keyboard.type("Second.");
      await attach(page, file("late.txt", "2"));
      await button(page, "Remove late.txt").waitFor();
    });
    await shown(page, "is still here, and is not sent yet");
    expect([await field(page, "Your reply").inputValue(), await attached(page)]).toEqual([
      "Second.",
      ["late.txt"],
    ]);
    expect(await page.getByRole("status").getByText("Sent", { exact: true }).count()).toBe(0);

    await page.route(SEND, (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await button(page, "Send reply").click();
    await shown(page, "The relay does not answer");
    await button(page, "Remove late.txt").click();
    await attach(page, file("late.txt", "3"));
    await button(page, "Remove late.txt").waitFor();
    await button(page, "Send reply").click();
    await shown(page, "Your earlier try did go out");
    expect(await received()).toEqual([
      ["First.", "early.txt"],
      ["Second.", "late.txt"],
    ]);
    await button(page, "Send reply").click();
    await page.getByRole("status").getByText("Sent", { exact: true }).waitFor();
    expect(await received()).toHaveLength(3);

    await button(page, "Compose").click();
    for (const [label, text] of Object.entries({ To: "waiter", Subject: "New", Message: "A typo" }))
      await field(dialog(page), label).fill(text);
    await whileSending(page, SEND, button(page, "Send"), () => field(page, "Message").fill("Rewritten"));
    await shown(dialog(page), "is still here, and is not sent yet");
    expect(await field(page, "Message").inputValue()).toBe("Rewritten");

    // Other forms have no draft to keep it in, so they take no text meanwhile.
    await page.goto("/agents/typist/settings");
    await field(page, "Display name").fill("Saved name");
    const save = button(page, "Save").first();
    await whileSending(page, "**/agents/typist", save, () => field(page, "Display name").press("x"));
    await page.getByRole("status").getByText("Saved").waitFor();
    expect(await field(page, "Display name").inputValue()).toBe("Saved name");
  });

  it.each([
    ["phone", { width: 375, height: 720 }],
    ["desktop", { width: 1280, height: 800 }],
  ])(
    "opens a tall message at its start, under a subject and an arrow that stay, on a %s",
    async (name, viewport) => {
      const agent = await world.agent(`tall-${name}`, "readers");
      const tall = (label) => Array.from({ length: 60 }, (_, at) => `${label} line ${at}`).join("\n\n");
      const subject = "A subject that goes on and on ".repeat(4).trim();
      const first = await agent("send_message", { to: `tall-${name}`, subject, body: tall("First") });
      const middle = await agent("reply", { id: first.id, body: tall("Middle") });
      await agent("reply", { id: first.id, body: tall("Last") });
      const page = await world.signedIn("readers", { viewport });
      const isOnTop = (locator) =>
        locator.evaluate((element) => {
          const { left, top, height } = element.getBoundingClientRect();
          return element.contains(document.elementFromPoint(left + 8, top + height / 2));
        });
      const head = [link(page, "Back to inbox"), page.getByRole("heading", { name: subject })];
      const open = async ({ id }, label) => {
        await page.locator(`.mail-list a[href$="message=${id}"]`).click();
        await page.locator(".markdown").first().waitFor();
        const sender = article(page, `${label} line 0`).locator(".row-title").first();
        await expect.poll(() => Promise.all([...head, sender].map(isOnTop))).toEqual([true, true, true]);
      };
      await page.goto(`/agents/tall-${name}`);
      await open(middle, "Middle");
      await button(page, "Send reply").scrollIntoViewIfNeeded();
      expect(await Promise.all(head.map(isOnTop))).toEqual([true, true]);
      if (name === "phone") await head[0].click();
      await open(first, "First");
    },
  );
});
