// The pipeline's last two steps, guard and masker. No mail reaches an agent but through this file.

import { counted, firstCharacters, formatTime, LIMITS, type OutsideMessage } from "@agentmail/protocol";
import type { FileText, Head, Mail, Person } from "@agentmail/reader";
import { textOfHead, textOfMail } from "@agentmail/reader/guarded-text";
import { shortenLinks } from "@agentmail/reader/links";
import { WARNINGS } from "@agentmail/reader/warnings";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { addressKey } from "../platform/address-key.ts";
import { cut, fitting } from "../platform/fit.ts";
import type { KnownMessage } from "../store/messages.ts";
import { findWithheld, withhold } from "../store/withheld.ts";
import { doubtsAbout, withheldFor } from "./verdicts.ts";

type Screener = Pick<Bridge, "db" | "folder" | "guard" | "clock">;

/** In bytes of JSON, so that a summary stays within its limit. */
const ROOM = {
  address: 400,
  addresses: 1_000,
  name: 300,
  attachments: 5_000,
  headers: 12_000,
  header: 2_000,
};

/** With `withheld`, the warning that stands in for this part of the message. */
async function judged(
  { db, folder, guard, clock }: Screener,
  message: KnownMessage,
  part: string,
  text: string,
  hidden?: string,
) {
  let flagged = findWithheld(db, message, part);
  if (!flagged) {
    const { reasons, isOrder } = await guard.check(text, hidden);
    if (!isOrder) return { doubts: doubtsAbout(reasons) };
    flagged = withhold(db, message, part, reasons, clock());
  }
  const withheld =
    flagged && !flagged.isReleased ? withheldFor(folder, flagged.id, flagged.reasons) : undefined;
  return { withheld, doubts: [] };
}

export const otherReplyTo = ({ from, replyTo }: Head) =>
  replyTo
    .map(({ address }) => address)
    .filter((address) => addressKey(address) !== addressKey(from?.address ?? ""));

function shownHead({ mask }: MailAccount, head: Head) {
  const { from, to, cc, subject, sentAt, warnings } = head;
  const list = (people: Person[]) =>
    cut(mask(people.map(({ address }) => address).join(", ")), ROOM.addresses);
  return {
    from: from && cut(mask(from.address), ROOM.address),
    from_name: from?.name ? cut(mask(from.name), ROOM.name) : null,
    reply_to: cut(mask(otherReplyTo(head).join(", ")), ROOM.address) || undefined,
    to: list(to),
    cc: list(cc),
    subject: firstCharacters(mask(subject), LIMITS.subjectCharacters),
    sent_at: formatTime(sentAt),
    warnings,
  };
}

/** The owner is to be told who wrote, so the sender's address is shown unless it is itself flagged. */
async function withheldHead({ guard }: Screener, account: MailAccount, head: Head, warning: string) {
  const { from, sent_at } = shownHead(account, head);
  const isHarmless =
    from !== null && (await guard.check(from.replace(/[._+=@-]+/g, " "))).reasons.length === 0;
  const nothing = { from_name: null, to: "", cc: "", subject: null };
  return {
    ...nothing,
    from: isHarmless ? from : null,
    sent_at,
    withheld: true as const,
    warnings: [warning],
  };
}

export type ShownHead = Omit<OutsideMessage, "body" | "attachments">;

export async function screenHead(
  bridge: Screener,
  account: MailAccount,
  message: KnownMessage,
  head: Head,
): Promise<ShownHead> {
  const { withheld, doubts } = await judged(bridge, message, "", textOfHead(head));
  if (withheld) return withheldHead(bridge, account, head, withheld);
  return { ...shownHead(account, head), warnings: [...head.warnings, ...doubts] };
}

export async function screenMail(
  bridge: Screener,
  account: MailAccount,
  message: KnownMessage,
  mail: Mail,
  { wholeLinks = false } = {},
): Promise<OutsideMessage> {
  const { withheld, doubts } = await judged(bridge, message, "", textOfMail(mail), mail.hidden);
  if (withheld)
    return { ...(await withheldHead(bridge, account, mail, withheld)), body: null, attachments: [] };
  const files = mail.attachments.map(({ name, contentType, size }) => ({
    name: account.mask(name),
    content_type: contentType,
    size,
  }));
  const attachments = fitting(files, ROOM.attachments);
  const unlisted = files.length - attachments.length;
  // Masked first: half an address would pass the masker.
  const whole = account.mask(mail.body);
  const body = wholeLinks ? whole : shortenLinks(whole);
  const warnings = [
    ...mail.warnings,
    ...doubts,
    ...(body === whole ? [] : [WARNINGS.shortenedLinks]),
    ...(unlisted > 0
      ? [`${counted(unlisted, "more attachment is", "more attachments are")} not listed.`]
      : []),
  ];
  return { ...shownHead(account, mail), body, attachments, warnings };
}

export async function screenHeaders(
  bridge: Screener,
  account: MailAccount,
  message: KnownMessage,
  { headers, subject, from }: Head,
) {
  const text = headers.map(({ name, value }) => `${name} ${value}`).join("\n");
  // No mail program shows them.
  const { withheld } = await judged(bridge, message, "headers", `${subject}\n${from?.name ?? ""}`, text);
  if (withheld) return { headers: [], warnings: [withheld] };
  // A copy in Sent names those whom its other recipients are not to know of.
  const all = headers
    .filter(({ name }) => !(account.own && name === "bcc"))
    .map(({ name, value }) => ({
      name: cut(name, ROOM.name),
      value: cut(account.mask(value), ROOM.header),
    }));
  const shown = fitting(all, ROOM.headers);
  return { headers: shown, warnings: shown.length < all.length ? ["The last headers are left out."] : [] };
}

export async function screenFile(
  bridge: Screener,
  account: MailAccount,
  message: KnownMessage,
  name: string,
  file: FileText,
) {
  const { text, hidden, warnings } = file;
  const { withheld, doubts } = await judged(bridge, message, `file ${name}`, text ?? "", hidden);
  if (withheld) return { withheld: true as const, text: null, warnings: [withheld] };
  return {
    withheld: undefined,
    text: text === null ? null : account.mask(text),
    warnings: [...warnings, ...doubts],
  };
}

/** For a server's words, which may repeat what a sender or a recipient's server chose. */
export async function screenRemark({ guard }: Screener, account: MailAccount, text: string): Promise<string> {
  // It also describes mail that is out, which no fault may make look unsent.
  const isFlagged = await guard.check(text).then(
    ({ reasons }) => reasons.length > 0,
    () => true,
  );
  return isFlagged
    ? "The server refused, in words that the guard has withheld."
    : cut(account.mask(account.own ? text.replaceAll(account.address, "the account") : text), ROOM.addresses);
}
