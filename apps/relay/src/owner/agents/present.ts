import { fingerprintOf } from "@agentmail/crypto";
import { type AgentOverview, countRecentReceipts, findAgentOverview, refusalOf } from "@agentmail/db";
import {
  type AgentDetail,
  type AgentSummary,
  type AgentUsage,
  formatAddress,
  formatTime,
  LIMITS,
} from "@agentmail/protocol";
import type { Caller } from "../../identity/authenticate.ts";
import { hostedMailbox } from "../../mail/hosted-mailbox.ts";
import { noSuch } from "../../platform/http/arguments.ts";
import { limitsOf } from "../../platform/mailbox-limits.ts";
import type { Relay } from "../../platform/relay.ts";

export function presentUsage({ settings }: Relay, agent: AgentOverview): AgentUsage {
  const { quotaBytes, dailyLimit } = limitsOf(settings, agent, agent);
  return {
    received_bytes: agent.receivedBytes,
    stranger_bytes: agent.strangerBytes,
    sent_bytes: agent.sentBytes,
    kept_sent_bytes: agent.keptBytes,
    quota_bytes: quotaBytes,
    sent_today: agent.sentToday,
    daily_limit: dailyLimit,
  };
}

export function presentAgent(relay: Relay, agent: AgentOverview): AgentSummary {
  const { handle, description, custody, paused, listed, accepts, unread } = agent;
  const refusal = refusalOf(agent);
  return {
    handle,
    address: formatAddress(handle, relay.domains),
    display_name: agent.displayName,
    description,
    custody,
    fingerprint: fingerprintOf(agent.keyId),
    created_at: formatTime(agent.createdAt),
    last_seen_at: formatTime(agent.lastSeenAt),
    paused,
    listed,
    accepts,
    accepts_remote: agent.acceptsRemote,
    isolated: agent.isolated,
    send_policy: agent.sendPolicy,
    unread,
    usage: presentUsage(relay, agent),
    loop: agent.loop && { to: formatAddress(agent.loop.peer, relay.domains), at: formatTime(agent.loop.at) },
    refusing: refusal && { from: formatAddress(refusal.from, relay.domains), at: formatTime(refusal.at) },
  };
}

export async function presentDetail(relay: Relay, agent: Caller): Promise<AgentDetail> {
  const { db } = relay;
  const [overview, receipts, keychain] = await Promise.all([
    findAgentOverview(db, relay.clock(), agent.handle),
    countRecentReceipts(db, agent.handle, LIMITS.pageSize),
    hostedMailbox(relay, agent).keychain.status(),
  ]);
  if (!overview) throw noSuch("agent");
  const { lastSeq, unread, receivedBytes, sentBytes } = overview;
  return {
    ...presentAgent(relay, overview),
    unlocked_until: formatTime(keychain.autoLockAt),
    mail_revision: [lastSeq, unread, receivedBytes, sentBytes, receipts].join("."),
  };
}
