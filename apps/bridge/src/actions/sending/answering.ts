// What the message that is answered or forwarded decides.

import { refuse } from "@agentmail/keystore/refuse";
import { type BridgeAction, firstCharacters, MailError } from "@agentmail/protocol";
import type { Head, Mail, Person } from "@agentmail/reader";
import type { MailAccount } from "../../core/mail-account.ts";
import { deliveredTo } from "../../mail/confine.ts";
import { addressKey } from "../../platform/address-key.ts";
import { isPlainAddress } from "../../platform/addresses.ts";
import type { FolderRole } from "../../providers/mail-provider.ts";
import type { Outgoing } from "../../store/outgoing.ts";
import { recipientsOf } from "./compose.ts";

/** With the first, which is what RFC 5322 §3.6.4 threads by. */
const MOST_REFERENCES = 20;
const SHOWN = { characters: 1_200, lines: 25 };
const MOST_CHARACTERS = { quoted: 20_000, forwarded: 100_000 };

export type Answering = Pick<Outgoing, "to" | "subject" | "inReplyTo" | "references"> & { cc?: string[] };

export function threadOf({ subject, messageId, inReplyTo, references }: Head): Omit<Answering, "to"> {
  const earlier = references.length > 0 ? references : inReplyTo ? [inReplyTo] : [];
  const all = messageId ? [...earlier, messageId] : earlier;
  return {
    subject: /^re:/i.test(subject) ? subject : `Re: ${subject}`.trim(),
    inReplyTo: messageId,
    references: all.filter((_, at) => at === 0 || at > all.length - MOST_REFERENCES),
  };
}

/** Reply-To is not even looked at: a sender could point it at anyone. */
export function answering(head: Head): Answering {
  const { from, isFromAmbiguous } = head;
  if (from && !isFromAmbiguous && isPlainAddress(from.address))
    return { ...threadOf(head), to: [from.address] };
  throw refuse(
    "That message has no single plain address in From, so it cannot be answered. Name a recipient yourself, with send_mail and in_reply_to.",
  );
}

const withoutTag = (address: string) => addressKey(address).replace(/\+[^@]*@/, "@");

/** An agent with an address of its own takes the rest of the account for someone else. */
const isOwnAddress = ({ address, own }: MailAccount, other: string) =>
  own ? addressKey(other) === own : withoutTag(other) === withoutTag(address);

/** The topmost of each such field is the owner's provider's. Those below, and the list's own address, are a list's. */
function aliasesIn(head: Head): string[] {
  const topmost = [...new Map(head.headers.toReversed().map((field) => [field.name, field])).values()];
  const list = topmost.find(({ name }) => name === "list-post")?.value.toLowerCase() ?? "";
  return deliveredTo({ ...head, headers: topmost }).filter((address) => !list.includes(`:${address}`));
}

export const reachesAny = (mail: Outgoing, addresses: string[]) =>
  recipientsOf(mail).some((recipient) =>
    addresses.some((address) => addressKey(address) === addressKey(recipient)),
  );

/** As a mail program does: a reply to one's own sent mail goes to its recipients. In the inbox, From may be forged. */
export function answerTo(
  account: MailAccount,
  head: Head,
  role: FolderRole | null,
  toAll = false,
): Answering {
  const isFromSelf = head.from !== null && isOwnAddress(account, head.from.address);
  const isSent =
    role === "sent" ? isFromSelf || !account.own : isFromSelf && role !== "inbox" && role !== "junk";
  const aliases = isSent ? [] : aliasesIn(head);
  const others = (people: Person[]) =>
    people
      .map(({ address }) => address)
      .filter(
        (address) =>
          isPlainAddress(address) &&
          !isOwnAddress(account, address) &&
          !aliases.includes(addressKey(address)),
      );
  const [to, cc] = [others(head.to), toAll ? others(head.cc) : []];
  if (isSent && to.length > 0) return { ...threadOf(head), to, cc };
  const answer = answering(head);
  return { ...answer, to: toAll ? [...answer.to, ...to] : answer.to, cc };
}

/** What the owner is shown of the message that is answered. */
export function originalInWords({ subject, body }: Mail): BridgeAction["fields"] {
  const lines = firstCharacters(body, SHOWN.characters)
    .split("\n")
    .filter((line) => line.trim());
  const isCut = lines.length > SHOWN.lines || body.length > SHOWN.characters;
  return [
    ["In reply to", [subject || "(no subject)"]],
    [isCut ? "Their mail begins" : "Their mail", lines.slice(0, SHOWN.lines)],
  ];
}

const named = ({ name, address }: Person) => (name ? `${name} <${address}>` : address);
const dateOf = ({ sentAt }: Head) => (sentAt === null ? "" : new Date(sentAt).toUTCString());

export function quoted(mail: Mail): string {
  const start = firstCharacters(mail.body, MOST_CHARACTERS.quoted);
  const lines = [...start.split("\n"), ...(start === mail.body ? [] : ["[…]"])];
  const author = mail.from ? named(mail.from) : "Someone";
  const heading = mail.sentAt === null ? `${author} wrote:` : `On ${dateOf(mail)}, ${author} wrote:`;
  return [heading, ...lines.map((line) => `> ${line}`.trimEnd())].join("\n");
}

export const forwardSubject = ({ subject }: Head) =>
  /^fwd?:/i.test(subject) ? subject : `Fwd: ${subject}`.trim();

/** As text, so that nothing goes along that the owner is not shown. */
export function forwarded(mail: Mail): string {
  if (mail.body.length > MOST_CHARACTERS.forwarded)
    throw new MailError(
      "MESSAGE_TOO_LARGE",
      `That message has over ${MOST_CHARACTERS.forwarded} characters of text, too many for your user to approve. Ask them (write to human) to forward it themselves.`,
    );
  const fields = {
    From: mail.from ? named(mail.from) : "",
    Date: dateOf(mail),
    Subject: mail.subject,
    To: mail.to.map(named).join(", "),
    Cc: mail.cc.map(named).join(", "),
  };
  const lines = Object.entries(fields).flatMap(([label, value]) => (value ? `${label}: ${value}` : []));
  return ["---------- Forwarded message ----------", ...lines, "", mail.body].join("\n");
}
