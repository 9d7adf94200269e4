import { createHash, randomBytes } from "node:crypto";
import MailComposer from "nodemailer/lib/mail-composer";
import { describe, expect, test } from "vitest";
import { compose, recipientsOf } from "../../apps/bridge/src/actions/sending/compose.ts";
import { Findings } from "../../packages/reader/src/findings.ts";
import { contentOf, declaredNameOf, headerOf, splitParts } from "../../packages/reader/src/mime/parts.ts";
import { graphForTest } from "./graph-fixtures.ts";
import { collect, failureOf, faultOf, mail } from "./provider-suite.ts";

async function sender() {
  const scene = await graphForTest();
  const { standIn, address, provider } = scene;
  return {
    ...scene,
    sent: standIn.mail.sent,
    ours: (fields) => mail("one", { From: address, To: "a@x.example", "Message-ID": "<one@x>", ...fields }),
    send: (raw, to = ["a@x.example"]) => provider.send(raw, { from: address, to }),
  };
}

describe("sending through Graph", () => {
  test("keeps the bridge's message as it is, and Bcc only in the copy in Sent", async () => {
    const { address, box, provider, send, sent } = await sender();
    const reply = {
      from: { address, name: "Zoë, the owner" },
      ...{ to: ["Ann@Bücher.example", "o'neil@x.example"], cc: ["jörg@x.example"] },
      ...{ bcc: ["hidden@x.example", "b@bücher.example"], subject: "Re: Grüße", body: "To: body@x.example" },
      ...{ inReplyTo: "<parent@x>", references: ["<root@x>", "<parent@x>"] },
    };
    const raw = await compose(reply, { messageId: "<reply@x>", date: 0 }, false);
    await send(raw, recipientsOf(reply));
    const to = recipientsOf(reply).map((one) => one.replace(/bücher/i, "xn--bcher-kva"));
    expect(sent).toEqual([{ from: address, to, raw }]);
    await provider.fileSent(raw, "<reply@x>");
    expect(box.messages("sentitems").map(({ raw }) => String(raw))).toEqual([
      expect.stringContaining("Bcc: hidden@"),
    ]);
    expect(box.messages("drafts")).toEqual([]);
  });

  test("a Bcc in the header counts for nothing", async () => {
    const { ours, send, sent } = await sender();
    await send(ours({ BCC: "x@x.example,\r\n y@x.example" }));
    expect(sent.map(({ to }) => to)).toEqual([["a@x.example"]]);
  });

  test("refuses whatever might reach someone else, before any request", async () => {
    const { standIn, provider, ours, send } = await sender();
    for (const fields of [
      { To: "a@x.example,\r\n b@x.example" },
      { To: "Team: a@x.example, b@x.example;" },
      { cc: "Alex Wilber" },
      { "Resent-To": "b@x.example" },
      { "X-Note": "x\nCc: b@x.example" },
      { "X-Note": "x\rCc: b@x.example" },
    ])
      expect(await faultOf(send(ours(fields))), JSON.stringify(fields)).toBe("refused");
    for (const odd of ["b@x.example, c@x.example", "=?utf-8?q?b?=@x.example", '"b,c"@x.example'])
      expect(await faultOf(send(ours(), ["a@x.example", odd])), odd).toBe("refused");
    expect(await faultOf(provider.send(ours(), { from: "boss@x.example", to: ["a@x.example"] }))).toBe(
      "refused",
    );
    expect(standIn.requests).toEqual([]);
  });

  test("waits out throttling and renews a token, since neither sends", async () => {
    const { standIn, provider, ours, send, sent } = await sender();
    await provider.check();
    standIn.expireTokens();
    standIn.throttle(/sendMail/);
    await send(ours());
    expect([sent.length, standIn.count(/sendMail/), standIn.impatient]).toEqual([1, 3, []]);
  });

  test("after a lost answer or a 5xx it is in doubt, and Sent tells which it was", async () => {
    const { standIn, provider, ours, send, sent } = await sender();
    standIn.loseRequest(/sendMail/);
    standIn.answerWith(/sendMail/, () => standIn.refuse(504, "GatewayTimeout", "Late."));
    standIn.loseAnswer(/sendMail/);
    for (const id of ["<1@x>", "<2@x>", "<3@x>"])
      expect(await faultOf(send(ours({ "Message-ID": id })))).toBe("in_doubt");
    await expect.poll(() => provider.find("Sent Items", "<3@x>")).toHaveLength(1);
    expect([await provider.find("Sent Items", "<1@x>"), sent.length, standIn.count(/sendMail/)]).toEqual([
      [],
      1,
      3,
    ]);
  });

  test("counts as sent only what Graph has accepted, since it has answered 200 to what it dropped", async () => {
    const { standIn, ours, send } = await sender();
    standIn.answerWith(/sendMail/, () => new Response());
    expect(await faultOf(send(ours()))).toBe("in_doubt");
    expect(standIn.count(/sendMail/)).toBe(1);
  });

  test("adds no copy to Sent, however late Exchange's own is", async () => {
    const { standIn, box, provider, ours, send } = await sender();
    const release = standIn.mail.holdSent();
    await send(ours());
    await provider.fileSent(ours(), "<one@x>");
    expect(box.messages("sentitems")).toEqual([]);
    release();
    await expect.poll(() => box.messages("sentitems")).toHaveLength(1);
  });
});

