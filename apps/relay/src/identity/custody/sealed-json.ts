// Small things that the database must not show: a version byte, a nonce, and JSON under AES-GCM.
import { concat, fromUtf8, NONCE_BYTES, toUtf8 } from "@agentmail/crypto";
import type { Relay } from "../../platform/relay.ts";
import { sharedKey } from "./relay-secret.ts";

const VERSION = 1;

/** `owner` names the row, so that a value opens in no other. */
export function sealedJson<Value>(purpose: string) {
  return {
    seal(relay: Relay, owner: string, value: Value): Uint8Array {
      const nonce = relay.primitives.randomBytes(NONCE_BYTES);
      const plaintext = toUtf8(JSON.stringify(value));
      const sealed = relay.primitives.encrypt(sharedKey(relay, purpose), nonce, toUtf8(owner), plaintext);
      return concat(Uint8Array.of(VERSION), nonce, sealed);
    },

    /** Null if it was altered. */
    open(relay: Relay, owner: string, stored: Uint8Array | null): Value | null {
      if (stored?.[0] !== VERSION) return null;
      const [nonce, sealed] = [stored.subarray(1, 1 + NONCE_BYTES), stored.subarray(1 + NONCE_BYTES)];
      const plaintext = relay.primitives.decrypt(sharedKey(relay, purpose), nonce, toUtf8(owner), sealed);
      return plaintext && JSON.parse(fromUtf8(plaintext));
    },
  };
}
