// The one secret that every relay on a database shares. Its review, OAuth, VAPID and passkey keys derive from it, and its id.
import { KEY_BYTES, label, relayIdOf } from "@agentmail/crypto";
import { ensureRelaySecret, findKeyState, findWrappedKeyring } from "@agentmail/db";
import { ECHO_HANDLE } from "@agentmail/protocol";
import type { Relay, RelayParts } from "../../platform/relay.ts";
import { type KeyHolding, unwrapStored, unwrapStoredSecret, wrapSecretUnder } from "./encryption-keys.ts";

/** No handle has a space, so no agent's keyring can stand in for it. */
const OWNER = "relay secret";

export const wrapRelaySecret = (holding: KeyHolding, keyId: string, secret: Uint8Array) =>
  wrapSecretUnder(holding, keyId, OWNER, secret);

/** A database from before it had a place of its own kept it in echo's keyring. */
async function firstSecret(parts: RelayParts): Promise<Uint8Array> {
  const echo = await findWrappedKeyring(parts.db, ECHO_HANDLE);
  return echo ? unwrapStored(parts, ECHO_HANDLE, echo).digestSecret : parts.primitives.randomBytes(KEY_BYTES);
}

/** Of two relays that start together, both end with the winner's. */
export async function loadRelaySecret(parts: RelayParts): Promise<Pick<Relay, "secret" | "id">> {
  const { db, primitives } = parts;
  let wrapped = (await findKeyState(db))?.relaySecret;
  if (!wrapped) {
    const first = await firstSecret(parts);
    wrapped = await ensureRelaySecret(db, (keyId) => wrapRelaySecret(parts, keyId, first));
  }
  const secret = unwrapStoredSecret(parts, OWNER, wrapped);
  return { secret, id: relayIdOf(primitives, relaySigningKey({ primitives, secret }).publicKey) };
}

/** The first has no salt, so that a relay restored from any of its backups has the id that its mail names. */
export function relaySigningKey(
  { primitives, secret }: Pick<Relay, "primitives" | "secret">,
  ...salt: Uint8Array[]
) {
  return primitives.signingKey(primitives.hmacSha256(secret, label("relay-signing-key", 2), ...salt));
}

/** A key for one purpose that every relay on the database arrives at, even in the midst of a rotation. */
export function sharedKey({ primitives, secret }: Relay, purpose: string): Uint8Array {
  return primitives.hmacSha256(secret, label(purpose));
}
