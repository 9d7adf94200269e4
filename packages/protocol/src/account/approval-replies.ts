// The answers of the routes for approvals, bridges and notices. The dashboard takes only their types.
import * as z from "zod";
import { APPROVAL_STATES, GATED_TOOLS } from "../approvals.ts";
import { bridgeAction } from "../bridge/action.ts";
import { GATED_BRIDGE_TOOLS, OWN_REQUESTS, RULE_NEWS, TOOLSETS } from "../bridge/names.ts";
import { outside } from "../bridge/results.ts";
import { TASK_ACTIONS } from "../tasks.ts";

/** It holds nothing that was sealed. */
export const approvalSummary = z.object({
  request_id: z.string(),
  /** The bridge's address, where it asks in its own name. */
  agent: z.string(),
  tool: z.enum([...GATED_TOOLS, ...GATED_BRIDGE_TOOLS, ...OWN_REQUESTS]),
  /** The handle of the bridge that would act. */
  bridge: z.string().nullable(),
  /** With those in copy. Of a bridge's request they are sealed, and this is empty. */
  recipients: z.array(z.string()),
  status: z.enum(APPROVAL_STATES),
  /** Only where a bridge has sent it, and the provider refused this many of its recipients. */
  refused_recipients: z.number().optional(),
  created_at: z.string(),
  /** It ended as `rejected`, but nobody said no: its bridge was revoked, or the mail was answered another way. */
  withdrawn: z.literal(true).optional(),
  /** When it lapses, while it is pending or approved. */
  expires_at: z.string().nullable(),
  approval_url: z.string(),
});
export type ApprovalSummary = z.infer<typeof approvalSummary>;

/** A message that a held one forwards. Its parties are handles. */
export const heldOriginal = z.object({
  id: z.string(),
  from: z.string(),
  to: z.array(z.string()),
  cc: z.array(z.string()),
  sent_at: z.string(),
  subject: z.string(),
  body: z.string(),
  attachments: z.array(z.object({ name: z.string(), content_type: z.string(), size: z.number() })),
  outside: outside.nullable(),
  /** The relay's finding, which the passkey does not sign. */
  signature_valid: z.boolean().optional(),
});
export type HeldOriginal = z.infer<typeof heldOriginal>;

/** A held message, whole. The browser computes the passkey's challenge from this and nothing else. */
export const heldMail = z.object({
  /** These three are handles. */
  from: z.string(),
  to: z.array(z.string()),
  cc: z.array(z.string()),
  subject: z.string(),
  body: z.string(),
  /** Null where it starts a thread. */
  thread_id: z.string().nullable(),
  in_reply_to: z.string().nullable(),
  expects_reply: z.boolean(),
  /** `offer` where the message is a task, or the action that it takes on the task that it answers. */
  task: z.union([z.literal("offer"), z.enum(TASK_ACTIONS)]).optional(),
  attachments: z.array(z.object({ name: z.string(), content_type: z.string(), base64: z.string() })),
  /** Large ones, at /approvals/ID/files/FILE_ID. The relay has held each to its `sha256`, which is in hex. */
  files: z.array(
    z.object({
      id: z.string(),
      name: z.string(),
      content_type: z.string(),
      size: z.number(),
      sha256: z.string(),
    }),
  ),
  forwarded: z.array(heldOriginal),
  /** Of the envelope that will be delivered, in base64. */
  sealed_digest: z.string(),
});
export type HeldMail = z.infer<typeof heldMail>;

/** Enough to tell requests apart in a list. It is stored encrypted, and only the owner is shown it. */
export const requestOutline = z.object({
  to: z.array(z.string()),
  subject: z.string().nullable(),
  rule: z.string().nullable(),
});
export type RequestOutline = z.infer<typeof requestOutline>;

export const ownersSummary = approvalSummary.extend({
  outline: requestOutline.nullable(),
  /** False where a note would bring no new draft. */
  takes_note: z.boolean(),
});
export type OwnersSummary = z.infer<typeof ownersSummary>;

