// Large files: what the post office's operations on them take and give.
import { HASH_BYTES, SEALED_CHUNK_BYTES, TAG_BYTES } from "@agentmail/crypto";
import * as z from "zod";
import { LIMITS } from "./limits.ts";
import { bytes, bytesOfLength, id } from "./wire-fields.ts";

/** As many as fit one request, in base64. */
export const CHUNKS_AT_ONCE = 8;

const position = z.int().min(0).max(1_000);
const chunk = bytes.refine(
  ({ length }) => length >= TAG_BYTES && length <= SEALED_CHUNK_BYTES,
  "is not of a chunk's length",
);

export const fileFields = {
  /** `size` is of the ciphertext, where it is known. */
  begin: { id, size: z.int().min(0).optional() },
  store: { id, position, chunks: z.array(chunk).min(1).max(CHUNKS_AT_ONCE).readonly() },
  finish: {
    id,
    hash: bytesOfLength(HASH_BYTES),
    note: bytes.refine(({ length }) => length <= 2_048, "is too long"),
    digest: bytesOfLength(HASH_BYTES),
  },
  uploadIds: { ids: z.array(id).max(LIMITS.attachments).readonly() },
  /** The note is null once the file is gone. */
  uploads: z.array(z.object({ id, note: bytes.nullable(), digest: bytes })),
  inMessage: { id, file: id },
  stretch: { id, file: id, position, count: z.int().min(1).max(CHUNKS_AT_ONCE) },
};

/** A file that is stored and can be attached, as `{file_id}`. */
export interface UploadedFile {
  file_id: string;
  name: string;
  content_type: string;
  size: number;
  /** Of its plaintext, in hex. */
  sha256: string;
}
