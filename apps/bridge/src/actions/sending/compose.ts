import { randomUUID } from "node:crypto";
import { domainToASCII } from "node:url";
import type { GivenFile } from "@agentmail/reader";
import { asBuffer } from "@agentmail/reader/bytes";
import MailComposer from "nodemailer/lib/mail-composer";
import { encodeWord } from "nodemailer/lib/mime-funcs";
import type { Outgoing } from "../../store/outgoing.ts";

/** RFC 3834 §5, what Exchange heeds in its place, and one that outlasts Graph, which may keep only X- fields. */
const AUTOMATIC = {
  "Auto-Submitted": "auto-replied",
  "X-Auto-Response-Suppress": "OOF, AutoReply",
  "X-Autoreply": "yes",
};

export const AUTOMATIC_FIELDS = Object.keys(AUTOMATIC).map((name) => name.toLowerCase());

export const recipientsOf = ({ to, cc, bcc }: Outgoing) => [...to, ...cc, ...bcc];

export const newMessageId = (address: string) =>
  `<${randomUUID()}@${domainToASCII(address.replace(/.*@/, "")) || "localhost"}>`;

/** `forOwner` keeps the Bcc header, for a draft or the copy in Sent. */
export async function compose(
  mail: Outgoing,
  { messageId, date }: { messageId: string; date: number },
  forOwner: boolean,
  files: readonly GivenFile[] = [],
) {
  const { from, subject, body, appended, inReplyTo, references } = mail;
  const people = (addresses: string[]) => addresses.map((address) => ({ name: "", address }));
  const message = new MailComposer({
    from: { name: from.name ?? "", address: from.address },
    to: people(mail.to),
    cc: people(mail.cc),
    bcc: people(mail.bcc),
    // Left as it is, a reader's program would decode it into other words than those that were approved.
    subject: subject.includes("=?") ? encodeWord(subject, "B", 52) : subject,
    text: (appended ? `${body.trimEnd()}\n\n${appended}`.trimStart() : body).replace(/\r\n?|\n/g, "\r\n"),
    html: mail.isMarkdown ? (await import("./markdown.ts")).toHtml(mail) : undefined,
    attachments: files.map(({ name, contentType, content }) => ({
      filename: name,
      contentType,
      content: asBuffer(content),
      // Otherwise an attached message would be shown as part of the text.
      contentDisposition: "attachment" as const,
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
