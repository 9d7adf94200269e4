// Gives the relay what the owner has to see of an action. The action itself stays here.
import { label, sealForReview, toUtf8 } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { sealJson } from "@agentmail/mailbox";
import {
  type BridgeAction,
  type BridgeActionName,
  DAY,
  HOUR,
  LIMITS,
  MailError,
  MINUTE,
} from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import { senderOf } from "../core/relay/link.ts";

export type Linked = Pick<Bridge, "db" | "keyring" | "pairing" | "relay" | "clock">;

const TOLERANCE_MS = LIMITS.clockToleranceMinutes * MINUTE;

/** The relay keeps the exact times, and these are the most that it could stretch them. */
export const LONGEST_WAIT_MS = LIMITS.longestApprovalDays * DAY + TOLERANCE_MS;
/** From the end of the time for deciding. */
export const LATEST_USE_MS = LIMITS.approvedHours * HOUR + TOLERANCE_MS;

export const notThisRequest = () =>
  new MailError(
    "UNAVAILABLE",
    "The relay gave a request that is not this one, or its clock is wrong. Nothing was done.",
  );

export interface Holding {
  /** Absent for one of the bridge's own. */
  agent?: { handle: string; keyId: Uint8Array };
  tool: BridgeActionName;
  action: BridgeAction;
  /** While a request is open, the same content gives that one again. */
  content: string;
  /** From the relay's answer to a check-in. */
  reviewKey: Uint8Array;
  renews?: string;
}

export async function holdAtRelay(
  bridge: Linked,
  { agent, tool, action, content, reviewKey, renews }: Holding,
) {
  const { keyring, pairing, clock } = bridge;
  const from = await senderOf(bridge);
  const { handle, keyId } = agent ?? { handle: pairing.handle, keyId: keyring.current.keyId };
  // Addressed to the agent, which says whose request it is, but sealed to the bridge's own key: it is not masked.
  const to = { handle, role: "to", keyId, encPub: keyring.current.encPub } as const;
  const { envelope, contentKey } = sealJson(
    nodePrimitives,
    { kind: "action", from, to, sentAt: clock() },
    action,
  );
  return bridge.relay("hold", {
    envelope,
    tool,
    renews,
    digest: nodePrimitives.hmacSha256(keyring.digestSecret, label("action-digest"), toUtf8(content)),
    reviewerKey: sealForReview(nodePrimitives, envelope, contentKey, reviewKey),
  });
}

/** Of our own making: the relay must not choose where the owner is sent. */
export const approvalUrl = ({ pairing }: Pick<Bridge, "pairing">, id: string) =>
  `${pairing.origin}/approvals/${id}`;
