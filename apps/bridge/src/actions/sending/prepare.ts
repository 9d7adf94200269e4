// From an agent's words to a finished message.

import { refuse } from "@agentmail/keystore/refuse";
import { previewBody } from "@agentmail/mailbox";
import { type BridgeAction, LIMITS } from "@agentmail/protocol";
import type { MailAccount } from "../../core/mail-account.ts";
import { parseRecipients, withoutRepeats } from "../../platform/addresses.ts";
import { type Outgoing, SIGNATURE_MARK } from "../../store/outgoing.ts";
import type { Answering } from "./answering.ts";
import { attachmentInWords } from "./attachments.ts";
import { recipientsOf } from "./compose.ts";

/** As the agent wrote it, with any placeholders. */
export interface WrittenMail {
  to?: string[];
  cc?: string[];
  bcc?: string[];
  subject?: string;
  body: string;
  format?: "text" | "markdown";
}

const signed = (body: string, signature: string | null) =>
  signature ? `${body.trimEnd()}${SIGNATURE_MARK}${signature}` : body;

export function finish(account: MailAccount, written: WrittenMail, answer?: Answering): Outgoing {
  const { restore } = account;
  const list = (field: "to" | "cc" | "bcc") => parseRecipients(field, written[field] ?? [], restore);
  const mail: Outgoing = {
    from: { address: account.own ?? account.address, name: account.name },
    ...withoutRepeats({
      to: written.to ? list("to") : (answer?.to ?? []),
      cc: [...(answer?.cc ?? []), ...list("cc")],
      bcc: list("bcc"),
    }),
    subject: written.subject === undefined ? (answer?.subject ?? "") : restore(written.subject),
    body: signed(restore(written.body), account.signature),
    isMarkdown: written.format === "markdown" || undefined,
    inReplyTo: answer?.inReplyTo ?? null,
    references: answer?.references ?? [],
  };
  if (/[\p{Cc}\u2028\u2029]/u.test(mail.subject.replaceAll("\t", " ")))
    throw refuse('"subject" holds a line break or a control character. Remove it.');
  if (recipientsOf(mail).length <= LIMITS.recipients) return mail;
  throw refuse(`The message has over ${LIMITS.recipients} recipients. Send to fewer at a time.`);
}

export function actionOf(title: string, mail: Outgoing, more: BridgeAction["fields"] = []): BridgeAction {
  const { from, to, cc, bcc, subject, body, appended, isMarkdown, enclosures: attachments = [] } = mail;
  const sender = from.name ? `${from.name} <${from.address}>` : from.address;
  const fields: BridgeAction["fields"] = [
    ["From", [sender]],
    ["To", to],
    ["Cc", cc],
    ["Bcc", bcc],
    ["Subject", [subject]],
    ["Attachments", attachments.map(attachmentInWords)],
    ["Format", isMarkdown ? ["Markdown. It goes out as HTML, with this text beside it."] : []],
    ...more,
  ];
  return { title, fields: fields.filter(([, values]) => values.length > 0), text: body, appended };
}

/** The text is the agent's own, placeholders and all: restored, it would show the agent what they hide. */
export function previewOf(
  { mask, signature }: MailAccount,
  mail: Outgoing,
  { subject, body }: { subject: string; body: string },
) {
  const list = (addresses: string[]) => mask(addresses.join(", "));
  return {
    ...{ from: mask(mail.from.address), to: list(mail.to), cc: list(mail.cc), bcc: list(mail.bcc) },
    subject,
    ...previewBody(signed(body, signature && mask(signature))),
    attachments: (mail.enclosures ?? []).map(({ name }) => mask(name)),
  };
}
