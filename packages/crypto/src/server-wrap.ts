import { label, sameBytes, toHex } from "./bytes.ts";
import { CryptoError } from "./errors.ts";
import { expand, extract } from "./hkdf.ts";
import { decodeKeyring, encodeKeyring, type Keyring } from "./keyring.ts";
import type { Primitives } from "./primitives.ts";
import { openFrame, readFrame, type WrapMethod, writeFrame } from "./wrap.ts";

const METHOD: WrapMethod = { code: 1, parameterBytes: 8 };

/** The id tells a wrong ENCRYPTION_KEY from damaged data, and an old key from a new one. */
function deriveKeys(primitives: Primitives, encryptionKey: Uint8Array) {
  const root = extract(primitives, label("encryption-key"), encryptionKey);
  return {
    id: expand(primitives, root, label("encryption-key-id")).subarray(0, METHOD.parameterBytes),
    key: expand(primitives, root, label("keyring-key")),
  };
}

export function encryptionKeyId(primitives: Primitives, encryptionKey: Uint8Array): string {
  return toHex(deriveKeys(primitives, encryptionKey).id);
}

/** The id of the key that opens it. */
export function wrappedUnder(wrapped: Uint8Array): string {
  return toHex(readFrame(METHOD, wrapped).parameters);
}

/** The X25519 private key that opens backups. Making one needs only its public half. */
export function backupSecret(primitives: Primitives, encryptionKey: Uint8Array): Uint8Array {
  return expand(primitives, extract(primitives, label("encryption-key"), encryptionKey), label("backup-key"));
}

/** `owner` is bound in: a handle, or whatever else the secret must not be moved from. */
export function wrapSecret(
  primitives: Primitives,
  encryptionKey: Uint8Array,
  owner: string,
  secret: Uint8Array,
) {
  const { id, key } = deriveKeys(primitives, encryptionKey);
  return writeFrame(primitives, { method: METHOD, parameters: id }, key, owner, secret);
}

export function unwrapSecret(
  primitives: Primitives,
  encryptionKey: Uint8Array,
  owner: string,
  wrapped: Uint8Array,
) {
  const { id, key } = deriveKeys(primitives, encryptionKey);
  const frame = readFrame(METHOD, wrapped);
  if (!sameBytes(frame.parameters, id)) {
    throw new CryptoError("WRONG_ENCRYPTION_KEY", "the keyring was wrapped under another key");
  }
  const secret = openFrame(primitives, frame, key, owner);
  if (!secret) throw new CryptoError("CANNOT_DECRYPT", "the wrapped keyring is damaged or another agent's");
  return secret;
}

export function wrapWithEncryptionKey(
  primitives: Primitives,
  encryptionKey: Uint8Array,
  owner: string,
  keyring: Keyring,
) {
  return wrapSecret(primitives, encryptionKey, owner, encodeKeyring(keyring));
}

export function unwrapWithEncryptionKey(
  primitives: Primitives,
  encryptionKey: Uint8Array,
  owner: string,
  wrapped: Uint8Array,
) {
  return decodeKeyring(primitives, unwrapSecret(primitives, encryptionKey, owner, wrapped));
}
