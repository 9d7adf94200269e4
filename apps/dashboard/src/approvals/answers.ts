// The owner's answers to a request.

import {
  approvalChallenge,
  batchChallenge,
  bridgeActionBytes,
  bridgeExecutor,
  mailAction,
  relayExecutor,
  shownDigest,
} from "@agentmail/approvals";
import { fromBase64, toBase64 } from "@agentmail/crypto";
import { type ApprovalDetail, type BatchApproval, withoutDomain } from "@agentmail/protocol";
import { account, refresh } from "../api/index.ts";
import { signChallenge } from "../sign-in/passkeys.tsx";
import { problemWith } from "./edits.ts";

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

/** A request as it is on the screen, with any edit in its action. */
export interface Shown {
  request: ApprovalDetail;
  isEdited: boolean;
}

/** The relay gives no challenge: it is made here, of what is on the screen. */
const challengeOf = (request: ApprovalDetail) =>
  approvalChallenge({
    ...shownIn(request),
    requestId: request.request_id,
    expiresAt: Date.parse(request.expires_at ?? ""),
  });

function editIn({ request, isEdited }: Shown): string | undefined {
  const text = isEdited ? (request.action?.text ?? "") : undefined;
  const problem = text !== undefined && problemWith(text);
  if (problem) throw new Error(problem);
  return text;
}

export async function approve(shown: Shown): Promise<void> {
  const [{ request }, text] = [shown, editIn(shown)];
  const credential = await signChallenge(challengeOf(request), request.passkeys);
  await account("POST", `${pathOf(request.request_id)}/approve`, { credential, text });
  await refresh();
}

export async function approveTogether(all: Shown[]): Promise<BatchApproval> {
  const challenges = all.map(({ request }) => challengeOf(request));
  const requests = all.map((shown, at) => ({
    id: shown.request.request_id,
    challenge: toBase64(challenges[at] ?? new Uint8Array()),
    text: editIn(shown),
  }));
  const passkeys = all[0]?.request.passkeys.filter((id) =>
    all.every(({ request }) => request.passkeys.includes(id)),
  );
  if (!passkeys?.length) throw new Error("None of your passkeys can approve all of these. Leave some out.");
  const credential = await signChallenge(batchChallenge(challenges), passkeys);
  return account("POST", "/approvals/approve", { credential, requests });
}
