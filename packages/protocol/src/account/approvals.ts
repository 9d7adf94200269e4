// The routes under /v1/account with which an owner decides, and hears that there is something to decide.
import type { ApprovalSummary } from "../approvals.ts";
import type { BridgeAction } from "../bridge/action.ts";
import { body } from "../tools/fields.ts";
import type { RuleNotice } from "./notices.ts";
import { assertionRequest } from "./sign-in.ts";

/** A held message, whole. The browser computes the passkey's challenge from this and nothing else. */
export interface HeldMail {
  /** These three are handles. */
  from: string;
  to: string[];
  cc: string[];
  subject: string;
  body: string;
  /** Null where it starts a thread. */
  thread_id: string | null;
  in_reply_to: string | null;
  expects_reply: boolean;
  attachments: { name: string; content_type: string; base64: string }[];
  /** Of the envelope that will be delivered, in base64. */
  sealed_digest: string;
}

export interface ApprovalDetail extends ApprovalSummary {
  /** Only while it is pending. */
  mail: HeldMail | null;
  /** In its place, where a bridge would act. */
  action: BridgeAction | null;
  /** The recipients that an approval would let the agent write to freely from then on. */
  becoming_contacts: string[];
  /** The ids of the passkeys that can approve it. */
  passkeys: string[];
  note: string | null;
  /** Why it failed. */
  failure: string | null;
  /** Of an expired draft. Null where it cannot be renewed, and has not been. */
  renewal: "possible" | "asked" | null;
  /** The request in which the bridge has put the renewed draft. */
  renewed_as: string | null;
}

/** `text` takes the place of an editable action's own. */
export const editedApprovalRequest = assertionRequest.extend({ text: body });

export interface ApprovalList {
  /** Oldest first. */
  pending: ApprovalSummary[];
  /** Newest first. */
  recent: ApprovalSummary[];
}

export interface Attention {
  pending: number;
  /** From when the operator may give the account a new passkey, if that was asked for. */
  recovery_at: string | null;
  /** Bridges that have gone silent, and mail accounts whose sign-in has lapsed. */
  silent_bridges: number;
  lapsed_sign_ins: number;
  unseen_notices: number;
  /** Of those. */
  newest_notice: RuleNotice | null;
}
