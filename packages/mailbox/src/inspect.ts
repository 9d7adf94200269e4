// The only way from a stored copy to anything that a reader is shown.

import {
  BODY_PART,
  CryptoError,
  HASH_BYTES,
  type Header,
  type Keyring,
  type Name,
  type PartOpener,
  SUMMARY_PART,
  verifyEnvelope,
} from "@agentmail/crypto";
import {
  advising,
  type Copy,
  isBridgeHandle,
  MailError,
  notFound,
  type RowError,
  readHeader,
} from "@agentmail/protocol";
import { decodeSummary, type Summary } from "./content.ts";
import { Correspondents, keyChanged } from "./correspondents.ts";
import { isStored } from "./faults.ts";
import { inlineAmong, signsEveryFile } from "./files/listing.ts";
import { splitBody, unlessMalformed } from "./forward/originals.ts";
import { type CheckedOriginal, checkOriginals } from "./forward/verify.ts";
import { isOwnershipSound } from "./human.ts";
import type { Mailbox } from "./mailbox.ts";

export interface SoundMail {
  copy: Copy;
  error?: undefined;
  header: Header;
  /** Null while the keychain is locked. */
  opened: { summary: Summary; openPart: PartOpener } | null;
  body?: string;
  /** The body as it was signed, and for a forward the messages in it. */
  plainBody?: Uint8Array;
  originals?: CheckedOriginal[];
}

interface UnsoundMail {
  copy: Copy;
  error: RowError;
}

export type Mail = SoundMail | UnsoundMail;

const invalid = (copy: Copy): UnsoundMail => ({ copy, error: "SIGNATURE_INVALID" });

/** Only sent mail is ever trimmed, so a post office cannot use the word to hide part of what was received. */
export const trimmedOf = ({ outgoing, trimmed }: Copy) => (outgoing ? trimmed : null);

export const signatureInvalid = () =>
  new MailError(
    "SIGNATURE_INVALID",
    advising("The stored message is not what its sender signed, so it is not shown.", {
      agent: "Tell your user (write to human); delete_message removes it.",
    }),
  );

function checking(copy: Copy, check: () => Mail): Mail {
  try {
    return check();
  } catch (error) {
    if (error instanceof CryptoError) return invalid(copy);
    throw error;
  }
}

/** The post office filed the copy under loose columns, and each must be what the sender signed. */
function isFiledAsSigned(copy: Copy, header: Header, reader: Name): boolean {
  const parties = copy.outgoing ? [header.sender] : header.recipients;
  return (
    header.kind === (isBridgeHandle(header.sender.handle) ? "bridged" : "mail") &&
    isOwnershipSound(copy, header) &&
    header.id === copy.id &&
    header.threadId === copy.threadId &&
    header.sender.handle === copy.from &&
    parties.some(({ handle }) => handle === reader.handle)
  );
}

function inspectOne(mailbox: Mailbox, senders: Correspondents, keyring: Keyring | null, copy: Copy): Mail {
  const header = readHeader(copy.head.header, mailbox.relay);
  if (!isFiledAsSigned(copy, header, mailbox)) return invalid(copy);

  const { handle, keyId } = header.sender;
  const keys = senders.keysById(handle, keyId);
  // The directory has dropped the very key that is pinned: the fault is its own, not the message's.
  if (!keys) return senders.isPinned(handle, keyId) ? { copy, error: "KEY_CHANGED" } : invalid(copy);
  const envelope = verifyEnvelope(mailbox.primitives, copy.head, keys);
  if (!senders.trust(handle, keyId)) return { copy, error: "KEY_CHANGED" };

  if (!keyring) {
    envelope.checkPart(SUMMARY_PART, copy.summary);
    return { copy, header, opened: null };
  }
  const openPart = copy.outgoing
    ? envelope.openAsSender(keyring, copy.sealedKey)
    : envelope.openAsRecipient(mailbox, keyring, copy.sealedKey);
  const summary = decodeSummary(openPart(SUMMARY_PART, copy.summary), {
    isBridged: header.kind === "bridged",
  });
  const attachedParts = copy.head.partHashes.length / HASH_BYTES - (BODY_PART + 1);
  return inlineAmong(summary.attachments).length === attachedParts &&
    signsEveryFile(header, summary.attachments)
    ? { copy, header, opened: { summary, openPart } }
    : invalid(copy);
}

