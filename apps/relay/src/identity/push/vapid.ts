// How the relay names itself to a push service (RFC 8292). Loaded on first use.
import { toBase64Url, toUtf8 } from "@agentmail/crypto";
import { HOUR } from "@agentmail/protocol";
import { p256 } from "@noble/curves/nist.js";
import type { Relay } from "../../platform/relay.ts";
import { sharedKey } from "../custody/relay-secret.ts";

/** At most a day, by section 2. */
const TOKEN_LIFE_MS = 12 * HOUR;

/** A hash is out of the curve's range once in four billion relays, and the next one then serves. */
function secretOf(relay: Relay): Uint8Array {
  let secret = sharedKey(relay, "vapid");
  while (!p256.utils.isValidSecretKey(secret)) secret = relay.primitives.sha256(secret);
  return secret;
}

export const vapidPublicKey = (relay: Relay) => toBase64Url(p256.getPublicKey(secretOf(relay), false));

export function vapidAuthorization(relay: Relay, endpoint: string): string {
  const { publicUrl } = relay.settings;
  const claims = {
    aud: new URL(endpoint).origin,
    exp: Math.floor((relay.clock() + TOKEN_LIFE_MS) / 1000),
    // Services take only https or mailto, which a relay on a laptop has neither of.
    sub: publicUrl.startsWith("https:") ? publicUrl : "mailto:relay@example.com",
  };
  const signed = [{ typ: "JWT", alg: "ES256" }, claims]
    .map((part) => toBase64Url(toUtf8(JSON.stringify(part))))
    .join(".");
  return `vapid t=${signed}.${toBase64Url(p256.sign(toUtf8(signed), secretOf(relay)))}, k=${vapidPublicKey(relay)}`;
}
