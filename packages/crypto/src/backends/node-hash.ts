// A seal takes a dozen short hashes. Through createHash and createHmac, their native objects and off-heap results
// cost more than its signature does, so these go through the one-shot `hash` and return strings.
import { createHmac, hash } from "node:crypto";
import { HASH_BYTES } from "../primitives.ts";

const BLOCK_BYTES = 64;
const scratch = Buffer.alloc(4_096);
const outerInput = scratch.subarray(0, BLOCK_BYTES + HASH_BYTES);

export function sha256(data: Uint8Array): Uint8Array {
  const digest = hash("sha256", data, "binary");
  const bytes = new Uint8Array(HASH_BYTES);
  for (let at = 0; at < HASH_BYTES; at++) bytes[at] = digest.charCodeAt(at);
  return bytes;
}

function padKey(key: Uint8Array, pad: number): void {
  for (let at = 0; at < BLOCK_BYTES; at++) scratch[at] = at < key.length ? (key[at] ?? 0) ^ pad : pad;
}

/** RFC 2104 §2. */
export function hmacSha256(key: Uint8Array, ...pieces: Uint8Array[]): Uint8Array {
  const length = pieces.reduce((sum, piece) => sum + piece.length, BLOCK_BYTES);
  if (key.length > BLOCK_BYTES || length > scratch.length) {
    return pieces.reduce((hmac, piece) => hmac.update(piece), createHmac("sha256", key)).digest();
  }
  padKey(key, 0x36);
  let end = BLOCK_BYTES;
  for (const piece of pieces) {
    scratch.set(piece, end);
    end += piece.length;
  }
  const inner = hash("sha256", scratch.subarray(0, end), "binary");
  padKey(key, 0x5c);
  scratch.write(inner, BLOCK_BYTES, "binary");
  const mac = sha256(outerInput);
  scratch.fill(0, 0, Math.max(end, outerInput.length));
  return mac;
}
