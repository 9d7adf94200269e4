// The body of a forward: its sender's note, and all that a reader needs to check who wrote the original.
import { sameBytes } from "./bytes.ts";
import { ByteReader, ByteWriter } from "./encoding.ts";
import { contentSchedule, type EnvelopeHead, SINGLE_USE_NONCE } from "./envelope.ts";
import { HASH_BYTES, KEY_BYTES, type Primitives } from "./primitives.ts";

const FORWARD_VERSION = 1;
const SIGNATURE_BYTES = 64;

/** A message as a forward carries it. `summary` and `body` are plaintext. */
export interface Carried {
  head: EnvelopeHead;
  contentKey: Uint8Array;
  summary: Uint8Array;
  body: Uint8Array;
}

export function encodeForward(note: Uint8Array, { head, contentKey, summary, body }: Carried): Uint8Array {
  const writer = new ByteWriter()
    .uint(FORWARD_VERSION, 1)
    .bytes(contentKey, KEY_BYTES)
    .bytes(head.commitment, HASH_BYTES)
    .bytes(head.signature, SIGNATURE_BYTES);
  for (const field of [head.header, head.partHashes, summary, body, note])
    writer.uint(field.length, 4).bytes(field, field.length);
  return writer.finish();
}

/** Parses only: the forwarder may have made up any of it. */
export function decodeForward(bytes: Uint8Array): { note: Uint8Array; original: Carried } {
  const reader = new ByteReader(bytes);
  reader.version([FORWARD_VERSION], "forward");
  const contentKey = reader.bytes(KEY_BYTES);
  const commitment = reader.bytes(HASH_BYTES);
  const signature = reader.bytes(SIGNATURE_BYTES);
  const field = () => reader.bytes(reader.uint(4));
  const [header, partHashes, summary, body, note] = [field(), field(), field(), field(), field()];
  reader.end();
  return {
    note,
    original: { head: { header, commitment, partHashes, signature }, contentKey, summary, body },
  };
}

/** Whether this plaintext is the part that the head lists. Sealing is deterministic, so it is sealed again. */
export function isPartOf(
  primitives: Primitives,
  { head, contentKey }: Carried,
  index: number,
  plaintext: Uint8Array,
): boolean {
  const { commitment, partKey } = contentSchedule(primitives, contentKey);
  const sealed = primitives.encrypt(
    partKey(index),
    SINGLE_USE_NONCE,
    primitives.sha256(head.header),
    plaintext,
  );
  const listed = head.partHashes.subarray(index * HASH_BYTES, (index + 1) * HASH_BYTES);
  return sameBytes(commitment, head.commitment) && sameBytes(primitives.sha256(sealed), listed);
}
