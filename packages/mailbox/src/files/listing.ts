// How a sealed summary lists a file, and how that list answers to the signed header.
import { type Header, KEY_BYTES, sealedSizeOf } from "@agentmail/crypto";
import { isAttachmentName, isMediaType, LIMITS } from "@agentmail/protocol";
import * as z from "zod";

const hex = (bytes: number) => z.string().regex(new RegExp(`^[0-9a-f]{${2 * bytes}}$`));

/** Of a large file. `sha256` is of its plaintext. */
const storedApart = z.object({ id: z.guid(), key: hex(KEY_BYTES), sha256: hex(32) });

export const listedAttachment = z
  .object({
    name: z.string().refine(isAttachmentName),
    content_type: z.string().refine(isMediaType),
    size: z.int().min(0).max(LIMITS.fileBytes),
    text: z.boolean().default(false),
    file: storedApart.optional(),
  })
  .refine(({ file, size }) => file !== undefined || size <= LIMITS.attachmentBytes);
export type ListedAttachment = z.output<typeof listedAttachment>;

/** A large file as a draft has it: its entry for the summary, and the one for the header. */
export interface LargeAttachment {
  listed: ListedAttachment;
  signed: Header["files"][number];
}

export const isLarge = (attachment: object): attachment is LargeAttachment => "signed" in attachment;

/** Those that are parts of the envelope, in the parts' order. */
export const inlineAmong = (listed: readonly ListedAttachment[]) => listed.filter(({ file }) => !file);

/** What a reader is shown of a file: never its key. */
export const describeFile = ({ name, content_type, size }: ListedAttachment) => ({
  name,
  content_type,
  size,
});

export const signedEntryOf = (header: Pick<Header, "files">, { file, size }: ListedAttachment) =>
  header.files.find((signed) => signed.id === file?.id && signed.size === sealedSizeOf(size));

export const signsEveryFile = (header: Header, listed: readonly ListedAttachment[]) =>
  listed.every((attachment) => !attachment.file || signedEntryOf(header, attachment));
