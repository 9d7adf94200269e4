import { gcm } from "@noble/ciphers/aes.js";
import { ed25519, x25519 } from "@noble/curves/ed25519.js";
import { bytesToNumberLE } from "@noble/curves/utils.js";
import { argon2idAsync } from "@noble/hashes/argon2.js";
import { hmac } from "@noble/hashes/hmac.js";
import { sha256, sha512 } from "@noble/hashes/sha2.js";
import { randomBytes } from "@noble/hashes/utils.js";
import { concat, sameBytes } from "../bytes.ts";
import { CryptoError } from "../errors.ts";
import type { Argon2id } from "../passphrase-wrap.ts";
import { type AgreementKey, KEY_BYTES, type Primitives } from "../primitives.ts";
import { hasStrictPoints } from "./strict-points.ts";

function agreementKey(secret: Uint8Array): AgreementKey {
  return {
    publicKey: x25519.getPublicKey(secret),
    agree(peerPublicKey) {
      try {
        return x25519.getSharedSecret(secret, peerPublicKey);
      } catch {
        throw new CryptoError("BAD_PUBLIC_KEY", "the X25519 public key is unusable");
      }
    },
  };
}

/**
 * R = [S]B - [k]A (RFC 8032 §5.1.7), as OpenSSL checks it. noble's own verify multiplies by the cofactor, so
 * a sender could make a signature that is valid in the browser and invalid on the relay.
 */
function satisfiesCofactorlessEquation(publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array) {
  const { Point } = ed25519;
  const commitment = signature.subarray(0, 32);
  const response = bytesToNumberLE(signature.subarray(32));
  const challenge = Point.Fn.create(bytesToNumberLE(sha512(concat(commitment, publicKey, message))));
  try {
    const challenged = Point.fromBytes(publicKey).multiplyUnsafe(challenge);
    return sameBytes(Point.BASE.multiplyUnsafe(response).subtract(challenged).toBytes(), commitment);
  } catch {
    // The key is not on the curve, or S is not below the group order.
    return false;
  }
}

/** The back end for browsers. */
export const noblePrimitives: Primitives = {
  randomBytes: (length) => randomBytes(length),
  sha256: (data) => sha256(data),
  sha256Stream: () => sha256.create(),
  hmacSha256: (key, ...pieces) => hmac(sha256, key, concat(...pieces)),
  encrypt: (key, nonce, associated, plaintext) => gcm(key, nonce, associated).encrypt(plaintext),

  decrypt(key, nonce, associated, sealed) {
    try {
      return gcm(key, nonce, associated).decrypt(sealed);
    } catch {
      return null;
    }
  },

  agreementKey,
  ephemeralKey: () => agreementKey(randomBytes(KEY_BYTES)),
  signingKey: (seed) => ({
    publicKey: ed25519.getPublicKey(seed),
    sign: (message) => ed25519.sign(message, seed),
  }),
  verify: (publicKey, message, signature) =>
    hasStrictPoints(publicKey, signature) && satisfiesCofactorlessEquation(publicKey, message, signature),
};

/** Argon2id for runtimes that cannot compile WebAssembly. */
export const nobleArgon2id: Argon2id = (password, salt, cost) =>
  argon2idAsync(password, salt, { m: cost.memoryKiB, t: cost.passes, p: cost.lanes, dkLen: KEY_BYTES });