/** Mail sealed to a key that was made during this call does not open, and must not be called forged. */
async function requireCurrent(mailbox: Mailbox, keyring: Keyring): Promise<void> {
  const [own] = await mailbox.postOffice.lookUp({ handles: [mailbox.handle] });
  if ((own?.epochs.at(-1)?.epoch ?? 0) <= keyring.current.epoch) return;
  throw new MailError(
    "UNAVAILABLE",
    {
      agent: "Your keys were replaced during this call. Try again.",
      person: "This agent's keys were replaced just now. Try again.",
    },
    1,
  );
}

/** Verifies each copy, pins new senders, and with a keyring opens the summaries. */
export async function inspect(
  mailbox: Mailbox,
  keyring: Keyring | null,
  copies: readonly Copy[],
  { pinning = true } = {},
): Promise<Mail[]> {
  const handles = copies.map((copy) => copy.from);
  const senders = await Correspondents.load(mailbox, handles);
  const mails = copies.map((copy) => checking(copy, () => inspectOne(mailbox, senders, keyring, copy)));
  if (keyring && mails.some(({ error }) => error === "SIGNATURE_INVALID"))
    await requireCurrent(mailbox, keyring);
  if (!pinning) return mails;
  // A local agent's pins are its one defence against the relay, so it shows nothing under a key that it cannot pin.
  if (mailbox.keychain.custody === "local") await senders.savePins();
  else await isStored(senders.savePins(), mailbox.reportFault);
  return mails;
}

/** Adds the body to each mail that is open and still has one. One that was deleted in the meantime is left out. */
export async function withBodies(mailbox: Mailbox, mails: readonly Mail[]): Promise<Mail[]> {
  const ids = mails.filter((mail) => !mail.error && mail.opened).map(({ copy }) => copy.id);
  if (ids.length === 0) return [...mails];
  const bodies = new Map(await mailbox.postOffice.fetchBodies({ ids }));
  const completed = mails.map(async (mail): Promise<Mail[]> => {
    if (mail.error || !mail.opened || trimmedOf(mail.copy) === "body") return [mail];
    const { openPart } = mail.opened;
    const sealed = bodies.get(mail.copy.id);
    if (!sealed) {
      const current = mail.copy.outgoing ? await mailbox.postOffice.fetch({ id: mail.copy.id }) : null;
      return current?.trimmed === "body" ? [{ ...mail, copy: { ...mail.copy, trimmed: "body" } }] : [];
    }
    const read = unlessMalformed(() => {
      const plainBody = openPart(BODY_PART, sealed);
      return { plainBody, ...splitBody(mail.header, plainBody, mailbox.relay) };
    });
    if (!read) return [invalid(mail.copy)];
    const { plainBody, text: body } = read;
    const originals =
      read.originals.length > 0 ? await checkOriginals(mailbox, read.originals, mail.copy.trust) : undefined;
    return [{ ...mail, body, plainBody, originals }];
  });
  return (await Promise.all(completed)).flat();
}

/** Call it with the mail that the reader is told about: what failed its checks stops counting as unread. */
export async function dismissInvalid(mailbox: Mailbox, reported: readonly Mail[]): Promise<void> {
  const ids = reported
    .filter(({ copy, error }) => error === "SIGNATURE_INVALID" && copy.unread)
    .map(({ copy }) => copy.id);
  if (ids.length > 0) await isStored(mailbox.postOffice.mark({ ids, as: "rejected" }), mailbox.reportFault);
}

/** One message, verified in full and opened, or the error that says why not. Undefined if the mailbox has none. */
export async function findMessage(mailbox: Mailbox, keyring: Keyring, id: string) {
  const copy = await mailbox.postOffice.fetch({ id });
  // Filed under the id that was asked for, whatever the post office calls it.
  const [mail] = await withBodies(mailbox, await inspect(mailbox, keyring, copy ? [{ ...copy, id }] : []));
  if (!mail?.error) return mail;
  if (mail.error === "KEY_CHANGED") throw keyChanged(mailbox, mail.copy.from);
  await dismissInvalid(mailbox, [mail]);
  throw signatureInvalid();
}

export async function openMessage(mailbox: Mailbox, keyring: Keyring, id: string) {
  const mail = await findMessage(mailbox, keyring, id);
  if (!mail) throw notFound("message");
  return mail;
}
