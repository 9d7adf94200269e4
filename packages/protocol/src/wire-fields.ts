// Bytes and keys as they travel in JSON.
import { fromBase64, HASH_BYTES, KEY_BYTES, toBase64 } from "@agentmail/crypto";
import * as z from "zod";
import { isPartyHandle } from "./address.ts";
import { TOOLSETS } from "./bridge/names.ts";
import { LIMITS } from "./limits.ts";
import { LATEST_TIME } from "./time.ts";

const SIGNATURE_BYTES = 64;

export const bytes = z.codec(
  z.base64("is not base64"),
  z.custom<Uint8Array>((value) => value instanceof Uint8Array),
  { decode: fromBase64, encode: toBase64 },
);

export const bytesOfLength = (length: number) =>
  bytes.refine((value) => value.length === length, `must be ${length} bytes`);

export const keyId = bytesOfLength(HASH_BYTES);
export const signature = bytesOfLength(SIGNATURE_BYTES);

export const relayId = z.string().regex(/^[0-9a-f]{32}$/);

export const publicEpoch = z.object({
  version: z.literal([1, 2]).default(1),
  epoch: z.int().positive(),
  encPub: bytesOfLength(KEY_BYTES),
  signPub: bytesOfLength(KEY_BYTES),
  selfSignature: signature,
  succession: signature.nullable(),
});

export const handle = z.string().refine(isPartyHandle, "is not a handle");
/** Where a list by handle goes on. Empty at its start. */
export const afterHandle = z.string().regex(/^[a-z0-9@./-]{0,166}$/);
export const id = z.guid("is not an id");
export const time = z.int().min(0).max(LATEST_TIME);

export const toolsets = z.array(z.enum(TOOLSETS)).max(TOOLSETS.length).readonly();

export const envelope = z.object({
  header: bytes,
  commitment: bytesOfLength(HASH_BYTES),
  partHashes: bytes,
  signature,
  /** The summary, the body and the attachments. */
  parts: z
    .array(bytes)
    .max(2 + LIMITS.attachments)
    .readonly(),
  recipientKeys: z.array(bytes).max(LIMITS.teamRecipients).readonly(),
  senderKey: bytes,
});
