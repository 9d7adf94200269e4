import { fromHex } from "./bytes.ts";
import { ByteWriter } from "./encoding.ts";

export const RELAY_ID_BYTES = 16;

/** Who someone is, on any relay. The relay is named by its id, in hex, since its domain may change. */
export interface Name {
  handle: string;
  relay: string;
}

/** Version 1 names no relay. It never leaves the one that stored it, so that one is meant. */
export type StoredName = Omit<Name, "relay"> & { relay: string | null };

const livesOn = (name: StoredName, relay: string) => name.relay === null || name.relay === relay;

const LABEL = "[a-z0-9](?:[a-z0-9-]*[a-z0-9])?";
const DNS_NAME = new RegExp(`^(?=.{1,100}$)(?:${LABEL}\\.)+(?=[a-z])${LABEL}$`);

/** A name in the DNS, and no IP address. */
export const isRelayDomain = (text: string) => DNS_NAME.test(text);

export const isNamed = (party: StoredName, { handle, relay }: Name) =>
  party.handle === handle && livesOn(party, relay);

export function encodeName({ handle, relay }: StoredName): Uint8Array {
  const writer = new ByteWriter().name(handle);
  return (relay === null ? writer : writer.bytes(fromHex(relay), RELAY_ID_BYTES)).finish();
}
