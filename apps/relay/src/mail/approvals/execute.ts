// Delivers an approved message, and tells its agent what has become of a request.
import { signedFor } from "@agentmail/approvals";
import { decodeHeader, fromBase64 } from "@agentmail/crypto";
import { type Approval, listPasskeys, markHeard } from "@agentmail/db";
import { acknowledgementOf } from "@agentmail/mailbox";
import {
  type Acknowledgement,
  advising,
  forbidden,
  isGatedBridgeTool,
  MailError,
  type NotExecuted,
  type ReplyOf,
  readHeader,
  requestIsFor,
  type Upload,
} from "@agentmail/protocol";
import type { Caller } from "../../identity/authenticate.ts";
import { author, type Relay } from "../../platform/relay.ts";
import { batchOf, findSigner, mailChallenge } from "./consent.ts";
import { loadHeld } from "./held-mail.ts";
import { approvalUrl } from "./present.ts";
import { currentApproval, isOwnersDecision, step, verdictOf } from "./steps.ts";

/** A delivery that does not stop at the gate. */
type Deliver = (upload: Upload) => Promise<Acknowledgement | null>;

const unsent = (cause: string) =>
  advising(`${cause} Nothing was sent.`, {
    agent: "Call again without request_id for a new approval.",
    person: "The agent has to ask again.",
  });

const DELIVERY_ATTEMPTS = 4;

/** A busy mailbox has stored nothing, and should not cost the owner another approval. */
async function deliverWithRetries(deliver: Deliver, held: Upload) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await deliver(held);
    } catch (error) {
      const isBusy = error instanceof MailError && error.code === "UNAVAILABLE";
      if (!isBusy || attempt === DELIVERY_ATTEMPTS) throw error;
    }
  }
}

/** The database's word that it is approved is not enough. */
async function deliverIfConsented(relay: Relay, approved: Approval, deliver: Deliver): Promise<void> {
  const { consent } = verdictOf(relay, approved);
  const [held, passkeys] = await Promise.all([
    loadHeld(relay, approved),
    listPasskeys(relay.db, approved.accountId),
  ]);
  // Their counters have moved past this assertion by now.
  const uncounted = passkeys.map((passkey) => ({ ...passkey, counter: 0 }));
  const given = consent && { ...consent, shown: fromBase64(consent.shown) };
  const challenge =
    held && given && signedFor(mailChallenge(relay, approved, held.envelope, given), batchOf(given));
  if (!challenge || !(await findSigner(relay, challenge, given.assertion, uncounted)))
    throw forbidden(unsent("The approval no longer verifies; its passkey may have been removed."));
  const stored = await deliverWithRetries(deliver, held);
  if (!stored)
    throw new MailError("KEY_CHANGED", unsent("A key pair was replaced while the message waited."));
  if (stored.id === decodeHeader(approved.header).id) return;
  throw new MailError("IDEMPOTENCY_CONFLICT", {
    agent: `Its idempotency_key has meanwhile sent the message ${stored.id}. Nothing more was sent.`,
    person: "The agent has meanwhile sent this message another way. Nothing more was sent.",
  });
}

export async function execute(relay: Relay, actor: string, approved: Approval, deliver: Deliver) {
  // Spent before anything is done, and by one caller only.
  const executing = await step(relay, author(relay, actor), approved, "executing");
  if (!executing) return;
  try {
    await deliverIfConsented(relay, approved, deliver);
  } catch (error) {
    // After any other fault the message may be stored, which is looked into when its time is up.
    if (!(error instanceof MailError)) throw error;
    await step(relay, author(relay, actor), executing, "failed", {
      failure: { ...error.toJSON(), forPerson: error.forPerson },
    });
    return;
  }
  await step(relay, author(relay, actor), executing, "executed").catch((error) => {
    // A busy mailbox's refusal would say that nothing was stored. The record follows when its time is up.
    if (!(error instanceof MailError)) throw error;
  });
}

/** A request that is over, but whose result is not at hand, is unknown. */
export function notExecuted(relay: Relay, approval: Approval): NotExecuted {
  const { state, dueAt } = approval;
  switch (state) {
    case "pending":
      return { state, url: approvalUrl(relay, approval), expiresAt: dueAt ?? 0 };
    case "rejected": {
      const { note = null, isWithdrawn } = verdictOf(relay, approval);
      return { state, note, by: isWithdrawn ? "bridge" : isOwnersDecision(approval) ? "owner" : "api_key" };
    }
    case "approved":
      return { state: "executing" };
    case "executed":
    case "failed":
      return { state: "unknown" };
    default:
      return { state };
  }
}

function outcomeOf(relay: Relay, approval: Approval): ReplyOf<"redeem"> {
  const { state, header } = approval;
  if (state === "executed")
    return { state, acknowledgement: acknowledgementOf(readHeader(header, relay.id), false) };
  const { failure } = verdictOf(relay, approval);
  if (failure) throw new MailError(failure.code, `${failure.message} This request is used up.`);
  return notExecuted(relay, approval);
}

export async function redeemApproval(
  relay: Relay,
  caller: Caller,
  { id, onlyNote }: { id: string; onlyNote?: boolean },
  deliver: Deliver,
): Promise<ReplyOf<"redeem">> {
  const { handle } = caller;
  let approval = await currentApproval(relay, { handle }, id);
  const { tool, bridge } = approval;
  if (onlyNote && tool !== "update_task") throw requestIsFor(tool);
  // Its relay died before it was sent, or is about to send it.
  if (approval.state === "approved" && !bridge) {
    await execute(relay, caller.actor, approval, deliver);
    approval = await currentApproval(relay, { handle }, id);
  }
  if (approval.unheard && !caller.isOwnerActing) await markHeard(relay.db, approval);
  if (!isGatedBridgeTool(tool)) return outcomeOf(relay, approval);
  // Its bridge may be gone.
  const isWithdrawn = verdictOf(relay, approval).isWithdrawn;
  return isWithdrawn ? notExecuted(relay, approval) : { state: "bridged", tool };
}
