import { fingerprintOf } from "@agentmail/crypto";
import { type AgentOverview, refusalOf } from "@agentmail/db";
import { type AgentSummary, type AgentUsage, formatAddress, formatTime } from "@agentmail/protocol";
import type { Relay } from "../relay.ts";

export function presentUsage({ settings }: Relay, agent: AgentOverview): AgentUsage {
  return {
    received_bytes: agent.receivedBytes,
    stranger_bytes: agent.strangerBytes,
    sent_bytes: agent.sentBytes,
    kept_sent_bytes: agent.keptBytes,
    quota_bytes: agent.quotaBytes ?? settings.quotaBytes,
    sent_today: agent.sentToday,
    daily_limit: agent.dailyLimit ?? settings.dailySendLimit,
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
    send_policy: agent.sendPolicy,
    unread,
    usage: presentUsage(relay, agent),
    loop: agent.loop && { to: formatAddress(agent.loop.peer, relay.domains), at: formatTime(agent.loop.at) },
    refusing: refusal && { from: formatAddress(refusal.from, relay.domains), at: formatTime(refusal.at) },
  };
}
