// Between the names in a signed header and the handles of one relay's tables.
import { CryptoError, decodeHeader, type Header, type Name } from "@agentmail/crypto";
import { isRemote, remoteHandleOf, splitRemote } from "./address.ts";

type Party = Header["sender"];

/** How envelopes and key epochs name it. `relay` is the id of this relay. */
export function nameOf(handle: string, relay: string): Name & { domain?: string } {
  const remote = isRemote(handle) ? splitRemote(handle) : undefined;
  return remote?.relay ? { ...remote, relay: remote.relay } : { handle, relay };
}

/**
 * The header with each party on another relay under its remote handle. Mail that never left its relay has no domains,
 * so a forward's original takes them from its `forwarder`.
 */
export function asSeenFrom(relay: string, header: Header, forwarder?: Party): Header {
  function seen<Named extends Party>(party: Named): Named {
    if (isRemote(party.handle)) throw new CryptoError("MALFORMED", "a party's handle holds an @");
    const home = party.relay ?? forwarder?.relay ?? relay;
    if (home === relay) return party;
    const domain = party.domain ?? (home === forwarder?.relay ? forwarder.domain : undefined);
    if (!domain) throw new CryptoError("MALFORMED", "a party is on a relay that has no domain");
    return { ...party, relay: home, domain, handle: remoteHandleOf(party.handle, domain, home) };
  }
  return { ...header, sender: seen(header.sender), recipients: header.recipients.map(seen) };
}

/** Parses only, as `decodeHeader` does. */
export const readHeader = (bytes: Uint8Array, relay: string, forwarder?: Party) =>
  asSeenFrom(relay, decodeHeader(bytes), forwarder);
