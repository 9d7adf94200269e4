import * as z from "zod";
import { isAttachmentName, isMediaType } from "../attachment-names.ts";
import { LIMITS } from "../limits.ts";

const hex = z.string().regex(/^[0-9a-f]{64}$/);

/** An agent's upload, with all that is needed to fetch and open it. `hash` is its manifest's. */
export const handedFile = z.strictObject({
  id: z.guid(),
  name: z.string().refine(isAttachmentName),
  content_type: z.string().refine(isMediaType),
  size: z.int().min(0).max(LIMITS.fileBytes),
  key: hex,
  sha256: hex,
  hash: hex,
});
export type HandedFile = z.output<typeof handedFile>;

export const handedFiles = z.array(handedFile).max(LIMITS.attachments);

/** All that an owner is shown of what a bridge would do. The passkey signs exactly this. */
export const bridgeAction = z.strictObject({
  /** A question, such as "Send this reply?". */
  title: z.string().max(200),
  /** Each label with its values, one to a line. */
  fields: z.array(z.tuple([z.string().max(60), z.array(z.string())])).max(20),
  text: z.string().nullable(),
  /** What goes out below the text, and cannot be edited: a quoted or a forwarded message. */
  appended: z.string().optional(),
  /** So that the owner can download them. The passkey signs their hashes among the fields. */
  uploads: handedFiles.optional(),
  /** The bridge would take another text in its place, if the passkey signs that one. */
  editable: z.literal(true).optional(),
});
export type BridgeAction = z.output<typeof bridgeAction>;
