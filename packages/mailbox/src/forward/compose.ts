// What a draft gains by forwarding a message.
import { type Keyring, SUMMARY_PART, unsealContentKey } from "@agentmail/crypto";
import {
  type Attachment,
  fieldError,
  filesTooLarge,
  HUMAN,
  isHumanHandle,
  LIMITS,
  MailError,
  nameKey,
  quote,
} from "@agentmail/protocol";
import { fileOf, readWhole } from "../attachments.ts";
import { type Draft, encodeBody, type Summary } from "../content.ts";
import { isLarge, type LargeAttachment, signedEntryOf } from "../files/listing.ts";
import { findMessage, type SoundMail, trimmedOf } from "../inspect.ts";
import type { Mailbox } from "../mailbox.ts";
import { loadPresence } from "../presence.ts";
import { presentRow } from "../present.ts";
import { gapsIn, namesOf } from "./gaps.ts";
import { humansIn } from "./originals.ts";
import { fetchFromProvider } from "./outside.ts";
import { outlineOriginals } from "./present.ts";

type File = Attachment | LargeAttachment;

const nameOf = (file: File) => (isLarge(file) ? file.listed.name : file.name);
const refuse = (message: string) => fieldError("forward", message);

const notHeld = () =>
  new MailError(
    "NOT_FOUND",
    'Your mailbox has no message with the id in "forward". It may have been deleted, or be outside mail that was never delivered to you. Take an id from check_inbox or get_sent.',
  ).about("forward");

/** In another account, `human` would read as that account's own person. */
async function requireWithinAccount(mailbox: Mailbox, mail: SoundMail, { to, cc }: Draft): Promise<void> {
  const headers = [mail.header, ...(mail.originals ?? []).flatMap(({ claimed }) => claimed?.header ?? [])];
  if (headers.flatMap(humansIn).length === 0) return;
  const agents = [...to, ...cc].filter((handle) => handle !== HUMAN && !isHumanHandle(handle));
  if ((await loadPresence(mailbox, agents)).size === agents.length) return;
  throw refuse(
    "Mail to or from your human can be forwarded only within your account. Write your own message instead.",
  );
}

/** Inline files are copied, and large ones listed again. */
async function filesOf(mailbox: Mailbox, mail: SoundMail): Promise<File[]> {
  const files: File[] = [];
  for (const listed of trimmedOf(mail.copy) ? [] : (mail.opened?.summary.attachments ?? [])) {
    const { name, content_type: contentType, text: isText } = listed;
    const signed = signedEntryOf(mail.header, listed);
    if (signed) files.push({ listed, signed });
    else files.push({ name, contentType, isText, content: await readWhole(fileOf(mailbox, mail, name)) });
  }
  return files;
}

/** Even where the original's file is not carried, because the forwarder's would pass for it. */
function requireOwnNames(original: Summary, own: readonly File[]): void {
  const taken = new Set(namesOf(original).map(nameKey));
  const name = own.map(nameOf).find((name) => taken.has(nameKey(name)));
  if (name !== undefined)
    throw fieldError("attachments", `The forwarded message has a file named ${quote(name)}. Rename yours.`);
}

/** Refuses files that do not fit one message. */
function roomBeside(files: readonly File[]) {
  const taken = new Set(files.map((file) => nameKey(nameOf(file))));
  let [inline, large] = [0, 0];
  for (const file of files) {
    if (isLarge(file)) large += file.listed.size;
    else inline += file.content.length;
  }
  if (inline + large > LIMITS.fileBytes) throw filesTooLarge(inline + large);
  const bytes = Math.min(LIMITS.attachmentBytes - inline, LIMITS.fileBytes - inline - large);
  if (bytes >= 0 && files.length <= LIMITS.attachments)
    return { taken, bytes, files: LIMITS.attachments - files.length };
  throw new MailError(
    "MESSAGE_TOO_LARGE",
    `With those of the forwarded message, this has over ${LIMITS.attachments} files, or over 1 MiB of inline ones. Send yours in another message.`,
  ).about("attachments");
}

/** `gaps` says what of the original is not carried, and `outline` names the messages that are. */
export async function withForward(mailbox: Mailbox, keyring: Keyring, id: string, draft: Draft) {
  const mail = await findMessage(mailbox, keyring, id);
  if (!mail?.opened) throw notHeld();
  const { copy, opened, plainBody, originals = [] } = mail;
  if (!plainBody)
    throw refuse(
      "That sent message is trimmed: its text was removed to make room, so it cannot be forwarded.",
    );
  if (originals.length >= LIMITS.forwardDepth)
    throw refuse(
      `That message holds ${LIMITS.forwardDepth} forwards already, which is the limit. Write your own message instead.`,
    );
  await requireWithinAccount(mailbox, mail, draft);
  requireOwnNames(opened.summary, draft.attachments ?? []);

  const files = [...(await filesOf(mailbox, mail)), ...(draft.attachments ?? [])];
  const attachments = [...files, ...(await fetchFromProvider(mailbox, mail, roomBeside(files)))];
  const held = { recipient: copy.outgoing ? null : mailbox, sealedKey: copy.sealedKey };
  const forward = {
    head: copy.head,
    contentKey: unsealContentKey(mailbox.primitives, copy.head, keyring, held),
    summary: opened.openPart(SUMMARY_PART, copy.summary),
    body: plainBody,
  };
  if (encodeBody({ ...draft, forward }).length > LIMITS.forwardBytes) {
    throw new MailError(
      "MESSAGE_TOO_LARGE",
      `With the messages that it forwards, its text is over ${LIMITS.forwardBytes} bytes. Write your own message instead.`,
    ).about("forward");
  }
  const gaps = gapsIn(opened.summary, attachments.map(nameOf));
  if (opened.summary.outside?.withheld)
    gaps.push("The bridge withheld this mail, so none of its text or files are carried.");
  const { from, subject, trust } = presentRow(mailbox, mail);
  const outline = [{ from, subject, trust }, ...(outlineOriginals(mailbox, mail) ?? [])];
  return { draft: { ...draft, attachments, forward }, gaps, outline };
}
