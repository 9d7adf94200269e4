import {
  approvalChallenge,
  batchChallenge,
  bridgeActionBytes,
  bridgeExecutor,
  shownDigest,
} from "@agentmail/approvals";
import { sameBytes, toBase64 } from "@agentmail/crypto";
import { type Approval, type Author, listPasskeys, type Requester, recordPasskeyUse } from "@agentmail/db";
import {
  type Assertion,
  type BatchApproval,
  fieldError,
  forbidden,
  MailError,
  type Upload,
} from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";
import { approvingPasskeys, findSigner, mailChallenge } from "./consent.ts";
import { loadHeld, openHeld, openHeldAction } from "./held-mail.ts";
import { sendApproved } from "./send-approved.ts";
import { type Alongside, currentApproval, step, type Verdict } from "./steps.ts";

export const tooLate = ({ state }: Approval) =>
  new MailError("VALIDATION_ERROR", `It is too late for that: the request is ${state}.`);

const unverified = ({ settings }: Relay) =>
  forbidden(
    `That is not the answer of one of this account's passkeys, with its PIN or biometric, to this very request. Open it again at ${settings.publicUrl}.`,
  );

const notEditable = () =>
  fieldError("text", "This request cannot be edited. Approve it as it is, or reject it.");

/** The challenge that the browser has made of what it showed. */
function asShown(
  relay: Relay,
  approval: Approval,
  { envelope, taskAction }: Upload,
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
  const shown = shownDigest(openHeld(relay, accountId, envelope, reviewerKey, taskAction));
  return { challenge: mailChallenge(relay, approval, envelope, { shown, expiresAt }), shown };
}

interface Choice {
  id: string;
  /** The owner's edit. */
  text?: string;
}

async function pendingRequest(relay: Relay, accountId: string, { id, text }: Choice) {
  const approval = await currentApproval(relay, { accountId }, id);
  const { reviewerKey, dueAt: expiresAt } = approval;
  const held = approval.state === "pending" && (await loadHeld(relay, approval));
  if (!held || !reviewerKey || !expiresAt) throw tooLate(approval);
  const { challenge, shown } = asShown(relay, approval, held, { reviewerKey, expiresAt, text });
  return { approval, challenge, consent: { shown: toBase64(shown), expiresAt, text } };
}

async function recordApproval(relay: Relay, by: Author, approval: Approval, ...rest: [Verdict, Alongside?]) {
  const approved = await step(relay, by, approval, "approved", ...rest);
  if (!approved) throw tooLate(await currentApproval(relay, { accountId: approval.accountId }, approval.id));
  // The approval stands whatever happens now, and its page tells the rest.
  await sendApproved(relay, by, approved).catch(
    (error) => error instanceof MailError || relay.log.fault("approval.unsent", error),
  );
}

export async function approve(
  relay: Relay,
  by: Author,
  accountId: string,
  id: string,
  { credential: assertion, text }: { credential: Assertion; text?: string },
) {
  const { approval, challenge, consent } = await pendingRequest(relay, accountId, { id, text });
  const signer = await findSigner(relay, challenge, assertion, await approvingPasskeys(relay, approval));
  if (!signer) throw unverified(relay);
  await recordApproval(relay, by, approval, { consent: { ...consent, assertion } }, async (tx) => {
    if (!(await recordPasskeyUse(tx, signer.passkey.id, signer.counter, by.now))) throw unverified(relay);
  });
}

/** Each by itself, in order: one that has ended meanwhile holds up no other. */
export async function approveBatch(
  relay: Relay,
  by: Author,
  accountId: string,
  {
    credential: assertion,
    requests,
  }: { credential: Assertion; requests: (Choice & { challenge: Uint8Array })[] },
): Promise<BatchApproval> {
  const { db } = relay;
  const challenges = requests.map(({ challenge }) => challenge);
  const signer = await findSigner(
    relay,
    batchChallenge(challenges),
    assertion,
    await listPasskeys(db, accountId),
  );
  if (!signer || !(await recordPasskeyUse(db, signer.passkey.id, signer.counter, by.now)))
    throw unverified(relay);

  const batch = challenges.map((challenge) => toBase64(challenge));
  const refused = [];
  for (const signed of requests) {
    try {
      const { approval, challenge, consent } = await pendingRequest(relay, accountId, signed);
      const isTrusted = (await approvingPasskeys(relay, approval)).some(({ id }) => id === signer.passkey.id);
      if (!isTrusted || !sameBytes(challenge, signed.challenge)) throw unverified(relay);
      await recordApproval(relay, by, approval, { consent: { ...consent, assertion, batch } });
    } catch (error) {
      if (!(error instanceof MailError)) throw error;
      refused.push({ request_id: signed.id, reason: error.forPerson });
    }
  }
  return { refused };
}

/** Also takes back an approval that has not been used. */
export async function reject(relay: Relay, by: Author, who: Requester, id: string, note?: string) {
  // At most twice, when an approval comes in between.
  for (;;) {
    const approval = await currentApproval(relay, who, id);
    if (approval.state !== "pending" && approval.state !== "approved") throw tooLate(approval);
    if (await step(relay, by, approval, "rejected", { note })) return;
  }
}
