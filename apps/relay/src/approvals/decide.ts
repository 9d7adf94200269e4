import { approvalChallenge, bridgeActionBytes, bridgeExecutor, shownDigest } from "@agentmail/approvals";
import { type Envelope, toBase64 } from "@agentmail/crypto";
import { type Approval, type Author, type Requester, recordPasskeyUse } from "@agentmail/db";
import { type Assertion, fieldError, MailError } from "@agentmail/protocol";
import type { Relay } from "../relay.ts";
import { approvingPasskeys, findSigner, mailChallenge } from "./consent.ts";
import { loadHeld, openHeld, openHeldAction } from "./held-mail.ts";
import { currentApproval, step } from "./steps.ts";

export const tooLate = ({ state }: Approval) =>
  new MailError("VALIDATION_ERROR", `It is too late for that: the request is ${state}.`);

const unverified = ({ settings }: Relay) =>
  new MailError(
    "FORBIDDEN",
    `That is not the answer of one of this account's passkeys, with its PIN or biometric, to this very request. Open it again at ${settings.publicUrl}.`,
  );

const notEditable = () =>
  fieldError("text", "This request cannot be edited. Approve it as it is, or reject it.");

/** The challenge that the browser has made of what it showed. */
function asShown(
  relay: Relay,
  approval: Approval,
  envelope: Envelope,
  { reviewerKey, expiresAt, text }: { reviewerKey: Uint8Array; expiresAt: number; text?: string },
) {
  const { id: requestId, handle: agent, accountId, bridge, tool } = approval;
  if (bridge) {
    const held = openHeldAction(relay, accountId, envelope, reviewerKey);
    if (text !== undefined && !held.editable) throw notEditable();
    const action = bridgeActionBytes(tool, { ...held, text: text ?? held.text });
    const consent = { executor: bridgeExecutor(bridge), agent, requestId, expiresAt, action };
    // The bridge keeps what was shown, and checks the assertion against that.
    return { challenge: approvalChallenge(consent), shown: new Uint8Array() };
  }
  if (text !== undefined) throw notEditable();
  const shown = shownDigest(openHeld(relay, accountId, envelope, reviewerKey));
  return { challenge: mailChallenge(relay, approval, envelope, { shown, expiresAt }), shown };
}

export async function approve(
  relay: Relay,
  by: Author,
  accountId: string,
  id: string,
  { credential: assertion, text }: { credential: Assertion; text?: string },
) {
  const approval = await currentApproval(relay, { accountId }, id);
  const { reviewerKey, dueAt: expiresAt } = approval;
  const held = approval.state === "pending" && (await loadHeld(relay, approval));
  if (!held || !reviewerKey || !expiresAt) throw tooLate(approval);

  const { challenge, shown } = asShown(relay, approval, held.envelope, { reviewerKey, expiresAt, text });
  const signer = await findSigner(relay, challenge, assertion, await approvingPasskeys(relay, approval));
  if (!signer) throw unverified(relay);

  const verdict = { consent: { assertion, shown: toBase64(shown), expiresAt, text } };
  const approved = await step(relay, by, approval, "approved", verdict, async (tx) => {
    if (!(await recordPasskeyUse(tx, signer.passkey.id, signer.counter, by.now))) throw unverified(relay);
  });
  if (!approved) throw tooLate(await currentApproval(relay, { accountId }, id));
}

/** Also takes back an approval that has not been used. */
export async function reject(
  relay: Relay,
  by: Author,
  who: Requester,
  id: string,
  note?: string,
): Promise<void> {
  // At most twice, when an approval comes in between.
  for (;;) {
    const approval = await currentApproval(relay, who, id);
    if (approval.state !== "pending" && approval.state !== "approved") throw tooLate(approval);
    if (await step(relay, by, approval, "rejected", { note })) return;
  }
}
