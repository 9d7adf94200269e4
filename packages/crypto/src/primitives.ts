export const KEY_BYTES = 32;
export const HASH_BYTES = 32;
export const NONCE_BYTES = 12;
export const TAG_BYTES = 16;

/** An X25519 private key, imported once because importing costs as much as using it. */
export interface AgreementKey {
  readonly publicKey: Uint8Array;
  /** Throws BAD_PUBLIC_KEY for a low-order point (RFC 9180 §7.1.4). */
  agree(peerPublicKey: Uint8Array): Uint8Array;
}

/** An Ed25519 private key. */
export interface SigningKey {
  readonly publicKey: Uint8Array;
  sign(message: Uint8Array): Uint8Array;
}

/** All that a back end supplies. Both back ends give the same answer to every input. */
export interface Primitives {
  randomBytes(length: number): Uint8Array;
  sha256(data: Uint8Array): Uint8Array;
  sha256Stream(): { update(piece: Uint8Array): void; digest(): Uint8Array };
  /** Of the pieces joined. */
  hmacSha256(key: Uint8Array, ...pieces: Uint8Array[]): Uint8Array;
  /** AES-256-GCM; the tag follows the ciphertext. */
  encrypt(key: Uint8Array, nonce: Uint8Array, associated: Uint8Array, plaintext: Uint8Array): Uint8Array;
  /** Null when the tag does not match. */
  decrypt(key: Uint8Array, nonce: Uint8Array, associated: Uint8Array, sealed: Uint8Array): Uint8Array | null;
  agreementKey(secret: Uint8Array): AgreementKey;
  ephemeralKey(): AgreementKey;
  signingKey(seed: Uint8Array): SigningKey;
  /** Strict: canonical encodings, no small-order points, the cofactorless equation. */
  verify(publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean;
}
