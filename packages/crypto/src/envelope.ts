// What sealing and opening share: the envelope's shape, its key schedule and the signed bytes.
import { label } from "./bytes.ts";
import { ByteWriter } from "./encoding.ts";
import { expand, extract } from "./hkdf.ts";
import type { Identity } from "./keyring.ts";
import { HASH_BYTES, NONCE_BYTES, type Primitives } from "./primitives.ts";

export const SUMMARY_PART = 0;
export const BODY_PART = 1;

/** Every key in an envelope encrypts exactly once, so a fixed nonce is safe. */
export const SINGLE_USE_NONCE = new Uint8Array(NONCE_BYTES);

const CONTENT_LABEL = label("content");
const COMMITMENT_LABEL = label("commitment");
const PART_LABEL = label("part");
const SENDER_LABEL = label("sender-key");
const SIGNATURE_LABEL = label("envelope");

/** All that the signature covers, and the signature. It can be verified with no part at hand. */
export interface EnvelopeHead {
  header: Uint8Array;
  commitment: Uint8Array;
  /** The SHA-256 of each encrypted part, joined. */
  partHashes: Uint8Array;
  signature: Uint8Array;
}

export interface Envelope extends EnvelopeHead {
  /** Summary, body, then attachments; all encrypted. */
  parts: readonly Uint8Array[];
  /** The content key for each recipient, in the header's order. */
  recipientKeys: readonly Uint8Array[];
  /** The content key for the sender. */
  senderKey: Uint8Array;
}

export function contentSchedule(primitives: Primitives, contentKey: Uint8Array) {
  const root = extract(primitives, CONTENT_LABEL, contentKey);
  return {
    commitment: expand(primitives, root, COMMITMENT_LABEL),
    partKey: (index: number) =>
      expand(primitives, root, PART_LABEL, new ByteWriter().uint(index, 1).finish()),
  };
}

/** The commitment makes this key unique to the content key that it wraps. */
export function senderWrapKey(
  primitives: Primitives,
  sender: Identity,
  headerHash: Uint8Array,
  commitment: Uint8Array,
): Uint8Array {
  return expand(primitives, extract(primitives, SENDER_LABEL, sender.encSecret), headerHash, commitment);
}

export function signedBytes({ header, commitment, partHashes }: Omit<EnvelopeHead, "signature">): Uint8Array {
  return new ByteWriter()
    .bytes(SIGNATURE_LABEL, SIGNATURE_LABEL.length)
    .uint(header.length, 4)
    .bytes(header, header.length)
    .bytes(commitment, HASH_BYTES)
    .uint(partHashes.length / HASH_BYTES, 1)
    .bytes(partHashes, partHashes.length)
    .finish();
}
