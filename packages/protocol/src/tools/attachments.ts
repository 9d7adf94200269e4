// The `attachments` argument. A check's message continues the sentence `"attachments" ...`.
import { fromBase64, toUtf8 } from "@agentmail/crypto";
import * as z from "zod";
import { isNullWord } from "../address.ts";
import { LIMITS } from "../limits.ts";
import { countCharacters, quote } from "../text.ts";
import { LONE_SURROGATE } from "./fields.ts";

const NOT_IN_A_NAME = /[/\\\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069]/u;
const MEDIA_TYPE = /^(?=[ -~]{3,128}$)[\w.+-]+\/[\w.+-]+ *(;.*)?$/;

/** A name that no reader can take for a path. */
export const isAttachmentName = (name: string) =>
  /[^.\s]/.test(name) &&
  !NOT_IN_A_NAME.test(name) &&
  countCharacters(name) <= LIMITS.attachmentNameCharacters;

export const isMediaType = (type: string) => MEDIA_TYPE.test(type);

/** Names that some file system would take for one file are the same. */
export const nameKey = (name: string) => name.trim().normalize().toLowerCase();

export interface Attachment {
  name: string;
  /** Absent when the sender named none. */
  contentType?: string;
  /** Whether it was given as text. */
  isText: boolean;
  content: Uint8Array;
}

const given = z.strictObject({
  name: z.string(),
  content_type: z.string().optional(),
  text: z.string().optional(),
  base64: z.string().optional(),
});

function decode(base64: string): Uint8Array | undefined {
  try {
    return fromBase64(base64);
  } catch {
    return undefined;
  }
}

/** A word such as "null" is a file's content only where the file has no other. */
function withoutNullWords(entry: z.output<typeof given>): z.output<typeof given> {
  const { name, content_type = "", text, base64 } = entry;
  const file = { name, content_type: isNullWord(content_type) ? undefined : content_type };
  if (text && base64 && isNullWord(base64)) return { ...file, text };
  if (text && base64 && isNullWord(text)) return { ...file, base64 };
  return { ...file, text, base64 };
}

/** The attachment, or what is wrong with it. */
function read({ name, content_type, text, base64 }: z.output<typeof given>): Attachment | string {
  if (!isAttachmentName(name)) {
    return `whose name is no plain file name. Use up to ${LIMITS.attachmentNameCharacters} characters, with no folder`;
  }
  const contentType = content_type?.trim() || undefined;
  if (contentType && !isMediaType(contentType))
    return "whose content_type is not like text/csv. Correct it, or leave it out";
  if ((text && base64) || (text ?? base64) === undefined)
    return 'which needs either "text" or "base64". Give one of them';
  if (text && LONE_SURROGATE.test(text))
    return "whose text holds half of a surrogate pair. Send whole characters";
  const isText = text !== undefined && !base64;
  const content = isText ? toUtf8(text) : decode(base64 ?? "");
  if (!content) return 'whose "base64" is not base64. Encode the bytes alone, or give "text"';
  return { name: name.trim(), contentType, isText, content };
}

export const attachments = z
  .array(given)
  .max(LIMITS.attachments)
  .transform((list, context) => {
    function refuse(message: string, code?: string) {
      context.addIssue({ code: "custom", message, params: { code } });
      return z.NEVER;
    }
    const files = new Map<string, Attachment>();
    let bytes = 0;
    for (const entry of list) {
      const file = read(withoutNullWords(entry));
      if (typeof file === "string") return refuse(`has ${quote(entry.name)}, ${file}`);
      if (files.has(nameKey(file.name))) return refuse(`has ${quote(file.name)} twice. Rename one`);
      files.set(nameKey(file.name), file);
      bytes += file.content.length;
    }
    if (bytes <= LIMITS.attachmentBytes) return [...files.values()];
    return refuse(
      `has ${bytes} bytes in all, and the limit is ${LIMITS.attachmentBytes}. Send less at a time`,
      "MESSAGE_TOO_LARGE",
    );
  })
  .describe(`Up to ${LIMITS.attachments} files, 1 MiB in all, each with text or base64`)
  .optional();
