// A relay's own signing keys, each vouched for by the one before. See federation.md.
import { concat, fromHex, label, toHex } from "./bytes.ts";
import { ByteWriter } from "./encoding.ts";
import { RELAY_ID_BYTES } from "./party.ts";
import type { Primitives, SigningKey } from "./primitives.ts";

export interface RelayKey {
  key: Uint8Array;
  /** Null in the first. */
  succession: Uint8Array | null;
}

/** It follows from the relay's first signing key, so a relay can prove that an id is its own. */
export function relayIdOf(primitives: Primitives, firstSignPub: Uint8Array): string {
  return toHex(primitives.sha256(concat(label("relay-id", 2), firstSignPub)).subarray(0, RELAY_ID_BYTES));
}

const statement = (id: string, number: number, key: Uint8Array) =>
  concat(label("relay-succession", 2), fromHex(id), new ByteWriter().uint(number, 4).finish(), key);

/** Oldest first. Keys count from 1. */
export function publishRelayKeys(id: string, keys: readonly SigningKey[]): RelayKey[] {
  return keys.map(({ publicKey: key }, at) => ({
    key,
    succession: keys[at - 1]?.sign(statement(id, at + 1, key)) ?? null,
  }));
}

/** The id of the relay whose keys these are, or null if one is not signed by the one before. */
export function verifyRelayKeys(primitives: Primitives, keys: readonly RelayKey[]): string | null {
  const [first] = keys;
  if (!first) return null;
  const id = relayIdOf(primitives, first.key);
  const follows = ({ key, succession }: RelayKey, at: number) => {
    const previous = keys[at - 1];
    return (
      !previous ||
      (succession !== null && primitives.verify(previous.key, statement(id, at + 1, key), succession))
    );
  };
  return keys.every(follows) ? id : null;
}
