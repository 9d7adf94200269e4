// A relay may hold several ENCRYPTION_KEYs. It opens a keyring with whichever fits, and the database says which to
// wrap under, so that no relay writes what another cannot yet read.
import {
  backupSecret,
  CryptoError,
  decodeKeyring,
  encodeKeyring,
  encryptionKeyId,
  type Keyring,
  unwrapSecret,
  wrappedUnder,
  wrapSecret,
} from "@agentmail/crypto";
import {
  type Database,
  ensureKeyState,
  findKeyState,
  findWrappedKeyring,
  holdCurrentKeyId,
} from "@agentmail/db";
import { ECHO_HANDLE } from "@agentmail/protocol";
import { StartupError } from "../../platform/environment.ts";
import type { RelayParts } from "../../platform/relay.ts";

export type KeyHolding = Pick<RelayParts, "primitives" | "encryptionKeys">;

export function heldKeyIds({ primitives, encryptionKeys }: KeyHolding): string[] {
  return encryptionKeys.map((key) => encryptionKeyId(primitives, key));
}

/** The id of ENCRYPTION_KEY itself, which a rotation moves to. */
export const wantedKeyId = ({ primitives, encryptionKeys }: KeyHolding) =>
  encryptionKeyId(primitives, encryptionKeys[0]);

function keyWithId(holding: KeyHolding, id: string): Uint8Array {
  const key = holding.encryptionKeys[heldKeyIds(holding).indexOf(id)];
  if (key) return key;
  throw new CryptoError("WRONG_ENCRYPTION_KEY", "the key with that id is not among the settings");
}

export function backupKeyOf(holding: KeyHolding, id: string): Uint8Array {
  const { primitives } = holding;
  return primitives.agreementKey(backupSecret(primitives, keyWithId(holding, id))).publicKey;
}

/** `owner` is bound in: a handle, or whatever else the secret must not be moved from. */
export function wrapSecretUnder(holding: KeyHolding, keyId: string, owner: string, secret: Uint8Array) {
  return wrapSecret(holding.primitives, keyWithId(holding, keyId), owner, secret);
}

export function wrapUnder(holding: KeyHolding, keyId: string, owner: string, keyring: Keyring): Uint8Array {
  return wrapSecretUnder(holding, keyId, owner, encodeKeyring(keyring));
}

/** Call it in the transaction that stores the result. */
export async function wrapForStorage(holding: KeyHolding, tx: Database, owner: string, keyring: Keyring) {
  return wrapUnder(holding, await holdCurrentKeyId(tx), owner, keyring);
}

export function unwrapStoredSecret(holding: KeyHolding, owner: string, wrapped: Uint8Array): Uint8Array {
  return unwrapSecret(holding.primitives, keyWithId(holding, wrappedUnder(wrapped)), owner, wrapped);
}

export function unwrapStored(holding: KeyHolding, owner: string, wrapped: Uint8Array): Keyring {
  return decodeKeyring(holding.primitives, unwrapStoredSecret(holding, owner, wrapped));
}

const wrongKey = () =>
  new StartupError(
    "ENCRYPTION_KEY is not the key that this database is under, so set that one (or, to rotate, name it in PREVIOUS_ENCRYPTION_KEYS), or in embedded mode restore the secrets.json that holds it.",
  );

async function recordFirstKey(parts: RelayParts) {
  // Every database that has been used has echo's keyring.
  const echo = await findWrappedKeyring(parts.db, ECHO_HANDLE);
  const current = echo ? wrappedUnder(echo) : wantedKeyId(parts);
  if (!heldKeyIds(parts).includes(current)) throw wrongKey();
  return ensureKeyState(parts.db, { current, retiring: [], backupKey: backupKeyOf(parts, current) });
}

export function requireKeys(
  holding: KeyHolding,
  { current, retiring }: { current: string; retiring: readonly string[] },
) {
  const held = heldKeyIds(holding);
  if (!held.includes(current)) throw wrongKey();
  if (retiring.every((id) => held.includes(id))) return;
  throw new StartupError(
    "A rotation of ENCRYPTION_KEY is unfinished, so put the old key in PREVIOUS_ENCRYPTION_KEYS, start the relay, and run agentmail rotate-kek again.",
  );
}

export async function checkEncryptionKeys(parts: RelayParts): Promise<void> {
  requireKeys(parts, (await findKeyState(parts.db)) ?? (await recordFirstKey(parts)));
}
