import {
  createCipheriv,
  createDecipheriv,
  createHash,
  createPrivateKey,
  createPublicKey,
  diffieHellman,
  generateKeyPairSync,
  type JsonWebKey,
  type KeyObject,
  randomBytes,
  sign,
  verify,
} from "node:crypto";
import { CryptoError } from "../errors.ts";
import { type AgreementKey, KEY_BYTES, type Primitives, TAG_BYTES } from "../primitives.ts";
import { hmacSha256, sha256 } from "./node-hash.ts";
import { hasStrictPoints } from "./strict-points.ts";

type Curve = "X25519" | "Ed25519";

// The PKCS #8 encoding of a raw private key is a fixed prefix and the key (RFC 8410 §7).
const PKCS8_PREFIX: Record<Curve, Buffer> = {
  X25519: Buffer.from("302e020100300506032b656e04220420", "hex"),
  Ed25519: Buffer.from("302e020100300506032b657004220420", "hex"),
};

function importPrivate(curve: Curve, secret: Uint8Array): KeyObject {
  const key = Buffer.concat([PKCS8_PREFIX[curve], secret]);
  return createPrivateKey({ key, format: "der", type: "pkcs8" });
}

function importPublic(curve: Curve, publicKey: Uint8Array): KeyObject {
  const x = Buffer.from(publicKey).toString("base64url");
  return createPublicKey({ key: { kty: "OKP", crv: curve, x }, format: "jwk" });
}

/** Copied, because a small Buffer is a slice of a shared 8 KiB one, all of which a cached key would keep alive. */
function publicBytes(jwk: JsonWebKey): Uint8Array {
  return new Uint8Array(Buffer.from(jwk.x ?? "", "base64url"));
}

// Node returns a half-encoded pair when given one encoding, which its type definitions leave out.
const generateWithJwkPublicKey = generateKeyPairSync as unknown as (
  type: "x25519",
  options: { publicKeyEncoding: { format: "jwk" } },
) => { privateKey: KeyObject; publicKey: JsonWebKey };

function agreementKey(privateKey: KeyObject, jwk: JsonWebKey): AgreementKey {
  return {
    publicKey: publicBytes(jwk),
    agree(peerPublicKey) {
      try {
        return diffieHellman({ privateKey, publicKey: importPublic("X25519", peerPublicKey) });
      } catch {
        throw new CryptoError("BAD_PUBLIC_KEY", "the X25519 public key is unusable");
      }
    },
  };
}

const AES = "aes-256-gcm";
const WHOLE_TAG = { authTagLength: TAG_BYTES };
const keySlot = Buffer.alloc(KEY_BYTES);

/** A small array lives on V8's heap, and handing it to OpenSSL moves it off, which costs a third of a seal. */
function startCipher<Cipher>(key: Uint8Array, start: (key: Uint8Array) => Cipher): Cipher {
  if (key.length !== KEY_BYTES) return start(key);
  keySlot.set(key);
  const cipher = start(keySlot);
  keySlot.fill(0);
  return cipher;
}

/** The back end for Node and Workers. */
export const nodePrimitives: Primitives = {
  randomBytes: (length) => randomBytes(length),
  sha256,
  sha256Stream: () => createHash("sha256"),
  hmacSha256,

  encrypt(key, nonce, associated, plaintext) {
    const cipher = startCipher(key, (slot) => createCipheriv(AES, slot, nonce)).setAAD(associated);
    return Buffer.concat([cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]);
  },

  decrypt(key, nonce, associated, sealed) {
    if (sealed.length < TAG_BYTES) return null;
    const decipher = startCipher(key, (slot) => createDecipheriv(AES, slot, nonce, WHOLE_TAG));
    decipher.setAAD(associated).setAuthTag(sealed.subarray(-TAG_BYTES));
    const plaintext = decipher.update(sealed.subarray(0, -TAG_BYTES));
    try {
      decipher.final();
      return plaintext;
    } catch {
      return null;
    }
  },

  agreementKey(secret) {
    const privateKey = importPrivate("X25519", secret);
    return agreementKey(privateKey, privateKey.export({ format: "jwk" }));
  },

  // Generating takes a sixth of the time that importing random bytes does on Node 20.
  ephemeralKey() {
    const pair = generateWithJwkPublicKey("x25519", { publicKeyEncoding: { format: "jwk" } });
    return agreementKey(pair.privateKey, pair.publicKey);
  },

  signingKey(seed) {
    const privateKey = importPrivate("Ed25519", seed);
    return {
      publicKey: publicBytes(privateKey.export({ format: "jwk" })),
      sign: (message) => sign(null, message, privateKey),
    };
  },

  verify: (publicKey, message, signature) =>
    hasStrictPoints(publicKey, signature) &&
    verify(null, message, importPublic("Ed25519", publicKey), signature),
};
