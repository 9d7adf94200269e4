// The relay's word that something is approved counts for nothing: the passkey's is checked here.
import { approvalChallenge, bridgeActionBytes, bridgeExecutor, signedFor } from "@agentmail/approvals";
import {
  type Assertion,
  advising,
  type BridgeAction,
  type BridgeActionName,
  forbidden,
  type MailError,
} from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import { checkIn, checkInOnTime, healthOf } from "../core/relay/check-in.ts";
import { isSignedByOwner } from "../core/relay/passkeys.ts";
import { LATEST_USE_MS, LONGEST_WAIT_MS } from "./hold.ts";

interface Asked {
  id: string;
  agent: string;
  tool: BridgeActionName;
  action: BridgeAction;
  expiresAt: number;
  isApprovedHere?: boolean;
}

const notSigned = () =>
  forbidden(
    advising(
      "The relay calls this approved, but no passkey that the bridge trusts has signed it, so nothing was done.",
      {
        agent: "Tell your user (write to human): the relay may have been tampered with.",
        person: "The relay may have been tampered with.",
      },
    ),
  );

const isOutOfTime = ({ clock }: Bridge, expiresAt: number) =>
  clock() > expiresAt + LATEST_USE_MS || expiresAt > clock() + LONGEST_WAIT_MS;

/** A claim cannot be taken back, so an approval that only the bridge's wrong clock calls too old is left unclaimed. */
export async function claimApproval(bridge: Bridge, asked: Omit<Asked, "action">) {
  if (isOutOfTime(bridge, asked.expiresAt)) await checkInOnTime(bridge);
  return bridge.relay("claim", { agent: asked.agent, id: asked.id });
}

export async function objectionTo(
  bridge: Bridge,
  { id: requestId, agent, tool, action, expiresAt, isApprovedHere }: Asked,
  { assertion, text, batch }: { assertion: Assertion | null; text?: string; batch?: Uint8Array[] },
): Promise<MailError | undefined> {
  const { db, pairing } = bridge;
  if (isOutOfTime(bridge, expiresAt)) return forbidden("The approval is too old, so nothing was done.");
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
  const signed = signedFor(approvalChallenge(consent), batch);
  return signed && (await isSignedByOwner(db, pairing, signed, assertion)) ? undefined : notSigned();
}
