import { sameBytes } from "./bytes.ts";
import { ByteReader, ByteWriter } from "./encoding.ts";
import { CryptoError } from "./errors.ts";
import { keyIdOf, type PublicKeys } from "./fingerprint.ts";
import { type AgreementKey, KEY_BYTES, type Primitives, type SigningKey } from "./primitives.ts";

const KEYRING_VERSION = 1;

/** One epoch's private keys. */
export interface Identity extends PublicKeys {
  epoch: number;
  keyId: Uint8Array;
  encSecret: Uint8Array;
  signSeed: Uint8Array;
  agreement: AgreementKey;
  signing: SigningKey;
}

/** All of an agent's secrets. Old epochs stay, so that old mail opens. */
export interface Keyring {
  /** Keys idempotency digests. It belongs to no epoch, so a retry is recognised after a rotation. */
  digestSecret: Uint8Array;
  /** Oldest first; the last is `current`. */
  identities: readonly Identity[];
  current: Identity;
}

function identity(
  primitives: Primitives,
  epoch: number,
  encSecret: Uint8Array,
  signSeed: Uint8Array,
): Identity {
  const agreement = primitives.agreementKey(encSecret);
  const signing = primitives.signingKey(signSeed);
  const keys = { encPub: agreement.publicKey, signPub: signing.publicKey };
  return { ...keys, epoch, keyId: keyIdOf(primitives, keys), encSecret, signSeed, agreement, signing };
}

function newIdentity(primitives: Primitives, epoch: number): Identity {
  return identity(primitives, epoch, primitives.randomBytes(KEY_BYTES), primitives.randomBytes(KEY_BYTES));
}

/** A later `epoch` starts over after the earlier keys were lost. */
export function createKeyring(primitives: Primitives, epoch = 1): Keyring {
  const current = newIdentity(primitives, epoch);
  return { digestSecret: primitives.randomBytes(KEY_BYTES), identities: [current], current };
}

export function rotateKeyring(primitives: Primitives, keyring: Keyring): Keyring {
  const current = newIdentity(primitives, keyring.current.epoch + 1);
  return { digestSecret: keyring.digestSecret, identities: [...keyring.identities, current], current };
}

export function findIdentity(keyring: Keyring, keyId: Uint8Array): Identity | undefined {
  return keyring.identities.findLast((candidate) => sameBytes(candidate.keyId, keyId));
}

/** The result is secret: wrap it before it leaves memory. */
export function encodeKeyring(keyring: Keyring): Uint8Array {
  const writer = new ByteWriter()
    .uint(KEYRING_VERSION, 1)
    .bytes(keyring.digestSecret, KEY_BYTES)
    .uint(keyring.identities.length, 2);
  for (const { epoch, encSecret, signSeed } of keyring.identities) {
    writer.uint(epoch, 4).bytes(encSecret, KEY_BYTES).bytes(signSeed, KEY_BYTES);
  }
  return writer.finish();
}

export function decodeKeyring(primitives: Primitives, bytes: Uint8Array): Keyring {
  const reader = new ByteReader(bytes);
  reader.version([KEYRING_VERSION], "keyring");
  const digestSecret = reader.bytes(KEY_BYTES);
  const secrets = Array.from(
    { length: reader.uint(2) },
    () => [reader.uint(4), reader.bytes(KEY_BYTES), reader.bytes(KEY_BYTES)] as const,
  );
  reader.end();
  // Importing a key is slow, so none is imported from damaged data.
  const identities = secrets.map((secret) => identity(primitives, ...secret));
  const current = identities.at(-1);
  if (!current) throw new CryptoError("MALFORMED", "the keyring holds no keys");
  return { digestSecret, identities, current };
}
