// This relay's signing keys, and the document that publishes them.
import { KEY_BYTES, publishRelayKeys, type SigningKey, sameBytes } from "@agentmail/crypto";
import { type Author, addSigningKey, findOwnRelay } from "@agentmail/db";
import { discoveryDocument, FEDERATION_VERSION, forbidden, LIMITS } from "@agentmail/protocol";
import * as z from "zod";
import { relaySigningKey } from "../../identity/custody/relay-secret.ts";
import type { Relay } from "../../platform/relay.ts";

/** Keys and salts are stored joined. */
export const splitKeys = (joined: Uint8Array) =>
  Array.from({ length: joined.length / KEY_BYTES }, (_, at) =>
    joined.subarray(at * KEY_BYTES, (at + 1) * KEY_BYTES),
  );

function derive(relay: Relay, salts: Uint8Array) {
  const first = relaySigningKey(relay);
  const all: SigningKey[] = [first, ...splitKeys(salts).map((salt) => relaySigningKey(relay, salt))];
  return { salts, key: all.at(-1) ?? first, number: all.length, published: publishRelayKeys(relay.id, all) };
}

const derived = new WeakMap<Relay, ReturnType<typeof derive>>();

/** Read at each use, so that every relay on the database follows a rotation at once. */
export async function loadOwnKeys(relay: Relay) {
  const salts = (await findOwnRelay(relay.db))?.salts ?? new Uint8Array();
  let keys = derived.get(relay);
  if (!keys || !sameBytes(keys.salts, salts)) {
    keys = derive(relay, salts);
    derived.set(relay, keys);
  }
  return { ...keys, keyId: `${relay.id}/${keys.number}` };
}

export async function ownDocument(relay: Relay, domain: string) {
  const url = relay.federationUrl ?? relay.settings.publicUrl;
  const { published: keys } = await loadOwnKeys(relay);
  return z.encode(discoveryDocument, { version: FEDERATION_VERSION, domain, url, keys });
}

export async function rotateSigningKey(relay: Relay, by: Author, accountId: string): Promise<void> {
  if ((await loadOwnKeys(relay)).number >= LIMITS.relayKeys)
    throw forbidden(`This relay has had ${LIMITS.relayKeys} signing keys, which is the limit.`);
  await addSigningKey(relay.db, by, accountId, relay.primitives.randomBytes(KEY_BYTES));
}
