import { sameBytes } from "./bytes.ts";
import {
  contentSchedule,
  type EnvelopeHead,
  SINGLE_USE_NONCE,
  senderWrapKey,
  signedBytes,
} from "./envelope.ts";
import { CryptoError } from "./errors.ts";
import { keyIdOf, type PublicKeys } from "./fingerprint.ts";
import { decodeHeader, type Header } from "./header.ts";
import { findIdentity, type Identity, type Keyring } from "./keyring.ts";
import { deriveMessageId } from "./message-id.ts";
import { isNamed, type Name } from "./party.ts";
import { HASH_BYTES, type Primitives } from "./primitives.ts";
import { unwrapAsRecipient, unwrapVersion1 } from "./recipient-key.ts";

/** Checks an encrypted part against its signed hash, and decrypts it. */
export type PartOpener = (index: number, part: Uint8Array) => Uint8Array;

/** An envelope whose signature holds. Every method throws a CryptoError on any mismatch. */
export interface VerifiedEnvelope {
  header: Header;
  checkPart(index: number, part: Uint8Array): void;
  openAsRecipient(reader: Name, keyring: Keyring, sealedKey: Uint8Array): PartOpener;
  openAsSender(keyring: Keyring, sealedKey: Uint8Array): PartOpener;
}

function identityFor(keyring: Keyring, keyId: Uint8Array | undefined): Identity {
  const identity = keyId && findIdentity(keyring, keyId);
  if (!identity) throw new CryptoError("CANNOT_DECRYPT", "the envelope is not sealed to this keyring");
  return identity;
}

export function partOpener(
  primitives: Primitives,
  head: EnvelopeHead,
  headerHash: Uint8Array,
  contentKey: Uint8Array | null,
): PartOpener {
  const schedule = contentKey && contentSchedule(primitives, contentKey);
  // AES-GCM does not commit to its key: without this check, two recipients could be shown different text.
  if (!schedule || !sameBytes(schedule.commitment, head.commitment)) {
    throw new CryptoError("CANNOT_DECRYPT", "the content key is not the one that was signed");
  }
  return (index, part) => {
    const plaintext = primitives.decrypt(schedule.partKey(index), SINGLE_USE_NONCE, headerHash, part);
    if (!plaintext) throw new CryptoError("CANNOT_DECRYPT", `part ${index} does not decrypt`);
    return plaintext;
  };
}

/** The content key as one party holds it. With no recipient, it is the sender's. */
interface HeldKey {
  recipient: Name | null;
  sealedKey: Uint8Array;
}

function contentKeyOf(
  primitives: Primitives,
  { commitment, header, headerHash }: { commitment: Uint8Array; header: Header; headerHash: Uint8Array },
  keyring: Keyring,
  { recipient, sealedKey }: HeldKey,
): Uint8Array | null {
  if (recipient === null) {
    const identity = identityFor(keyring, header.sender.keyId);
    const wrapKey = senderWrapKey(primitives, identity, headerHash, commitment);
    return primitives.decrypt(wrapKey, SINGLE_USE_NONCE, headerHash, sealedKey);
  }
  const named = header.recipients.find((party) => isNamed(party, recipient));
  const unwrap = header.version === 1 ? unwrapVersion1 : unwrapAsRecipient;
  return unwrap(primitives, identityFor(keyring, named?.keyId), { headerHash, commitment }, sealedKey);
}

function unsealer(primitives: Primitives, head: EnvelopeHead, header: Header, headerHash: Uint8Array) {
  const sealed = { commitment: head.commitment, header, headerHash };
  return (keyring: Keyring, key: HeldKey) =>
    partOpener(primitives, head, headerHash, contentKeyOf(primitives, sealed, keyring, key));
}

/** For a forward. Whoever has it can open every part of this one envelope. */
export function unsealContentKey(primitives: Primitives, head: EnvelopeHead, keyring: Keyring, key: HeldKey) {
  const sealed = { ...head, header: decodeHeader(head.header), headerHash: primitives.sha256(head.header) };
  const contentKey = contentKeyOf(primitives, sealed, keyring, key);
  if (!contentKey) throw new CryptoError("CANNOT_DECRYPT", "the content key does not open");
  return contentKey;
}

/** The caller decides whether `senderKeys` really belong to the handle and relay that the header names. */
export function verifyEnvelope(
  primitives: Primitives,
  head: EnvelopeHead,
  senderKeys: PublicKeys,
): VerifiedEnvelope {
  const header = decodeHeader(head.header);
  if (header.id !== deriveMessageId(primitives, header.kind, header.sender, header.nonce)) {
    throw new CryptoError("MALFORMED", "the message id does not derive from its sender");
  }
  if (
    !sameBytes(header.sender.keyId, keyIdOf(primitives, senderKeys)) ||
    !primitives.verify(senderKeys.signPub, signedBytes(head), head.signature)
  ) {
    throw new CryptoError("BAD_SIGNATURE", "the signature is not the sender's");
  }
  const headerHash = primitives.sha256(head.header);

  function checkPart(index: number, part: Uint8Array): void {
    const signedHash = head.partHashes.subarray(index * HASH_BYTES, (index + 1) * HASH_BYTES);
    if (!sameBytes(primitives.sha256(part), signedHash)) {
      throw new CryptoError("BAD_SIGNATURE", `part ${index} is not the one that was signed`);
    }
  }

  function checked(open: PartOpener): PartOpener {
    return (index, part) => {
      checkPart(index, part);
      return open(index, part);
    };
  }
  const unseal = unsealer(primitives, head, header, headerHash);

  return {
    header,
    checkPart,
    openAsRecipient: (recipient, keyring, sealedKey) => checked(unseal(keyring, { recipient, sealedKey })),
    openAsSender: (keyring, sealedKey) => checked(unseal(keyring, { recipient: null, sealedKey })),
  };
}

/** Decrypts without checking the signature, which costs as much again. Anyone may have written what it gives. */
export function skimEnvelope(
  primitives: Primitives,
  head: EnvelopeHead,
  keyring: Keyring,
  key: HeldKey,
): PartOpener {
  return unsealer(primitives, head, decodeHeader(head.header), primitives.sha256(head.header))(keyring, key);
}
