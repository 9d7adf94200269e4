// The owner's answers to a request.
import {
  approvalChallenge,
  bridgeActionBytes,
  bridgeExecutor,
  mailAction,
  relayExecutor,
  shownDigest,
} from "@agentmail/approvals";
import { fromBase64 } from "@agentmail/crypto";
import { type ApprovalDetail, withoutDomain } from "@agentmail/protocol";
import { refresh } from "../api/queries.ts";
import { account } from "../api/request.ts";
import { signChallenge } from "../sign-in/passkeys.tsx";

export const pathOf = (id: string) => `/approvals/${encodeURIComponent(id)}`;
export const reject = (id: string, note?: string) => account("POST", `${pathOf(id)}/reject`, { note });

/** What the screen shows, and who would act on it. */
function shownIn({ mail, action, agent, bridge, tool }: ApprovalDetail) {
  if (mail) {
    const bytes = mailAction(shownDigest(mail), fromBase64(mail.sealed_digest));
    return { executor: relayExecutor(location.origin), agent: mail.from, action: bytes };
  }
  if (!action || !bridge) throw new Error("This request is no longer waiting.");
  return {
    executor: bridgeExecutor(bridge),
    agent: withoutDomain(agent),
    action: bridgeActionBytes(tool, action),
  };
}

/** The relay gives no challenge: it is made here, of what is on the screen. */
export async function approve(request: ApprovalDetail, isEdited: boolean): Promise<void> {
  const { request_id, expires_at, passkeys } = request;
  const challenge = approvalChallenge({
    ...shownIn(request),
    requestId: request_id,
    expiresAt: Date.parse(expires_at ?? ""),
  });
  const credential = await signChallenge(challenge, passkeys);
  await account("POST", `${pathOf(request_id)}/approve`, {
    credential,
    text: isEdited ? request.action?.text : undefined,
  });
  await refresh();
}
