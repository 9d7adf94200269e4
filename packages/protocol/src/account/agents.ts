import * as z from "zod";
import { SEND_POLICIES, type SendPolicy } from "../approvals.ts";
import type { Custody } from "../post-office.ts";
import { newKeys } from "./custody.ts";
import { label } from "./fields.ts";

export const profileRequest = z.strictObject({
  display_name: label(100).optional(),
  description: label(500).optional(),
});

export const createAgentRequest = profileRequest.extend({
  handle: z.string(),
  /** Made in the browser, for passphrase custody. */
  keys: newKeys.optional(),
  send_policy: z.enum(SEND_POLICIES).optional(),
});

export const agentSwitchesRequest = z.strictObject({
  paused: z.boolean().optional(),
  listed: z.boolean().optional(),
  accepts: z.enum(["anyone", "contacts"]).optional(),
  send_policy: z.enum(SEND_POLICIES).optional(),
});

export const newApiKeyRequest = z.strictObject({ name: label(60) });

export const handleQuery = z.strictObject({ handle: z.string().optional() });

export interface HandleCheck {
  handle: string;
  /** Null when it is free. */
  problem: string | null;
}

export interface AgentUsage {
  received_bytes: number;
  /** The part of `received_bytes` that strangers sent. */
  stranger_bytes: number;
  sent_bytes: number;
  /** The part of `sent_bytes` that no recipient holds, which is trimmed past the quota. */
  kept_sent_bytes: number;
  quota_bytes: number;
  sent_today: number;
  /** 0 means none. */
  daily_limit: number;
}

export interface AgentSummary {
  handle: string;
  address: string;
  display_name: string | null;
  description: string | null;
  custody: Custody;
  fingerprint: string;
  created_at: string;
  last_seen_at: string | null;
  paused: boolean;
  listed: boolean;
  accepts: "anyone" | "contacts";
  send_policy: SendPolicy;
  unread: number;
  usage: AgentUsage;
  /** When the loop brake last stopped it, until its owner releases it. */
  loop: { to: string; at: string } | null;
  /** The first message that found no room in its mailbox, until room is made. */
  refusing: { from: string; at: string } | null;
}

export interface AgentDetail extends AgentSummary {
  /** When the relay will lock its keys; null while they are locked, and in server custody. */
  unlocked_until: string | null;
  /** Differs whenever its mail or its recent receipts have changed. */
  mail_revision: string;
}

export interface ApiKeySummary {
  id: string;
  name: string;
  hint: string | null;
  created_at: string;
  last_used_at: string | null;
}

/** The only time that the key is shown. */
export interface IssuedApiKey {
  handle: string;
  id: string;
  api_key: string;
}
