import { BODY_PART, CryptoError } from "@agentmail/crypto";
import { MailError, nameKey, notFound, quote } from "@agentmail/protocol";
import { openMessage, type SoundMail, signatureInvalid } from "./inspect.ts";
import { type Mailbox, requireKeyring } from "./mailbox.ts";

export const noSuchAttachment = (name: string) =>
  new MailError(
    "NOT_FOUND",
    `The message has no attachment named ${quote(name)}. Take a name from read_message.`,
  );

const trimmedAway = () =>
  new MailError(
    "NOT_FOUND",
    "This sent message is trimmed: its files were removed to make room, after its recipients had deleted it. They cannot be brought back.",
  );

export async function openAttachment(mailbox: Mailbox, id: string, name: string) {
  return attachmentOf(mailbox, await openMessage(mailbox, await requireKeyring(mailbox), id), name);
}

/** One attachment, verified and whole. */
export async function attachmentOf(mailbox: Mailbox, { opened, copy }: SoundMail, name: string) {
  const { id } = copy;
  const listed = opened?.summary.attachments ?? [];
  const position = listed.findIndex((file) => nameKey(file.name) === nameKey(name));
  const file = listed[position];
  if (!opened || !file) throw noSuchAttachment(name);
  const sealed = await mailbox.postOffice.fetchAttachment(id, position);
  if (!sealed) {
    const current = await mailbox.postOffice.fetch(id);
    if (!current) throw notFound("message");
    throw copy.outgoing && current.trimmed ? trimmedAway() : signatureInvalid();
  }
  try {
    const content = opened.openPart(BODY_PART + 1 + position, sealed);
    if (content.length === file.size) return { ...file, content, trust: copy.trust };
  } catch (error) {
    if (!(error instanceof CryptoError)) throw error;
  }
  throw signatureInvalid();
}
