// The answers of the routes that programs call. The dashboard takes only their types.
import * as z from "zod";
import { SEND_POLICIES } from "../approvals.ts";
import { CUSTODY_MODES, TRUST_LEVELS } from "../post-office-fields.ts";
import { SCOPES } from "./agents.ts";

const time = z.string();
const audience = z.enum(["anyone", "contacts"]);

export const handleCheck = z.object({
  handle: z.string(),
  problem: z.string().nullable().describe("Null when it is free"),
});
export type HandleCheck = z.infer<typeof handleCheck>;

export const agentUsage = z.object({
  received_bytes: z.int(),
  stranger_bytes: z.int().describe("The part of received_bytes that strangers sent"),
  sent_bytes: z.int(),
  kept_sent_bytes: z
    .int()
    .describe("The part of sent_bytes that no recipient holds, which is trimmed past the quota"),
  quota_bytes: z.int(),
  sent_today: z.int(),
  daily_limit: z.int().describe("0 means none"),
});
export type AgentUsage = z.infer<typeof agentUsage>;

export const agentSummary = z.object({
  handle: z.string(),
  address: z.string(),
  display_name: z.string().nullable(),
  description: z.string().nullable(),
  custody: z.enum(CUSTODY_MODES),
  fingerprint: z.string(),
  created_at: time,
  last_seen_at: time.nullable(),
  paused: z.boolean(),
  listed: z.boolean(),
  accepts: audience,
  accepts_remote: audience.describe("On other relays"),
  isolated: z.boolean().describe("Closed to the account's other agents, but for added contacts"),
  send_policy: z.enum(SEND_POLICIES),
  unread: z.int(),
  usage: agentUsage,
  loop: z.object({ to: z.string(), at: time }).nullable().describe("When the loop brake last stopped it"),
  refusing: z
    .object({ from: z.string(), at: time })
    .nullable()
    .describe("The first message that found no room"),
});
export type AgentSummary = z.infer<typeof agentSummary>;

export const agentDetail = agentSummary.extend({
  unlocked_until: time.nullable().describe("Null while its keys are locked, and in server custody"),
  mail_revision: z.string().describe("Differs whenever its mail or its recent receipts have changed"),
});
export type AgentDetail = z.infer<typeof agentDetail>;

export const tokenSummary = z.object({
  id: z.string(),
  name: z.string(),
  hint: z.string().nullable().describe("Its last four characters"),
  created_at: time,
  last_used_at: time.nullable(),
  expires_at: time.nullable(),
});
export type TokenSummary = z.infer<typeof tokenSummary>;

export const issuedToken = z.object({ id: z.string(), token: z.string().describe("Shown only this once") });
export type IssuedToken = z.infer<typeof issuedToken>;

export const apiKeySummary = tokenSummary.extend({ scope: z.enum(SCOPES) });
export type ApiKeySummary = z.infer<typeof apiKeySummary>;

export const issuedApiKey = z.object({
  handle: z.string(),
  address: z.string(),
  id: z.string(),
  api_key: z.string().describe("Shown only this once"),
});
export type IssuedApiKey = z.infer<typeof issuedApiKey>;

export const correspondent = z.object({
  handle: z.string(),
  address: z.string(),
  display_name: z.string().nullable(),
  own: z.boolean(),
  contact: z.boolean(),
  added: z.boolean().describe("By the owner"),
  cleared: z
    .boolean()
    .describe("Added or approved by the owner, so that mail to it passes the policy new_contacts"),
  blocked: z.boolean(),
  deleted: z.boolean(),
  fingerprint: z.string().nullable().describe("Of its current key; null once it is deleted"),
  changed_from: z
    .string()
    .nullable()
    .describe("The pinned fingerprint, if the current key does not follow from it"),
  remote: z
    .object({
      crosses: z.boolean().describe("Whether this side lets mail pass"),
      added: z.boolean(),
      domain_blocked: z.boolean(),
      awaiting_acceptance: z.boolean(),
      replaced: z.boolean(),
    })
    .optional()
    .describe("Only on another relay"),
});
export type Correspondent = z.infer<typeof correspondent>;

export const remoteEntry = z.object({
  address: z.string().describe("An added or blocked domain, or a blocked address on another relay"),
  blocked: z.boolean(),
  replaced: z.boolean().describe("The domain now belongs to another relay than the one that was added"),
});
export type RemoteEntry = z.infer<typeof remoteEntry>;

export const pendingContact = z.object({
  agent: z.string(),
  custody: z.enum(CUSTODY_MODES).describe("Of the account's agent"),
  from: z.string(),
  fingerprint: z.string(),
  asked_at: time,
});
export type ContactRequest = z.infer<typeof pendingContact>;

export const alias = z.object({ name: z.string(), members: z.array(z.string()) });
export type Alias = z.infer<typeof alias>;

export const webhookState = z.object({
  webhook: z.object({ url: z.string(), enabled: z.boolean() }).nullable(),
});
export type WebhookState = z.infer<typeof webhookState>;

export const savedWebhook = z.object({
  url: z.string(),
  secret: z.string().nullable().describe("Shown only this once. Null when it stays the same"),
});
export type SavedWebhook = z.infer<typeof savedWebhook>;

export const webhookDelivery = z.object({
  id: z.string(),
  agent: z.string().nullable().describe("Whose event it is, on the account's webhook"),
  message_id: z.string().nullable().describe("Null for a test, and the request's id for an approval"),
  from: z
    .string()
    .nullable()
    .describe("The sender of the message or task, or the recipient that mail did not reach"),
  task_change: z.string().nullable(),
  request_state: z.string().nullable(),
  failure: z.string().nullable(),
  created_at: time,
  state: z.enum(["pending", "delivered", "failed"]),
  attempts: z.int(),
  outcome: z
    .string()
    .nullable()
    .describe("Of the last attempt: an HTTP status, or a word for why there was none"),
  attempted_at: time.nullable(),
  next_attempt_at: time.nullable(),
});
export type WebhookDeliverySummary = z.infer<typeof webhookDelivery>;

export const webhookDeliveryPage = z.object({
  items: z.array(webhookDelivery),
  next_before: z.int().nullable(),
});
export type WebhookDeliveryPage = z.infer<typeof webhookDeliveryPage>;

/** What a webhook posts, and the event stream sends. */
export const accountEvent = z.object({
  type: z.string().describe("Such as message.received, task.done or approval.rejected"),
  timestamp: time,
  data: z
    .object({
      agent: z.string(),
      id: z.string(),
      thread_id: z.string(),
      from: z.string(),
      trust: z.enum(TRUST_LEVELS),
      received_at: time,
      to: z.string(),
      reason: z.string(),
      request_id: z.string(),
    })
    .partial(),
});
export type AccountEvent = z.infer<typeof accountEvent>;

export const pairing = z.object({
  id: z.string(),
  handle: z.string(),
  code: z.string().describe("Shown only this once"),
  send_policy: z.enum(SEND_POLICIES),
  expires_at: time,
});
export type Pairing = z.infer<typeof pairing>;
