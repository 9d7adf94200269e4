// A saved message or file, as an agent would be shown it.

import { formatTime } from "@agentmail/protocol";
import type { Mail, Person, Reader } from "@agentmail/reader";
import { asBuffer } from "@agentmail/reader/bytes";
import { judge } from "@agentmail/reader/guard";
import { textOfMail } from "@agentmail/reader/guarded-text";
import { shortenLinks } from "@agentmail/reader/links";
import { WARNINGS } from "@agentmail/reader/warnings";
import { LARGEST_MESSAGE_BYTES } from "../mail/fetch.ts";
import { otherReplyTo } from "../mail/screen.ts";
import { doubtsAbout } from "../mail/verdicts.ts";

const addressesOf = (people: Person[]) => people.map(({ address }) => address).join(", ");

export function describeMail(mail: Mail) {
  const { from, to, cc, subject, sentAt, body, attachments, warnings } = mail;
  return {
    ...{
      from: from?.address ?? null,
      from_name: from?.name ?? null,
      reply_to: otherReplyTo(mail).join(", ") || undefined,
      to: addressesOf(to),
      cc: addressesOf(cc),
    },
    ...{ subject, sent_at: formatTime(sentAt), body },
    attachments: attachments.map(({ name, contentType, size }) => ({
      name,
      content_type: contentType,
      size,
    })),
    warnings,
  };
}

/** Of the files that have a reader of their own. Any other is read as a message, which plain text also is. */
const FILE_ENDING =
  /\.(?:pdf|doc[xm]|dotx|xls[xm]|xltx|[ct]sv|ics|x?html?|md|markdown|json|xml|ya?ml|log|vcf)$/i;
const BINARY_START = /^(?:PK\p{Cc}|%PDF-|\xd0\xcf|\x89PNG|\xff\xd8|GIF8|RIFF)/u;
const NO_TEXT =
  "The bridge finds no text in this file. An agent would get its bytes, or a picture as an image.";

async function read(reader: Reader, name: string, raw: Uint8Array): Promise<Mail & { shortened?: string }> {
  const content = raw.subarray(0, LARGEST_MESSAGE_BYTES);
  if (!FILE_ENDING.test(name) && !BINARY_START.test(asBuffer(raw).toString("latin1", 0, 8))) {
    const mail = await reader.mail(content, raw.length <= LARGEST_MESSAGE_BYTES);
    const body = shortenLinks(mail.body);
    return body === mail.body
      ? mail
      : { ...mail, shortened: body, warnings: [...mail.warnings, WARNINGS.shortenedLinks] };
  }
  const { text, hidden, warnings } = await reader.text({
    name,
    contentType: "application/octet-stream",
    content,
  });
  const told = text === null && warnings.length === 0 ? [NO_TEXT] : warnings;
  return { ...(await reader.mail(new Uint8Array(), true)), body: text ?? "", hidden, warnings: told };
}

/** The text is given whatever the guard says, because the reader is whoever has the file. */
export async function inspectFile(reader: Reader, name: string, raw: Uint8Array) {
  const { shortened, ...mail } = await read(reader, name, raw);
  const { reasons, isOrder: withheld } = judge(textOfMail(mail), mail.hidden);
  const verdict = withheld
    ? [`The guard would withhold this from an agent. ${reasons.join(" ")}`]
    : doubtsAbout(reasons);
  return {
    ...describeMail({ ...mail, body: shortened ?? mail.body, warnings: [...mail.warnings, ...verdict] }),
    withheld,
  };
}
