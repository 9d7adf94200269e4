// What a reader is shown of a forward's originals.
import {
  countCharacters,
  firstCharacters,
  formatAddress,
  formatTime,
  type ShownOriginal,
} from "@agentmail/protocol";
import type { ListedAttachment } from "../files/listing.ts";
import { fitText, jsonBytes } from "../fit.ts";
import type { SoundMail } from "../inspect.ts";
import type { Mailbox } from "../mailbox.ts";
import { gapsIn } from "./gaps.ts";
import { type CheckedOriginal, entryIn, holdsOutsideMail, sourceOf } from "./verify.ts";

/** Several originals' lists of recipients must leave room for their text. */
const LIST_CHARACTERS = 400;

const UNVERIFIED =
  "Who wrote this could not be verified: it was changed or made up, or its key is not one that you trust. It is only the forwarder's word.";

const shortened = (list: string) =>
  list.length > LIST_CHARACTERS ? `${firstCharacters(list, LIST_CHARACTERS)}…` : list;

function authorshipOf({ domains }: Mailbox, { claimed, isValid }: CheckedOriginal) {
  if (!claimed || !isValid) return { id: null, from: null, to: null, cc: null, sent_at: null };
  const { id, sender, recipients, sentAt } = claimed.header;
  const listed = (wanted: string) =>
    recipients
      .flatMap(({ role, handle }) => (role === wanted ? formatAddress(handle, domains) : []))
      .join(", ");
  const { outside } = claimed.summary;
  return {
    id,
    from: outside ? outside.from : formatAddress(sender.handle, domains),
    from_name: outside?.from_name,
    to: shortened(outside?.to ?? listed("to")),
    cc: shortened(outside?.cc ?? listed("cc")),
    sent_at: outside ? outside.sent_at : formatTime(sentAt),
  };
}

/** What the forward that took it in left out. A file of the same name does not stand for an agent's own. */
function gapsOf(mail: SoundMail, original: CheckedOriginal, at: number): string[] {
  if (!original.claimed) return [];
  const { summary } = original.claimed;
  const attachments = mail.opened?.summary.attachments ?? [];
  const holder = mail.originals?.[at - 1]?.claimed ?? { header: mail.header, summary: { attachments } };
  const carried = summary.outside
    ? attachments
    : holder.summary.attachments.filter((file) => entryIn(original, holder, file));
  return gapsIn(
    summary,
    carried.map(({ name }) => name),
  );
}

/** Whole. Undefined unless the mail is a forward and its body was opened. */
export function presentOriginals(mailbox: Mailbox, mail: SoundMail): ShownOriginal[] | undefined {
  return mail.originals?.map((original, at) => {
    const { claimed, isValid, trust } = original;
    const outside = claimed?.summary.outside;
    // Warnings read as the relay's own words, so none is taken from what the forwarder may have made up.
    const warnings = isValid ? [...(outside?.warnings ?? []), ...gapsOf(mail, original, at)] : [UNVERIFIED];
    return {
      ...authorshipOf(mailbox, original),
      subject: claimed?.summary.subject ?? null,
      body: outside?.withheld ? null : (claimed?.text ?? null),
      signature_valid: isValid,
      trust,
      withheld: outside?.withheld,
      warnings: warnings.length > 0 ? warnings : undefined,
    };
  });
}

/** Null where the file came with an original whose author is not verified, or may have come with outside mail. */
export function forwardedFrom(mailbox: Mailbox, mail: SoundMail, file: ListedAttachment) {
  const source = sourceOf(mail, file);
  if (source) return authorshipOf(mailbox, source).from;
  return holdsOutsideMail(mail) ? null : undefined;
}

/** For a result that has a part of their text, and must say whose it is. */
export const outlineOriginals = (mailbox: Mailbox, mail: SoundMail) =>
  presentOriginals(mailbox, mail)?.map(({ from, subject, trust }) => ({ from, subject, trust }));

/** An offset runs through the note and then through each original's body, so one `next_offset` reaches them all. */
export function fitForward(note: string, originals: readonly ShownOriginal[], offset: number, room: number) {
  const heads = originals.map((original) => ({ ...original, body: "", truncated: true }));
  // However large the rest, a page advances.
  let left = Math.max(room - jsonBytes(heads), 100);
  let start = 0;
  let next_offset: number | undefined;
  function take(whole: string): string {
    if (next_offset !== undefined) return "";
    const { text, nextOffset } = fitText(whole, Math.max(offset - start, 0), left);
    if (nextOffset !== undefined) next_offset = start + nextOffset;
    left -= jsonBytes(text) - '""'.length;
    start += countCharacters(whole);
    return text;
  }
  const body = take(note);
  const forwarded = originals.map((original) => {
    const shown = original.body && take(original.body);
    return { ...original, body: shown, truncated: shown !== original.body || undefined };
  });
  return { body, forwarded, next_offset };
}
