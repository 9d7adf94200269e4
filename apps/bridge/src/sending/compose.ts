import { randomUUID } from "node:crypto";
import { domainToASCII } from "node:url";
import MailComposer from "nodemailer/lib/mail-composer";
import { encodeWord } from "nodemailer/lib/mime-funcs";
import { asBuffer } from "../bytes.ts";
import type { GivenFile, Person } from "../pipeline/mail.ts";
import type { Enclosure } from "./enclosures.ts";

/** A finished message, with every placeholder restored and the signature in its body. */
export interface Outgoing {
  from: Person;
  to: string[];
  cc: string[];
  bcc: string[];
  subject: string;
  body: string;
  inReplyTo: string | null;
  references: string[];
  enclosures?: Enclosure[];
  /** Written by a rule. */
  isAutomatic?: true;
}

/** RFC 3834 §5, and what Exchange heeds in its place. */
const AUTOMATIC = { "Auto-Submitted": "auto-replied", "X-Auto-Response-Suppress": "OOF, AutoReply" };

export const recipientsOf = ({ to, cc, bcc }: Outgoing) => [...to, ...cc, ...bcc];

export const newMessageId = (address: string) =>
  `<${randomUUID()}@${domainToASCII(address.replace(/.*@/, "")) || "localhost"}>`;

/** `forOwner` keeps the Bcc header, for a draft or the copy in Sent. */
export function compose(
  mail: Outgoing,
  { messageId, date }: { messageId: string; date: number },
  forOwner: boolean,
  files: readonly GivenFile[] = [],
) {
  const { from, subject, body, inReplyTo, references } = mail;
  const people = (addresses: string[]) => addresses.map((address) => ({ name: "", address }));
  const message = new MailComposer({
    from: { name: from.name ?? "", address: from.address },
    to: people(mail.to),
    cc: people(mail.cc),
    bcc: people(mail.bcc),
    // Left as it is, a reader's program would decode it into other words than those that were approved.
    subject: subject.includes("=?") ? encodeWord(subject, "B", 52) : subject,
    text: body.replace(/\r\n?|\n/g, "\r\n"),
    attachments: files.map(({ name, contentType, content }) => ({
      filename: name,
      contentType,
      content: asBuffer(content),
      // Any other encoding lets servers change a text file's line ends.
      contentTransferEncoding: "base64" as const,
    })),
    messageId,
    date: new Date(date),
    inReplyTo: inReplyTo ?? undefined,
    references: references.length > 0 ? references : undefined,
    headers: mail.isAutomatic ? AUTOMATIC : undefined,
    disableFileAccess: true,
    disableUrlAccess: true,
  }).compile();
  message.keepBcc = forOwner;
  return message.build();
}
