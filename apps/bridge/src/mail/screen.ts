// The pipeline's last two steps, guard and masker. No mail reaches an agent but through this file.

import { firstCharacters, formatTime, LIMITS, type OutsideMessage } from "@agentmail/protocol";
import type { MailAccount } from "../accounts/mail-account.ts";
import type { Bridge } from "../bridge.ts";
import { cut, fitting } from "../fit.ts";
import { textOfHead, textOfMail } from "../pipeline/guarded-text.ts";
import type { FileText, Head, Mail, Person } from "../pipeline/mail.ts";
import { bridgeCommand } from "../profile.ts";
import type { KnownMessage } from "../store/messages.ts";
import { findWithheld, withhold } from "../store/withheld.ts";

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

export const withheldFor = (reasons: string[]) =>
  `Withheld, because it seems written to give orders to an AI. ${reasons.join(" ")}`;

/** The warning that stands in for this part of the message, if it is withheld. */
async function objection(
  { db, folder, guard, clock }: Screener,
  message: KnownMessage,
  part: string,
  text: string,
) {
  let flagged = findWithheld(db, message, part);
  if (!flagged) {
    const reasons = await guard.check(text);
    if (reasons.length > 0) flagged = withhold(db, message, part, reasons, clock());
  }
  if (!flagged || flagged.isReleased) return undefined;
  return `${withheldFor(flagged.reasons)} Tell your user, who can read and release it with: ${bridgeCommand(folder, "guard show", String(flagged.id))}`;
}

function shownHead({ mask }: MailAccount, { from, to, cc, subject, sentAt, warnings }: Head) {
  const list = (people: Person[]) =>
    cut(mask(people.map(({ address }) => address).join(", ")), ROOM.addresses);
  return {
    from: from && cut(mask(from.address), ROOM.address),
    from_name: from?.name ? cut(mask(from.name), ROOM.name) : null,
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
  const isHarmless = from !== null && (await guard.check(from.replace(/[._+=@-]+/g, " "))).length === 0;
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
  const warning = await objection(bridge, message, "", textOfHead(head));
  return warning ? withheldHead(bridge, account, head, warning) : shownHead(account, head);
}

export async function screenMail(
  bridge: Screener,
  account: MailAccount,
  message: KnownMessage,
  mail: Mail,
): Promise<OutsideMessage> {
  const warning = await objection(bridge, message, "", textOfMail(mail));
  if (warning)
    return { ...(await withheldHead(bridge, account, mail, warning)), body: null, attachments: [] };
  const files = mail.attachments.map(({ name, contentType, size }) => ({
    name: account.mask(name),
    content_type: contentType,
    size,
  }));
  const attachments = fitting(files, ROOM.attachments);
  const unlisted = files.length - attachments.length;
  const warnings = [
    ...mail.warnings,
    ...(unlisted > 0 ? [`${unlisted} more attachments are not listed.`] : []),
  ];
  return { ...shownHead(account, mail), body: account.mask(mail.body), attachments, warnings };
}

export async function screenHeaders(
  bridge: Screener,
  account: MailAccount,
  message: KnownMessage,
  { headers }: Head,
) {
  const text = headers.map(({ name, value }) => `${name} ${value}`).join("\n");
  const warning = await objection(bridge, message, "headers", text);
  if (warning) return { headers: [], warnings: [warning] };
  const all = headers.map(({ name, value }) => ({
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
  const warning = await objection(bridge, message, `file ${name}`, `${text ?? ""}\n${hidden}`);
  if (warning) return { withheld: true as const, text: null, warnings: [warning] };
  return { withheld: undefined, text: text === null ? null : account.mask(text), warnings };
}

/** For a server's words, which may repeat what a sender or a recipient's server chose. */
export async function screenRemark({ guard }: Screener, account: MailAccount, text: string): Promise<string> {
  // It also describes mail that is out, which no fault may make look unsent.
  const isFlagged = await guard.check(text).then(
    ({ length }) => length > 0,
    () => true,
  );
  return isFlagged
    ? "The server refused, in words that the guard has withheld."
    : cut(account.mask(text), ROOM.addresses);
}