export const approvalDetail = ownersSummary.extend({
  /** Only while it is pending. */
  mail: heldMail.nullable(),
  /** In its place, where a bridge would act. */
  action: bridgeAction.nullable(),
  /** The recipients that an approval would let the agent write to freely from then on. */
  becoming_contacts: z.array(z.string()),
  /** The ids of the passkeys that can approve it. */
  passkeys: z.array(z.string()),
  note: z.string().nullable(),
  /** Why it failed, is delayed, or reached only some of its recipients. */
  failure: z.string().nullable(),
  /** Of outside mail that expired or failed. Null where it cannot be renewed, and has not been. */
  renewal: z.enum(["possible", "asked"]).nullable(),
  /** The request in which the bridge has put the renewed draft. */
  renewed_as: z.string().nullable(),
});
export type ApprovalDetail = z.infer<typeof approvalDetail>;

/** The others were approved. */
export const batchApproval = z.object({
  refused: z.array(z.object({ request_id: z.string(), reason: z.string() })),
});
export type BatchApproval = z.infer<typeof batchApproval>;

export const ruleNotice = z.object({
  id: z.string(),
  /** Its handle. */
  bridge: z.string(),
  rule: z.string(),
  news: z.enum(RULE_NEWS),
  created_at: z.string(),
  seen: z.boolean(),
});
export type RuleNotice = z.infer<typeof ruleNotice>;

export const noticeList = z.object({
  /** Newest first. */
  notices: z.array(ruleNotice),
});
export type NoticeList = z.infer<typeof noticeList>;

export const inboxAttention = z.object({
  /** Messages that are unread, or wait for an answer. */
  inbox_waiting: z.number(),
  /** Those that wait for an answer: questions, and tasks for the person. */
  inbox_questions: z.number(),
  /** It is `refusing` from the first message that found no room, until some is made. */
  inbox_room: z.enum(["enough", "low", "refusing"]),
});
export type InboxAttention = z.infer<typeof inboxAttention>;

export const attention = inboxAttention.extend({
  pending: z.number(),
  /** Approved, and within the past hour found failed or in doubt. */
  failed_requests: z.number(),
  /** From when the operator may give the account a new passkey, if that was asked for. */
  recovery_at: z.string().nullable(),
  /** Bridges that have gone silent, and mail accounts whose sign-in has lapsed. */
  silent_bridges: z.number(),
  lapsed_sign_ins: z.number(),
  unseen_notices: z.number(),
  /** Of agents on other relays. */
  contact_requests: z.number(),
  /** Of those. */
  newest_notice: ruleNotice.nullable(),
});
export type Attention = z.infer<typeof attention>;

export const bridgeSummary = z.object({
  handle: z.string(),
  name: z.string(),
  fingerprint: z.string(),
  created_at: z.string(),
  last_contact_at: z.string(),
  silent: z.boolean(),
  /** False once it has said that it stops, or has missed two check-ins. */
  running: z.boolean(),
  /** Those that revoking it would withdraw. */
  open_requests: z.number(),
  /** Counts: the relay never learns a mail account's address. */
  mail_accounts: z.number(),
  lapsed_sign_ins: z.number(),
  /** Mail accounts with any other problem. */
  troubled: z.number(),
  agents: z.array(z.object({ handle: z.string(), toolsets: z.array(z.enum(TOOLSETS)).readonly() })),
  /** The ids of the passkeys that it trusts, as it last said. */
  passkeys: z.array(z.string()),
  /** The `at` of the last vouching, or 0. The bridge follows only a later one. */
  last_vouched: z.number(),
});
export type BridgeSummary = z.infer<typeof bridgeSummary>;

export const bridgeList = z.object({
  bridges: z.array(bridgeSummary),
  /** The account's, each with its COSE key in base64. */
  passkeys: z.array(z.object({ id: z.string(), name: z.string(), public_key: z.string() })),
});
export type BridgeList = z.infer<typeof bridgeList>;
