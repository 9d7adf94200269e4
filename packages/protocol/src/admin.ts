// The shapes of the operator's routes, which the relay serves and the command calls.

import * as z from "zod";
import { SEND_POLICIES } from "./approvals.ts";
import { CUSTODY_MODES } from "./post-office-fields.ts";
import { line } from "./tools/fields.ts";

export const newAgentRequest = z.strictObject({
  handle: z.string(),
  account: line(100).optional(),
  display_name: line(100).optional(),
  description: line(500).optional(),
  send_policy: z.enum(SEND_POLICIES).optional(),
});

export const newAgentResponse = z.object({
  address: z.string(),
  api_key: z.string(),
  fingerprint: z.string(),
});
export type NewAgentResponse = z.infer<typeof newAgentResponse>;

export const deletedAgentResponse = z.object({ address: z.string(), deleted: z.literal(true) });
export type DeletedAgentResponse = z.infer<typeof deletedAgentResponse>;

export const agentListResponse = z.object({
  agents: z.array(
    z.object({
      handle: z.string(),
      address: z.string(),
      account: z.string(),
      custody: z.enum(CUSTODY_MODES),
      fingerprint: z.string(),
      unread: z.int(),
      used_bytes: z.int(),
      created_at: z.string(),
    }),
  ),
  /** Pass it as `?after=` for the next page. */
  next_after: z.string().nullable(),
});
export type AgentListResponse = z.infer<typeof agentListResponse>;

export const recoveryRequest = z.strictObject({ account: line(100).optional() });

/** An unknown `account` is refused, unless `create` asks for it to be made. */
export const loginLinkRequest = recoveryRequest.extend({ create: z.boolean().optional() });

export const loginLinkResponse = z.object({ url: z.string(), expires_at: z.string() });
export type LoginLinkResponse = z.infer<typeof loginLinkResponse>;

/** `url` signs in to add a passkey, and is null until `ready_at`. */
export const recoveryResponse = z.object({ ready_at: z.string(), url: z.string().nullable() });
export type RecoveryResponse = z.infer<typeof recoveryResponse>;

export const purgeRequest = z.strictObject({ seconds: z.int().min(1).max(3_600).optional() });

export const purgeResponse = z.object({
  expired_copies: z.int(),
  erased_messages: z.int(),
  /** Why mail that is past its time was kept. */
  warning: z.string().optional(),
  /** Its `seconds` were up before it had finished. */
  has_more: z.literal(true).optional(),
});
export type PurgeResponse = z.infer<typeof purgeResponse>;

export const rotationRequest = z.strictObject({
  after: z
    .string()
    .regex(/^[a-z0-9-]*$/, "is not a handle")
    .default(""),
});

/** `remaining` counts the keyrings that are not under ENCRYPTION_KEY. */
export const rotationStateResponse = z.object({ pending: z.boolean(), remaining: z.int() });
export type RotationState = z.infer<typeof rotationStateResponse>;

/** Pass `next_after` as `after` until it is null. */
export const rotationStepResponse = z.object({ rewrapped: z.int(), next_after: z.string().nullable() });
export type RotationStep = z.infer<typeof rotationStepResponse>;

export const doctorResponse = z.object({
  findings: z.array(
    z.object({ check: z.string(), status: z.enum(["ok", "warning", "failed"]), message: z.string() }),
  ),
});
export type Finding = z.infer<typeof doctorResponse>["findings"][number];
