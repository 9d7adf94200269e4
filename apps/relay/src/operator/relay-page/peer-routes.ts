// The other relays, for this one's owner.
import {
  appendAudit,
  findPeer,
  listPeers,
  type Search,
  setDomainBlocked,
  takeGreeting,
  updatePeer,
} from "@agentmail/db";
import {
  describeReason,
  type FederationOverview,
  formatTime,
  type PeerSummary,
  peerBlockRequest,
} from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import type { SignedIn } from "../../identity/context.ts";
import { discover } from "../../mail/federation/discovery.ts";
import { loadOwnKeys, rotateSigningKey } from "../../mail/federation/own-keys.ts";
import { asPeerError } from "../../mail/federation/peer-error.ts";
import { noSuch, readBody, readId } from "../../platform/http/arguments.ts";
import { namedPage } from "../../platform/http/named-page.ts";
import type { Relay } from "../../platform/relay.ts";

function presentPeer(
  { settings }: Relay,
  { peer, queued, awaiting, oldestAt }: Awaited<ReturnType<typeof listPeers>>[number],
): PeerSummary {
  const { id, domain, trouble, troubleAt } = peer;
  const message = describeReason(domain, null, trouble);
  return {
    id,
    domain,
    url: settings.fixedPeers.get(domain) ?? peer.url,
    relay_id: peer.relayId,
    blocked: peer.blocked,
    replaced: peer.replaced,
    failing: peer.failures > 0,
    queued,
    awaiting_acceptance: awaiting,
    oldest_queued_at: formatTime(oldestAt),
    last_contact_at: formatTime(peer.contactAt),
    retry_at: formatTime(peer.retryAt),
    last_error:
      trouble && message && troubleAt !== null ? { code: trouble, message, at: formatTime(troubleAt) } : null,
  };
}

export function peerRoutes(relay: Relay) {
  const { db } = relay;
  async function peerIn(context: Context) {
    const peer = await findPeer(db, readId(context, "peer"));
    if (peer) return peer;
    throw noSuch("peer");
  }
  async function tryNow(id: string, now: number): Promise<void> {
    await updatePeer(db, id, { retryAt: null, checkedAt: 0 });
    await takeGreeting(db, id, now);
    relay.onOutboxQueued();
  }

  return new Hono<SignedIn>()
    .get("/federation", async (context) =>
      context.json({
        domain: relay.domains.public ?? null,
        obstacle: relay.obstacle ?? null,
        relay_id: relay.id,
        key_number: (await loadOwnKeys(relay)).number,
      } satisfies FederationOverview),
    )
    .post("/federation/rotate-key", async (context) => {
      await rotateSigningKey(relay, context.var.by, context.var.accountId);
      return context.json({});
    })
    .get("/peers", async (context) => {
      const find = async (search: Search) =>
        (await listPeers(db, search)).map((row) => presentPeer(relay, row));
      return context.json(await namedPage(context, find, ({ domain, id }) => `${domain} ${id}`));
    })
    .post("/peers/:id/retry", async (context) => {
      await tryNow((await peerIn(context)).id, context.var.by.now);
      return context.json({});
    })
    .put("/peers/:id/block", async (context) => {
      const { domain } = await peerIn(context);
      const { blocked } = await readBody(context, peerBlockRequest);
      await setDomainBlocked(db, context.var.by, context.var.accountId, domain, blocked);
      relay.onOutboxQueued();
      return context.json({});
    })
    .post("/peers/:id/trust", async (context) => {
      const { by, accountId } = context.var;
      const { id, domain } = await peerIn(context);
      await discover(relay, domain, { overrulesPin: true }).catch((error) => {
        throw asPeerError(error).forCaller(domain);
      });
      await updatePeer(db, id, { trouble: null, troubleAt: null });
      await appendAudit(db, by, { action: "peer.trust", accountId, target: domain });
      await tryNow(id, by.now);
      return context.json({});
    });
}
