// Which relay a request comes from. All of it is decided before the body is read.
import { isRelayDomain } from "@agentmail/crypto";
import { countStrangerPeers, findPeersOf, forgetStrangerPeers, type Peer, takeNonce } from "@agentmail/db";
import { HOUR, isOwnDomain, LIMITS, MINUTE, type PeerTrouble } from "@agentmail/protocol";
import QuickLRU from "quick-lru";
import { CallLimit } from "../../../platform/queues/call-limit.ts";
import type { Relay } from "../../../platform/relay.ts";
import { confirm, discover, isSignedBy, recheck } from "../discovery.ts";
import { asPeerError, PeerError } from "../peer-error.ts";
import { readSignature } from "../signatures.ts";
import { RefusedRequest } from "./refused-request.ts";

const PER_MINUTE = { introduced: 30_000, stranger: 120, allStrangers: 1_200, discoveries: 30 };
const MOST_STRANGERS = 1_000;
const UNKNOWN_FOR_MS = 10_000;

export function peerAuthenticator(relay: Relay) {
  const { db, clock } = relay;
  function limiter(name: keyof typeof PER_MINUTE) {
    const limit = new CallLimit(relay.settings.callsPerMinute && PER_MINUTE[name], clock);
    return (caller = "") => {
      const refusal = limit.count(caller);
      if (refusal) throw new RefusedRequest("rate_limited", { retryAfter: refusal.retryAfter });
    };
  }
  const count = {
    introduced: limiter("introduced"),
    stranger: limiter("stranger"),
    allStrangers: limiter("allStrangers"),
    discovery: limiter("discoveries"),
  };
  const unknown = new QuickLRU<string, { trouble: PeerTrouble; at: number }>({ maxSize: 1_000 });

  const hasRoom = async () =>
    (await countStrangerPeers(db)) < MOST_STRANGERS ||
    (await forgetStrangerPeers(db, clock() - HOUR, 10)) > 0;

  /** Anyone can name any domain, so these fetches are few. */
  async function meet(domain: string): Promise<Peer> {
    const earlier = unknown.get(domain);
    if (earlier && Math.abs(clock() - earlier.at) < UNKNOWN_FOR_MS) throw new PeerError(earlier.trouble);
    count.discovery();
    if (!(await hasRoom())) throw new RefusedRequest("rate_limited", { retryAfter: 3_600 });
    return discover(relay, domain).catch((error) => {
      unknown.set(domain, { trouble: asPeerError(error).trouble, at: clock() });
      throw error;
    });
  }

  async function find(domain: string, relayId: string): Promise<Peer> {
    let known = await findPeersOf(db, domain);
    if (known.some(({ blocked }) => blocked)) throw new RefusedRequest("blocked");
    const [present] = known;
    if (!present) known = [await meet(domain)];
    else if (!known.some((peer) => peer.relayId === relayId)) {
      // The domain may have changed hands. Each time that it does adds a row.
      if (await hasRoom()) await recheck(relay, present);
      known = await findPeersOf(db, domain);
    }
    const peer = known.find((candidate) => candidate.relayId === relayId);
    if (!peer) throw new PeerError("replaced");
    return confirm(relay, peer);
  }

  return async (request: Request): Promise<{ peer: Peer; nonce: string }> => {
    const headers = Object.fromEntries(request.headers);
    const signature = await readSignature({ method: request.method, url: request.url, headers });
    const domain = headers["agentmail-from"] ?? "";
    if (!signature || !isRelayDomain(domain) || isOwnDomain(domain, relay.domains))
      throw new RefusedRequest("bad_signature");
    if (headers["agentmail-to"] !== relay.id) throw new RefusedRequest("replaced");
    if (Math.abs(signature.createdAt - clock()) > LIMITS.clockToleranceMinutes * MINUTE)
      throw new RefusedRequest("clock");
    const peer = await find(domain, signature.relayId).catch((error) => {
      throw new RefusedRequest("unknown_sender", { cause: asPeerError(error).trouble });
    });
    if (!(await isSignedBy(relay, peer, signature))) throw new RefusedRequest("bad_signature");
    if (peer.introduced) count.introduced(peer.id);
    else {
      count.stranger(peer.id);
      count.allStrangers();
    }
    if (!(await takeNonce(db, clock(), peer.id, signature.nonce))) throw new RefusedRequest("bad_signature");
    if (peer.retryAt !== null) relay.onOutboxQueued();
    return { peer, nonce: signature.nonce };
  };
}
