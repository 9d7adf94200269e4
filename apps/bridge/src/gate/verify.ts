// The relay's word that something is approved counts for nothing: the passkey's is checked here.
import { approvalChallenge, bridgeActionBytes, bridgeExecutor } from "@agentmail/approvals";
import { type Assertion, type BridgeAction, type BridgeDeed, MailError } from "@agentmail/protocol";
import type { Bridge } from "../bridge.ts";
import { checkIn, checkInOnTime, healthOf } from "../relay/check-in.ts";
import { isSignedByOwner } from "../relay/passkeys.ts";
import { latestUse, longestWait } from "./hold.ts";

interface Asked {
  id: string;
  agent: string;
  tool: BridgeDeed;
  action: BridgeAction;
  expiresAt: number;
  isApprovedHere?: boolean;
}

const notSigned = () =>
  new MailError(
    "FORBIDDEN",
    "The relay calls this approved, but no passkey that the bridge trusts has signed it, so nothing was done. Tell your user: the relay may have been tampered with.",
  );

const isOutOfTime = ({ clock }: Bridge, { tool, expiresAt }: Pick<Asked, "tool" | "expiresAt">) =>
  clock() > expiresAt + latestUse(tool) || expiresAt > clock() + longestWait(tool);

/** A claim cannot be taken back, so an approval that only the bridge's wrong clock calls too old is left unclaimed. */
export async function claimApproval(bridge: Bridge, asked: Omit<Asked, "action">) {
  if (isOutOfTime(bridge, asked)) await checkInOnTime(bridge);
  return bridge.relay("claim", { agent: asked.agent, id: asked.id });
}

export async function objectionTo(
  bridge: Bridge,
  { id: requestId, agent, tool, action, expiresAt, isApprovedHere }: Asked,
  { assertion, text }: { assertion: Assertion | null; text?: string },
): Promise<MailError | undefined> {
  const { db, pairing } = bridge;
  if (isOutOfTime(bridge, { tool, expiresAt }))
    return new MailError("FORBIDDEN", "The approval is too old, so nothing was done.");
  if (!assertion) return isApprovedHere && text === undefined ? undefined : notSigned();
  if (text !== undefined && !action.editable) return notSigned();
  // So that a passkey that was just removed or vouched for counts as such.
  await checkIn(bridge, healthOf(bridge));
  const consent = {
    executor: bridgeExecutor(pairing.handle),
    agent,
    requestId,
    expiresAt,
    action: bridgeActionBytes(tool, { ...action, text: text ?? action.text }),
  };
  return (await isSignedByOwner(db, pairing, approvalChallenge(consent), assertion))
    ? undefined
    : notSigned();
}