describe("a message too large for one request", () => {
  const digest = (bytes) => createHash("sha256").update(bytes).digest("hex");
  const LARGE = { filename: "Größe.bin", content: randomBytes(4_500_000) };
  const FILES = [
    { filename: "logo.png", content: randomBytes(100), cid: "logo@x" },
    LARGE,
    { filename: "notes.txt", content: Buffer.from("Süß") },
  ];
  const withFiles = (from, attachments = [LARGE]) =>
    new MailComposer({
      ...{ from, to: "a@x.example", subject: "Files", text: "Plain", html: '<img src="cid:logo@x">' },
      ...{ messageId: "<large@x>", inReplyTo: "<parent@x>", attachments },
    })
      .compile()
      .build();

  async function expectWhole(raw) {
    const root = await splitParts(Buffer.from(raw), new Findings());
    const leaves = (part) => (part.node.multipart ? part.children.flatMap(leaves) : [part]);
    const found = [];
    for (const part of leaves(root))
      found.push([
        declaredNameOf(part, new Findings()),
        headerOf(part, "content-id"),
        digest(await contentOf(part)),
      ]);
    expect(found).toEqual([
      ["", "", digest("Plain")],
      ["", "", digest('<img src="cid:logo@x">')],
      ...FILES.map(({ filename, cid, content }) => [filename, cid ? `<${cid}>` : "", digest(content)]),
    ]);
    expect([headerOf(root, "message-id"), headerOf(root, "in-reply-to")]).toEqual([
      "<large@x>",
      "<parent@x>",
    ]);
  }

  test("is sent whole, in chunks, although one is cut off on the way", async () => {
    const { standIn, address, box, provider, send, sent } = await sender();
    standIn.loseRequest(/^PUT/);
    await send(await withFiles(address, FILES), ["a@x.example", "hidden@x.example"]);
    expect([sent.map(({ to }) => to), standIn.count(/^PUT/)]).toEqual([
      [["a@x.example", "hidden@x.example"]],
      4,
    ]);
    await expectWhole(sent[0].raw);
    await provider.fileSent(sent[0].raw, "<large@x>");
    expect([box.messages("sentitems").length, box.messages("drafts").length]).toEqual([1, 0]);
  });

  test("is saved whole as a draft", async () => {
    const { address, provider, sent } = await sender();
    const draft = await provider.saveDraft(await withFiles(address, FILES));
    await expectWhole((await collect(provider.fetch([draft], 10_000_000)))[0].raw);
    expect(sent).toEqual([]);
  });

  const refusing = (pattern) => (standIn) =>
    standIn.answerWith(pattern, () => standIn.refuse(403, "ErrorQuotaExceeded", "Full."));
  test.each([
    [
      "the answer about its draft is lost",
      (standIn) => standIn.loseAnswer(/^POST .*messages$/),
      "connection",
    ],
    ["the answer about a small file is lost", (standIn) => standIn.loseAnswer(/attachments$/), "connection"],
    ["a chunk is refused", refusing(/^PUT/), "refused"],
    ["sending is refused", refusing(/send$/), "refused"],
  ])("is not sent, and leaves no draft, when %s", async (_, plant, fault) => {
    const { standIn, address, box, provider, send, sent } = await sender();
    const own = await provider.saveDraft(mail("the owner's", { "Message-ID": "<large@x>" }));
    plant(standIn);
    expect(await faultOf(send(await withFiles(address, FILES)))).toBe(fault);
    expect([sent, box.messages("drafts").map(({ id }) => id)]).toEqual([[], [own.ref]]);
  });

  test("is not sent while the upload is incomplete, or to an upload address without TLS elsewhere", async () => {
    const { standIn, address, box, send, sent } = await sender();
    const raw = await withFiles(address);
    for (const _ of [1, 2, 3]) standIn.answerWith(/^PUT/, () => Response.json({ nextExpectedRanges: ["0"] }));
    expect(await faultOf(send(raw))).toBe("connection");
    const other = await graphForTest();
    standIn.answerWith(/UploadSession/, () =>
      Response.json({ uploadUrl: other.standIn.url }, { status: 201 }),
    );
    expect(await faultOf(send(raw))).toBe("refused");
    expect([sent, box.messages("drafts"), other.standIn.requests]).toEqual([[], [], []]);
  });

  test("is left alone when the answer to sending it is lost", async () => {
    const { standIn, address, box, send, sent } = await sender();
    standIn.loseAnswer(/send$/);
    expect(await faultOf(send(await withFiles(address)))).toBe("in_doubt");
    await expect.poll(() => box.messages("sentitems")).toHaveLength(1);
    expect([sent.length, standIn.count(/^DELETE/)]).toEqual([1, 0]);
  });

  test("is refused if its text alone is too large, or if it is signed", async () => {
    const { standIn, address, provider, ours } = await sender();
    const signed = String(await withFiles(address)).replace("multipart/mixed", "multipart/signed");
    for (const raw of [ours({ body: "word\r\n".repeat(600_000) }), Buffer.from(signed)])
      expect((await failureOf(provider.saveDraft(raw))).message).toContain("at most 3 MB");
    expect(standIn.count(/^POST/)).toBe(0);
  });
});
