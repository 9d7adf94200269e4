// Mail that waits for its owner, as agents and their commands see it.
import * as z from "zod";
import type { BridgeDeed } from "./bridge/names.ts";
import { LIMITS } from "./limits.ts";
import { text } from "./tools/fields.ts";

/** Which of an agent's messages need approval: none, those to anyone whom its owner has not cleared, or all. */
export const SEND_POLICIES = ["free", "new_contacts", "always"] as const;
export type SendPolicy = (typeof SEND_POLICIES)[number];

export const GATED_TOOLS = ["send_message", "reply"] as const;
export type GatedTool = (typeof GATED_TOOLS)[number];

export const isGatedTool = (name: string): name is GatedTool => GATED_TOOLS.some((tool) => tool === name);

export const APPROVAL_STATES = [
  "pending",
  "approved",
  "rejected",
  "expired",
  "executing",
  "executed",
  "failed",
  "unknown",
] as const;
export type ApprovalState = (typeof APPROVAL_STATES)[number];

/** What has become of a request, until its agent takes it up. */
export interface Decision {
  id: string;
  state: ApprovalState;
  /** Its number among the mailbox's deliveries, so that one cursor serves both. */
  seq: number;
}

export const rejectionRequest = z.strictObject({ note: text(LIMITS.noteCharacters).optional() });

/** It holds nothing that was sealed. */
export interface ApprovalSummary {
  request_id: string;
  /** The bridge's address, where it asks in its own name. */
  agent: string;
  tool: GatedTool | BridgeDeed;
  /** The handle of the bridge that would act. */
  bridge: string | null;
  /** With those in copy. Of a bridge's request they are sealed, and this is empty. */
  recipients: string[];
  status: ApprovalState;
  /** Only where a bridge has sent it, and the provider refused this many of its recipients. */
  refused_recipients?: number;
  created_at: string;
  /** When it lapses, while it is pending or approved. */
  expires_at: string | null;
  approval_url: string;
}
