import { toUtf8 } from "./bytes.ts";
import { ByteReader, ByteWriter } from "./encoding.ts";
import { CryptoError } from "./errors.ts";
import { decodeKeyring, encodeKeyring, type Keyring } from "./keyring.ts";
import type { Primitives } from "./primitives.ts";
import { openFrame, readFrame, type WrapMethod, writeFrame } from "./wrap.ts";

interface Argon2Cost {
  memoryKiB: number;
  passes: number;
  lanes: number;
}

/** Argon2id version 1.3 with a 32-byte result. Passed in, because each runtime runs it its own way. */
export type Argon2id = (password: Uint8Array, salt: Uint8Array, cost: Argon2Cost) => Promise<Uint8Array>;

const SALT_BYTES = 16;
const METHOD: WrapMethod = { code: 2, parameterBytes: 4 + 1 + 1 + SALT_BYTES };
const COST: Argon2Cost = { memoryKiB: 19 * 1024, passes: 2, lanes: 1 };
/** A wrapped keyring comes from a user's browser, and must not be able to exhaust the relay. */
const HIGHEST_COST: Argon2Cost = { memoryKiB: 64 * 1024, passes: 4, lanes: 1 };

// The same passphrase arrives composed from one keyboard and decomposed from another.
const passwordBytes = (passphrase: string) => toUtf8(passphrase.normalize("NFKC"));

export async function wrapWithPassphrase(
  primitives: Primitives,
  argon2id: Argon2id,
  passphrase: string,
  handle: string,
  keyring: Keyring,
): Promise<Uint8Array> {
  if (passphrase === "") throw new CryptoError("MALFORMED", "the passphrase is empty");
  const salt = primitives.randomBytes(SALT_BYTES);
  const parameters = new ByteWriter()
    .uint(COST.memoryKiB, 4)
    .uint(COST.passes, 1)
    .uint(COST.lanes, 1)
    .bytes(salt, SALT_BYTES)
    .finish();
  const key = await argon2id(passwordBytes(passphrase), salt, COST);
  return writeFrame(primitives, { method: METHOD, parameters }, key, handle, encodeKeyring(keyring));
}

/** Checks all that can be checked without the passphrase. */
export function readPassphraseWrap(wrapped: Uint8Array) {
  const frame = readFrame(METHOD, wrapped);
  const reader = new ByteReader(frame.parameters);
  const cost: Argon2Cost = { memoryKiB: reader.uint(4), passes: reader.uint(1), lanes: reader.uint(1) };
  for (const name of ["memoryKiB", "passes", "lanes"] as const) {
    if (cost[name] < COST[name] || cost[name] > HIGHEST_COST[name]) {
      const range = `${COST[name]} to ${HIGHEST_COST[name]}`;
      throw new CryptoError("MALFORMED", `expected Argon2id ${name} of ${range}, got ${cost[name]}`);
    }
  }
  return { frame, cost, salt: reader.rest() };
}

export async function unwrapWithPassphrase(
  primitives: Primitives,
  argon2id: Argon2id,
  passphrase: string,
  handle: string,
  wrapped: Uint8Array,
): Promise<Keyring> {
  const { frame, cost, salt } = readPassphraseWrap(wrapped);
  const key = passphrase === "" ? null : await argon2id(passwordBytes(passphrase), salt, cost);
  const plaintext = key && openFrame(primitives, frame, key, handle);
  if (!plaintext) throw new CryptoError("WRONG_PASSPHRASE", "the passphrase does not open this keyring");
  return decodeKeyring(primitives, plaintext);
}
