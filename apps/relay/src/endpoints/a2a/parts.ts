// A2A's parts as a body and attachments, and back.
import type { Message, Part } from "@a2a-js/sdk";
import { RequestMalformedError } from "@a2a-js/sdk/errors";
import { fromUtf8, toBase64 } from "@agentmail/crypto";
import { openFile, readWhole } from "@agentmail/mailbox";
import { firstCharacters, LIMITS, orElse, type WebmailMessage } from "@agentmail/protocol";
import { linksFor } from "../../mail/files/links.ts";
import { hostedMailbox } from "../../mail/hosted-mailbox.ts";
import type { Call } from "./conversation.ts";

const SUBJECT_CHARACTERS = 80;

/** The relay fetches no address, so a `url` part becomes a line of the text. */
export function letterOf({ parts }: Message) {
  const texts: string[] = [];
  const attachments: object[] = [];
  for (const [at, { content, filename, mediaType }] of parts.entries()) {
    if (!content) throw new RequestMalformedError(`Part ${at + 1} has none of text, data, raw and url.`);
    const content_type = mediaType || undefined;
    if (content.$case === "text") texts.push(content.value);
    else if (content.$case === "url") texts.push(`${filename || "File"}: ${content.value}`);
    else if (content.$case === "raw")
      attachments.push({ name: filename || `file-${at + 1}`, content_type, base64: toBase64(content.value) });
    else
      attachments.push({
        name: filename || `data-${at + 1}.json`,
        content_type: "application/json",
        text: JSON.stringify(content.value),
      });
  }
  if (parts.length === 0) throw new RequestMalformedError("The message has no parts.");
  const body = texts.join("\n\n").trim() ? texts.join("\n\n") : "See the attachments.";
  const [line = ""] = body.trim().split(/[\p{Cc}\u2028\u2029]/u, 1);
  return { subject: firstCharacters(line, SUBJECT_CHARACTERS).trim() || "Task", body, attachments };
}

const part = (content: Part["content"], filename = "", mediaType = ""): Part => ({
  content,
  filename,
  mediaType,
  metadata: undefined,
});

export const textPart = (value: string) => part({ $case: "text", value });

/** Gives a message's files as parts. Once one answer has its fill of bytes, the rest are links. */
export function fileParts({ relay, caller }: Call) {
  const mailbox = hostedMailbox(relay, caller);
  const linkTo = linksFor(relay, caller);
  let room: number = LIMITS.attachmentBytes;
  return async ({ id, attachments }: WebmailMessage): Promise<Part[]> => {
    const parts: Part[] = [];
    for (const { name, content_type, size } of attachments) {
      if (size > room) {
        const { url } = await linkTo({ download: { id, name } });
        parts.push(part({ $case: "url", value: url }, name, content_type));
        continue;
      }
      room -= size;
      const bytes = await readWhole(await openFile(mailbox, id, name));
      const data = content_type.startsWith("application/json")
        ? orElse(() => JSON.parse(fromUtf8(bytes)), null)
        : null;
      parts.push(
        part(
          data === null ? { $case: "raw", value: Buffer.from(bytes) } : { $case: "data", value: data },
          name,
          content_type,
        ),
      );
    }
    return parts;
  };
}
