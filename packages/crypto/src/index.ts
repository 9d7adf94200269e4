export {
  concat,
  fromBase64,
  fromHex,
  fromUtf8,
  label,
  sameBytes,
  toBase64,
  toBase64Url,
  toHex,
  toUtf8,
} from "./bytes.ts";
export { ByteWriter } from "./encoding.ts";
export { BODY_PART, type Envelope, SUMMARY_PART } from "./envelope.ts";
export { KeyHistory, type Pin, type PublicEpoch, publishEpoch } from "./epochs.ts";
export { CryptoError } from "./errors.ts";
export {
  CHUNK_BYTES,
  countChunks,
  fileOpener,
  fileSealer,
  newFileId,
  openFileNote,
  plainSizeOf,
  SEALED_CHUNK_BYTES,
  sealedSizeOf,
  sealFileNote,
} from "./file.ts";
export { fingerprintOf, keyIdOf, type PublicKeys } from "./fingerprint.ts";
export { type Carried, decodeForward, encodeForward, isPartOf } from "./forward.ts";
export {
  crossesRelays,
  decodeHeader,
  ENVELOPE_VERSION,
  type EnvelopeKind,
  type Header,
  type Role,
} from "./header.ts";
export { createKeyring, decodeKeyring, encodeKeyring, type Keyring, rotateKeyring } from "./keyring.ts";
export { deriveMessageId, ID_BYTES } from "./message-id.ts";
export { type PartOpener, skimEnvelope, unsealContentKey, verifyEnvelope } from "./open.ts";
export { isRelayDomain, type Name } from "./party.ts";
export {
  type Argon2id,
  readPassphraseWrap,
  unwrapWithPassphrase,
  wrapWithPassphrase,
} from "./passphrase-wrap.ts";
export {
  HASH_BYTES,
  KEY_BYTES,
  NONCE_BYTES,
  type Primitives,
  type SigningKey,
  TAG_BYTES,
} from "./primitives.ts";
export { RECIPIENT_KEY_BYTES } from "./recipient-key.ts";
export { publishRelayKeys, relayIdOf, verifyRelayKeys } from "./relay-keys.ts";
export { openForReview, sealForReview } from "./review.ts";
export { rewrapStatement } from "./rewrap.ts";
export { type Addressee, sealEnvelope } from "./seal.ts";
export {
  backupSecret,
  encryptionKeyId,
  unwrapSecret,
  unwrapWithEncryptionKey,
  wrappedUnder,
  wrapSecret,
  wrapWithEncryptionKey,
} from "./server-wrap.ts";
