// Drafts, their files, and sending.
import { randomUUID } from "node:crypto";
import { bad } from "./graph-mail-query.ts";
import { headOf, mimeOf, Refusal, readMime, showMessage } from "./graph-mail-store.ts";

const SMALLEST_UPLOAD = 3_000_000;
const LARGEST_UPLOAD = 150 * 1024 * 1024;

const addresses = (people = []) => people.map(({ emailAddress }) => emailAddress.address);

function mimeFromJson({
  subject = "",
  body,
  toRecipients,
  ccRecipients,
  bccRecipients,
  internetMessageHeaders = [],
}) {
  if (internetMessageHeaders.some(({ name }) => !/^x-/i.test(name)))
    throw bad("A header's name must start with x-.", "InvalidInternetMessageHeader");
  const fields = [
    ...Object.entries({ To: toRecipients, Cc: ccRecipients, Bcc: bccRecipients })
      .filter(([, people]) => people?.length > 0)
      .map(([name, people]) => `${name}: ${addresses(people).join(", ")}`),
    `Subject: ${subject}`,
    ...internetMessageHeaders.map(({ name, value }) => `${name}: ${value}`),
  ];
  return Buffer.from(`${fields.join("\r\n")}\r\n\r\n${body?.content ?? ""}`);
}

async function mimeIn(c, pick = (json) => json) {
  const type = c.req.header("content-type") ?? "";
  if (type.startsWith("application/json")) return mimeFromJson(pick(await c.req.json()));
  if (!type.startsWith("text/plain")) throw new Refusal(415, "RequestBodyRead", "Unsupported content type.");
  const text = await c.req.text();
  if (!text || /[^A-Za-z\d+/=\r\n]/.test(text))
    throw bad("Invalid base64 string for MIME content.", "ErrorMimeContentInvalidBase64String");
  return Buffer.from(text, "base64");
}

export function addSending({ route, mail, guarded }, standIn) {
  const sessions = new Map();

  function requireSendable(mailbox, { from, toRecipients, ccRecipients, bccRecipients }) {
    const to = addresses([...toRecipients, ...ccRecipients, ...bccRecipients]);
    if (to.length === 0 || to.some((address) => !/^\S+@\S+$/.test(address)))
      throw bad("At least one recipient is not valid.", "ErrorInvalidRecipients");
    if (from && from.emailAddress.address.toLowerCase() !== mailbox.address.toLowerCase())
      throw new Refusal(403, "ErrorSendAsDenied", "The account may not send as that sender.");
    return to;
  }
  const addDraft = (mailbox, raw) =>
    mailbox.add(mailbox.folder("drafts"), raw, { isDraft: true, isRead: true });
  function draftOf(c, mailbox) {
    const draft = mailbox.message(c.req.param("id"));
    if (!draft.isDraft) throw bad("The item is not a draft.", "ErrorInvalidOperation");
    return draft;
  }

  /** The answer comes first. The message lies in Drafts until the transport has taken it. */
  function submit(c, mailbox, draft) {
    const to = requireSendable(mailbox, draft);
    const whole = mimeOf(draft);
    const head = headOf(whole);
    // Graph is reported to drop Auto-Submitted.
    const shown = head.replace(/^(?:bcc|auto-submitted):.*\r\n(?:[ \t].*\r\n)*/gim, "");
    const raw = Buffer.concat([Buffer.from(shown), whole.subarray(Buffer.byteLength(head))]);
    mail.sent.push({ from: mailbox.address, to, raw });
    mailbox.change(draft, { isDraft: false, receivedAt: Date.now() });
    mail.filing.then(() =>
      setImmediate(() => draft.folder && mailbox.place(draft, mailbox.folder("sentitems"))),
    );
    return c.body(null, 202);
  }

  route("POST", "/messages", async (c, mailbox, isImmutable) =>
    c.json(showMessage(addDraft(mailbox, await mimeIn(c)), isImmutable), 201),
  );
  route("POST", "/messages/:id/send", (c, mailbox) => submit(c, mailbox, draftOf(c, mailbox)), "Mail.Send");
  async function sendMail(c, mailbox) {
    const raw = await mimeIn(c, ({ message }) => message);
    requireSendable(mailbox, readMime(raw));
    return submit(c, mailbox, addDraft(mailbox, raw));
  }
  route("POST", "/sendMail", sendMail, "Mail.Send");

  route("POST", "/messages/:id/attachments", async (c, mailbox) => {
    const draft = draftOf(c, mailbox);
    const { "@odata.type": type, contentBytes, ...facts } = await c.req.json();
    if (type !== "#microsoft.graph.fileAttachment" || !facts.name || typeof contentBytes !== "string")
      throw bad("That is not a file attachment.");
    mailbox.change(draft, {
      files: [...draft.files, { ...facts, bytes: Buffer.from(contentBytes, "base64") }],
    });
    return c.json({ id: randomUUID(), ...facts }, 201);
  });

  route("POST", "/messages/:id/attachments/createUploadSession", async (c, mailbox) => {
    const draft = draftOf(c, mailbox);
    const { attachmentType, size, ...facts } = (await c.req.json()).AttachmentItem ?? {};
    if (attachmentType !== "file" || !facts.name || !(size <= LARGEST_UPLOAD))
      throw bad("Invalid attachment item.");
    if (size < SMALLEST_UPLOAD)
      throw bad("The file is too small.", "ErrorAttachmentSizeShouldNotBeLessThanMinimumSize");
    const token = randomUUID();
    sessions.set(token, { mailbox, draft, facts, size, chunks: [], received: 0 });
    const uploadUrl = `${standIn.url}/api/v2.0/AttachmentSessions?authtoken=${token}`;
    return c.json({ uploadUrl, nextExpectedRanges: ["0-"] }, 201);
  });

  async function takeChunk(c) {
    const token = c.req.query("authtoken");
    const session = sessions.get(token);
    if (c.req.header("authorization"))
      throw new Refusal(401, "InvalidAudienceForResource", "Wrong audience.");
    if (!session?.draft.folder) throw new Refusal(404, "ErrorItemNotFound", "There is no such session.");
    const { mailbox, draft, facts, size, chunks, received } = session;
    const bytes = Buffer.from(await c.req.arrayBuffer());
    const range = `bytes ${received}-${received + bytes.length - 1}/${size}`;
    if (c.req.header("content-type") !== "application/octet-stream") throw bad("Wrong content type.");
    if (c.req.header("content-range") !== range || received + bytes.length > size)
      throw bad("That range is not the next.", "InvalidStart");
    chunks.push(bytes);
    session.received += bytes.length;
    if (session.received < size) return c.json({ nextExpectedRanges: [String(session.received)] });
    sessions.delete(token);
    mailbox.change(draft, { files: [...draft.files, { ...facts, bytes: Buffer.concat(chunks) }] });
    return c.body(null, 201);
  }
  standIn.app.put("/api/v2.0/AttachmentSessions", guarded(takeChunk));
}
