// WebAuthn challenges that any relay on the database can check, though none has stored them.
import { concat, fromBase64, sameBytes, toUtf8 } from "@agentmail/crypto";
import { isUnexpired, MINUTE } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";
import { sharedKey } from "../custody/relay-secret.ts";

export const CHALLENGE_MS = 5 * MINUTE;

const NONCE_BYTES = 16;
const SIGNED_BYTES = NONCE_BYTES + 8;

export interface Challenge {
  nonce: Uint8Array;
  expiresAt: number;
}

const tagOf = (relay: Relay, purpose: string, signed: Uint8Array) =>
  relay.primitives.hmacSha256(sharedKey(relay, "passkey-challenge"), signed, toUtf8(purpose));

/** A nonce, an expiry, and a tag over both and the purpose. */
export function newChallenge(relay: Relay, purpose: string): Uint8Array<ArrayBuffer> {
  const signed = new Uint8Array(SIGNED_BYTES);
  signed.set(relay.primitives.randomBytes(NONCE_BYTES));
  new DataView(signed.buffer).setFloat64(NONCE_BYTES, relay.clock() + CHALLENGE_MS);
  return Uint8Array.from(concat(signed, tagOf(relay, purpose, signed)));
}

/** Undefined unless it is ours, for this purpose, and in time. The caller has still to spend it. */
export function readChallenge(relay: Relay, purpose: string, text: string): Challenge | undefined {
  const bytes = fromBase64(text);
  const signed = bytes.slice(0, SIGNED_BYTES);
  if (!sameBytes(bytes.subarray(SIGNED_BYTES), tagOf(relay, purpose, signed))) return undefined;
  const expiresAt = new DataView(signed.buffer).getFloat64(NONCE_BYTES);
  return isUnexpired(expiresAt, relay.clock(), CHALLENGE_MS)
    ? { nonce: signed.slice(0, NONCE_BYTES), expiresAt }
    : undefined;
}
