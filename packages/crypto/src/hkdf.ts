import type { Primitives } from "./primitives.ts";

const FIRST_BLOCK = Uint8Array.of(1);

/** HKDF-Extract with SHA-256 (RFC 5869 §2.2). */
export function extract(primitives: Primitives, salt: Uint8Array, ...keyMaterial: Uint8Array[]): Uint8Array {
  return primitives.hmacSha256(salt, ...keyMaterial);
}

/** The first 32 bytes of HKDF-Expand with SHA-256 (RFC 5869 §2.3); nothing here needs more. */
export function expand(primitives: Primitives, key: Uint8Array, ...info: Uint8Array[]): Uint8Array {
  return primitives.hmacSha256(key, ...info, FIRST_BLOCK);
}
