// What people do with mail beyond a plain reply, on Dovecot and on Graph's stand-in.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { registerKnowledge } from "../../apps/bridge/src/knowledge/registry.ts";
import { inThreadReader } from "../../packages/reader/src/reader.ts";
import { scratchFolder } from "../support/databases.ts";
import { findDovecot } from "../support/dovecot.ts";
import { letter, letterWithFiles, useBridges } from "./world.ts";

const reader = inThreadReader();
const PDF = Buffer.from("%PDF-1.4\n\xff\xfe binary", "latin1");
const PICTURE = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);
const fileIn = async ({ raw }, name) =>
  Buffer.from((await reader.attachment(Buffer.from(raw), name)).content);

function cases(options, folders) {
  const world = useBridges(options);

  /** Gives what the agent and the owner were shown, and the one mail that then left. */
  async function approveAndSee({ agent, owner, person, sent }, tool, args) {
    const before = sent().length;
    const { request_id, preview } = await agent.ok(tool, args);
    const { action } = await person.ok("GET", `/approvals/${request_id}`);
    expect(sent()).toHaveLength(before);
    await owner.approve(request_id);
    expect(await agent.ok(tool, { request_id })).toMatchObject({ status: "executed" });
    expect(sent()).toHaveLength(before + 1);
    const left = sent().at(-1);
    const fields = Object.fromEntries(action.fields);
    return { preview, action, fields, left, mail: await reader.mail(left.raw, true) };
  }

  it("forwards a message with its files, and shows the owner all of it", async () => {
    const scene = await world.scene();
    const { id } = await scene.receive(
      letterWithFiles([["invoice.pdf", "application/pdf", PDF]], {
        subject: "Invoice 7",
        body: "Due Friday.",
      }),
    );
    const args = { forward: id, to: "books@example.org", body: "Please pay." };
    const { action, fields, left, mail } = await approveAndSee(scene, "send_mail", args);
    expect(fields).toMatchObject({
      To: ["books@example.org"],
      Attachments: [expect.stringMatching(/^invoice\.pdf .*sender@example\.net/)],
    });
    expect(action.appended).toContain("Due Friday.");
    expect(mail).toMatchObject({
      subject: "Fwd: Invoice 7",
      body: expect.stringMatching(/Please pay\.[\s\S]*Due Friday\./),
    });
    expect([left.to, await fileIn(left, "invoice.pdf")]).toEqual([["books@example.org"], PDF]);
  });

  it("replies to all but the owner, and quotes the original", async () => {
    const scene = await world.scene();
    const headers = { To: `${scene.user.address}, second@example.org`, Cc: "third@example.org" };
    const { id } = await scene.receive(letter({ body: "Who comes?", headers }));
    const args = { id, body: "I do.", reply_all: true, quote: true };
    const { fields, left, mail } = await approveAndSee(scene, "reply", args);
    expect(fields).toMatchObject({
      To: ["sender@example.net", "second@example.org"],
      Cc: ["third@example.org"],
    });
    expect(left.to).toEqual([...fields.To, ...fields.Cc]);
    expect(mail.body).toMatch(/^I do\.\n\nOn .*wrote:\n> Who comes\?/);
  });

  it("keeps a mailing list among all, and leaves out the owner's alias", async () => {
    const scene = await world.scene();
    const headers = {
      To: "dev@lists.example, alias@mail.example",
      "Delivered-To": "alias@mail.example\r\nDelivered-To: dev@lists.example",
    };
    const { id } = await scene.receive(letter({ headers }));
    const { preview } = await scene.agent.ok("reply", { id, body: "Agreed.", reply_all: true });
    expect(preview.to).toBe("sender@example.net, dev@lists.example");
  });

  it("attaches a registered file of any kind, and to a draft only with the right to read it", async () => {
    const scene = await world.scene();
    const path = join(scratchFolder(), "part.step");
    writeFileSync(path, PDF);
    await registerKnowledge(scene.profile.db, scene.account, [path]);
    const args = { to: "friend@example.org", subject: "Part", body: "Here.", attachments: ["part.step"] };
    expect(await fileIn((await approveAndSee(scene, "send_mail", args)).left, "part.step")).toEqual(PDF);
    expect((await scene.agent.refused("create_draft", args)).message).toContain('"knowledge"');
  });

  it("puts no text into a snippet that a style at the end of a long message hides", async () => {
    const { agent, receive } = await world.scene();
    const body = `<p class="h">Unseen</p><p>Hello</p>${"<i></i>\r\n".repeat(9_000)}<style>.h{display:none}</style>`;
    await receive(letter({ body, headers: { "Content-Type": "text/html" } }));
    expect((await agent.ok("list_messages")).messages).toMatchObject([{ snippet: "Hello" }]);
  });

  it("sends Markdown as HTML with a text part, and lets no markup or picture through", async () => {
    const body = "A **bold** plan.\n\n<img src=x> ![](https://tracker.example/p.png)";
    const args = { to: "friend@example.org", subject: "Plan", body, format: "markdown" };
    const { left } = await approveAndSee(await world.scene(), "send_mail", args);
    const raw = left.raw.toString().replaceAll("=\r\n", "");
    expect(raw).toMatch(
      /multipart\/alternative[\s\S]*A \*\*bold\*\* plan[\s\S]*text\/html[\s\S]*<strong>bold<\/strong>/,
    );
    expect(raw.slice(raw.indexOf("text/html"))).not.toContain("<img");
  });

  it("attaches a received file and an upload, to a draft too, and sends that draft once", async () => {
    const scene = await world.scene();
    const { agent } = scene;
    const { id } = await scene.receive(letterWithFiles([["terms.pdf", "application/pdf", PDF]]));
    const log = Buffer.alloc(300_000, "a line of the log\n");
    const { upload_url } = await agent.ok("upload_file", { name: "run.log" });
    const init = { method: "PUT", body: log, headers: { "content-length": String(log.length) } };
    const { file_id } = (await (await world.request(new URL(upload_url).pathname, init)).json()).result;
    const draft = {
      to: "friend@example.org",
      subject: "Both",
      body: "Here.",
      attachments: [`${id}/terms.pdf`, file_id],
    };

    const direct = await approveAndSee(scene, "send_mail", draft);
    expect(direct.fields.Attachments).toEqual([
      expect.stringMatching(/^terms\.pdf/),
      expect.stringMatching(/^run\.log.*uploaded/),
    ]);
    expect(await fileIn(direct.left, "run.log")).toEqual(log);

    const { id: draft_id } = await agent.ok("create_draft", draft);
    const [saved] = await scene.contents("Drafts");
    expect(await fileIn(saved, "terms.pdf")).toEqual(PDF);
    const { fields, left } = await approveAndSee(scene, "send_mail", { draft_id });
    expect([fields.Attachments.length, await fileIn(left, "run.log")]).toEqual([2, log]);
    await expect.poll(() => scene.subjectsIn("Drafts")).toEqual([]);
    expect((await agent.refused("send_mail", { draft_id })).message).toContain("not in Drafts");
  });

  it("moves mail to Junk only with approval", async () => {
    const { agent, receive, subjectsIn, owner } = await world.scene();
    const { id } = await receive(letter({ subject: "Cheap pills" }));
    const { request_id } = await agent.ok("move_messages", { message_ids: id, to_folder: folders.junk });
    expect(await subjectsIn(folders.junk)).toEqual([]);
    await owner.approve(request_id);
    await expect.poll(() => subjectsIn(folders.junk)).toEqual(["Cheap pills"]);
  });

  it("answers From, warns of Reply-To, and reaches that address in the thread by send_mail", async () => {
    const scene = await world.scene();
    const { id } = await scene.receive(readFileSync("test/fixtures/mail/reply-to-contact-form.eml"));
    expect(JSON.stringify(await scene.agent.ok("read_message", { id }))).toContain(
      '"reply_to":"customer@example.net"',
    );
    const { preview } = await scene.agent.ok("reply_mail", { message_id: id, body: "Hello" });
    expect(preview).toMatchObject({
      to: expect.stringContaining("no-reply@"),
      warnings: [expect.stringContaining("in_reply_to")],
    });
    const args = { to: "customer@example.net", in_reply_to: id, body: "Hello" };
    const { left, mail } = await approveAndSee(scene, "send_mail", args);
    expect([left.to, mail.subject, mail.inReplyTo]).toEqual([
      ["customer@example.net"],
      expect.stringMatching(/^Re: /),
      expect.any(String),
    ]);
  });

  it("sends a reply to the owner's own sent mail to its recipients", async () => {
    const scene = await world.scene();
    await world.host.deliver(scene.user, readFileSync("test/fixtures/mail/reply-own-sent.eml"), folders.sent);
    const [{ id }] = (await scene.agent.ok("list_messages", { folder: folders.sent })).messages;
    const { left } = await approveAndSee(scene, "reply_mail", { message_id: id, body: "Any news?" });
    expect(left.to).toEqual(["customer@example.net"]);
  });

  it("shortens tracking links, and gives them whole on request", async () => {
    const { agent, receive } = await world.scene();
    const { id } = await receive(readFileSync("test/fixtures/mail/tracking-links.eml"));
    const [short, full] = [
      await agent.ok("read_message", { id }),
      await agent.ok("read_message", { id, detail: "full" }),
    ];
    expect(short.body).toContain("renewal is due");
    expect([short, full].map(({ body }) => body.includes("upn=xgaEdpyCQHKy"))).toEqual([false, true]);
  });

  it("is one mailbox: lists have snippets, and the agent's own tools point to the rest", async () => {
    const before = (user) =>
      world.host.deliver(user, letterWithFiles([["a.png", "image/png", PICTURE]], { body: "Came earlier." }));
    const { agent } = await world.scene({ before });
    const [row] = (await agent.ok("list_messages")).messages;
    expect(row).toMatchObject({ snippet: "Came earlier.", has_attachments: true });
    expect((await agent.ok("check_inbox")).hint).toContain("list_messages");
    expect((await agent.ok("get_sent")).hint).toContain("list_messages");
    expect((await agent.ok("search_messages", { query: "earlier" })).hint).toContain("search_mail");
    expect(
      (await agent.refused("send_message", { to: "friend@example.org", subject: "Hi", body: "Hi" })).message,
    ).toContain("send_mail");
    const call = {
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "read_attachment", arguments: { id: row.id, name: "a.png", as: "image" } },
    };
    const headers = {
      "x-api-key": agent.apiKey,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    };
    const mcp = async (body) =>
      (await world.request("/mcp", { method: "POST", headers, body: JSON.stringify(body) })).text();
    expect(JSON.parse(await mcp(call)).result.content).toContainEqual({
      type: "image",
      mimeType: "image/png",
      data: PICTURE.toString("base64"),
    });
    const tools = await mcp({ jsonrpc: "2.0", id: 2, method: "tools/list" });
    expect(tools).toContain("send_mail");
    expect(Buffer.byteLength(tools)).toBeLessThan(26_000);
  });
}

describe.skipIf(!findDovecot())("mail actions on Dovecot", () => cases({}, { junk: "Junk", sent: "Sent" }));
describe("mail actions on Graph's stand-in", () =>
  cases({ graph: true }, { junk: "Junk Email", sent: "Sent Items" }));
