// Mail that waits for its owner, as agents and their commands see it.
import * as z from "zod";
import { LIMITS } from "./limits.ts";
import { text } from "./tools/fields.ts";

/** Which of an agent's messages need approval: none, those to anyone whom its owner has not cleared, or all. */
export const SEND_POLICIES = ["free", "new_contacts", "always"] as const;
export type SendPolicy = (typeof SEND_POLICIES)[number];

export const GATED_TOOLS = ["send_message", "reply", "update_task"] as const;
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

/** How an approved request can end. */
export const APPROVAL_OUTCOMES = ["executed", "failed", "unknown"] as const;

/** How a request has ended, until its agent hears of it. */
export interface Decision {
  id: string;
  state: ApprovalState;
  /** Its number among the mailbox's deliveries, so that one cursor serves both. */
  seq: number;
}

export const rejectionRequest = z.strictObject({ note: text(LIMITS.noteCharacters).optional() });
