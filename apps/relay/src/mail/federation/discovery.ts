// Which relay a domain names, by its /.well-known/agentmail, held against the keys that are pinned for it.
import { concat, fromUtf8, sameBytes, verifyRelayKeys } from "@agentmail/crypto";
import { findPeer, findPeersOf, type Peer, savePeer, updatePeer } from "@agentmail/db";
import { type FetchPublic, OutboundError } from "@agentmail/outbound";
import {
  DAY,
  DISCOVERY_PATH,
  discoveryDocument,
  FEDERATION_VERSION,
  HOUR,
  orElse,
} from "@agentmail/protocol";
import * as z from "zod";
import { isPublicUrl } from "../../platform/public-domain.ts";
import type { Relay } from "../../platform/relay.ts";
import { originOf } from "../../platform/settings.ts";
import { splitKeys } from "./own-keys.ts";
import { asPeerError, PeerError } from "./peer-error.ts";
import type { Signature } from "./signatures.ts";

const DOCUMENT_BYTES = 32 * 1024;
/** So that nobody can make this relay hammer another. */
const SHORTEST_RECHECK_MS = 10_000;
/** A relay whose domain has not named it for this long no longer speaks for that domain. */
const LONGEST_UNCONFIRMED_MS = 30 * DAY;

export const jsonIn = (body: Uint8Array): unknown => orElse(() => JSON.parse(fromUtf8(body)), undefined);

/** The only way out to another relay. Only a route in FEDERATION_PEERS may be private, whatever a document says. */
export async function fetchFrom(
  { settings, fetchPublic }: Relay,
  { domain, url }: Pick<Peer, "domain" | "url">,
  path: string,
  request: Parameters<FetchPublic>[1],
) {
  const fixed = settings.fixedPeers.get(domain);
  const excepted = fixed ? [new URL(fixed).hostname] : [];
  return fetchPublic(`${fixed ?? url}${path}`, { ...request, excepted }).catch((error) => {
    throw error instanceof OutboundError ? new PeerError(error.reason) : error;
  });
}

export async function fetchDocument(relay: Relay, domain: string) {
  const request = {
    method: "GET",
    headers: { accept: "application/json" },
    largestBytes: DOCUMENT_BYTES,
  } as const;
  const { status, body } = await fetchFrom(
    relay,
    { domain, url: `https://${domain}` },
    DISCOVERY_PATH,
    request,
  ).catch((error) => {
    // A web site answers any path with a page.
    throw asPeerError(error).trouble === "too_large" ? new PeerError("bad_document") : error;
  });
  if (status !== 200) throw new PeerError(status >= 500 || status === 429 ? "unavailable" : "no_document");
  const json = jsonIn(body);
  const version = z.object({ version: z.int() }).safeParse(json).data?.version;
  if (version !== undefined && version !== FEDERATION_VERSION) throw new PeerError("other_version");
  const { data } = discoveryDocument.safeParse(json);
  const [url, relayId] = data ? [originOf(data.url), verifyRelayKeys(relay.primitives, data.keys)] : [];
  if (!data || !url || !relayId || data.domain !== domain) throw new PeerError("bad_document");
  if (!relay.settings.fixedPeers.has(domain) && !isPublicUrl(url)) throw new PeerError("not_allowed");
  return { domain, url, relayId, keys: concat(...data.keys.map(({ key }) => key)) };
}

/** Pins a relay that is new here. `overrulesPin` is the word of this relay's owner. */
export async function discover(relay: Relay, domain: string, { overrulesPin = false } = {}): Promise<Peer> {
  const { db, clock } = relay;
  const found = await fetchDocument(relay, domain);
  if (found.relayId === relay.id) throw new PeerError("bad_document");
  const pinned = (await findPeersOf(db, domain)).find(({ relayId }) => relayId === found.relayId);
  if (pinned && !overrulesPin && !sameBytes(found.keys.subarray(0, pinned.keys.length), pinned.keys)) {
    await updatePeer(db, pinned.id, { trouble: "keys_changed", troubleAt: clock() });
    throw new PeerError("keys_changed");
  }
  return savePeer(db, clock(), found);
}

const ageOf = ({ clock }: Relay, time: number) => Math.abs(clock() - time);

/** Asks its domain again, unless that was done within `restMs`. If the domain does not answer, what is known stands. */
export async function recheck(relay: Relay, peer: Peer, restMs = SHORTEST_RECHECK_MS): Promise<Peer> {
  if (ageOf(relay, peer.checkedAt) < restMs) return peer;
  await updatePeer(relay.db, peer.id, { checkedAt: relay.clock() });
  await discover(relay, peer.domain).catch(asPeerError);
  return (await findPeer(relay.db, peer.id)) ?? peer;
}

/** Throws unless the peer still speaks for its domain. That is asked once a day, while it is in use. */
export async function confirm(relay: Relay, known: Peer): Promise<Peer> {
  const isLapsed = ({ confirmedAt }: Peer) => ageOf(relay, confirmedAt) > LONGEST_UNCONFIRMED_MS;
  const isInDoubt = known.replaced || isLapsed(known);
  if (!isInDoubt && ageOf(relay, known.confirmedAt) < DAY) return known;
  const peer = await recheck(relay, known, isInDoubt ? SHORTEST_RECHECK_MS : HOUR);
  if (peer.replaced) throw new PeerError("replaced");
  if (isLapsed(peer)) throw new PeerError("no_document");
  return peer;
}

/** Only its newest key counts. If another signed, it may have rotated. */
export async function isSignedBy(relay: Relay, peer: Peer, signature: Signature): Promise<boolean> {
  function holds({ keys, relayId }: Peer): boolean {
    const [key, ...newer] = splitKeys(keys).slice(signature.number - 1);
    return (
      signature.relayId === relayId &&
      key !== undefined &&
      newer.length === 0 &&
      signature.isBy(relay.primitives, key)
    );
  }
  return holds(peer) || holds(await recheck(relay, peer));
}
