// The `attachments` argument. A check's message continues the sentence `"attachments" ...`.
import { fromBase64, toUtf8 } from "@agentmail/crypto";
import * as z from "zod";
import { isNullWord } from "../address.ts";
import { isAttachmentName, isMediaType, nameKey } from "../attachment-names.ts";
import { LIMITS } from "../limits.ts";
import { quote } from "../text.ts";
import { idFrom, LONE_SURROGATE } from "./fields.ts";

export interface Attachment {
  name: string;
  /** Absent when the sender named none. */
  contentType?: string;
  /** Whether it was given as text. */
  isText: boolean;
  content: Uint8Array;
}

/** An uploaded file. A name or a type takes the place of the one that it was uploaded with. */
export interface FileReference extends Partial<Pick<Attachment, "name" | "contentType">> {
  fileId: string;
}

const fileId = idFrom("upload_file");

const given = z.strictObject({
  name: z.string().optional(),
  content_type: z.string().optional(),
  text: z.string().optional(),
  base64: z.string().optional(),
  file_id: z.string().optional(),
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
  const { name, content_type = "", text, base64, file_id = "" } = entry;
  const unlessNull = (word = "") => (isNullWord(word) ? undefined : word || undefined);
  const file = { name, content_type: unlessNull(content_type), file_id: unlessNull(file_id) };
  if (file.file_id)
    return { ...file, name: unlessNull(name), text: unlessNull(text), base64: unlessNull(base64) };
  if (text && base64 && isNullWord(base64)) return { ...file, text };
  if (text && base64 && isNullWord(text)) return { ...file, base64 };
  return { ...file, text, base64 };
}

const NAME_ADVICE = `no plain file name. Use up to ${LIMITS.attachmentNameCharacters} characters, with no folder`;
const TYPE_ADVICE = "not like text/csv. Correct it, or leave it out";

export const fileToUpload = z.strictObject({
  name: z.string().refine(isAttachmentName, `is ${NAME_ADVICE}`).trim(),
  content_type: z.string().trim().refine(isMediaType, `is ${TYPE_ADVICE}`).optional(),
});

/** The attachment, or what is wrong with it. */
function read(entry: z.output<typeof given>): Attachment | FileReference | string {
  const { name, content_type, text, base64, file_id } = entry;
  if (name !== undefined && !isAttachmentName(name)) return `whose name is ${NAME_ADVICE}`;
  const contentType = content_type?.trim() || undefined;
  if (contentType && !isMediaType(contentType)) return `whose content_type is ${TYPE_ADVICE}`;
  if (file_id) {
    if (text || base64) return 'which has both "file_id" and content. Give one of them';
    const id = fileId.safeParse(file_id).data;
    if (!id) return "whose file_id is not an id. Copy the whole UUID from upload_file";
    return { fileId: id, name: name?.trim(), contentType };
  }
  if (name === undefined) return 'which has no "name". Give one, or a "file_id"';
  if ((text && base64) || (text ?? base64) === undefined)
    return 'which needs either "text" or "base64". Give one of them, or a "file_id" from upload_file';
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
    const files = new Map<string, Attachment | FileReference>();
    let bytes = 0;
    for (const entry of list) {
      const file = read(withoutNullWords(entry));
      const called = entry.name || entry.file_id ? quote(entry.name || entry.file_id || "") : "a file";
      if (typeof file === "string") return refuse(`has ${called}, ${file}`);
      const isUploaded = "fileId" in file;
      const key = isUploaded ? `/${file.fileId}` : nameKey(file.name);
      if (files.has(key))
        return refuse(`has ${called} twice. ${isUploaded ? "Attach it once" : "Rename one"}`);
      files.set(key, file);
      if (!isUploaded) bytes += file.content.length;
    }
    if (bytes <= LIMITS.attachmentBytes) return [...files.values()];
    return refuse(
      `has ${bytes} bytes in all, and the limit is ${LIMITS.attachmentBytes}. For up to 25 MiB, call upload_file and attach its file_id`,
      "MESSAGE_TOO_LARGE",
    );
  })
  .describe(`Up to ${LIMITS.attachments} files: {file_id}, or name with text or base64 (1 MiB in all)`)
  .optional();
