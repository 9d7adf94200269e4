// Moves replies on once they are drafted. Each step follows from what is stored, so a restart loses none.
import type { Bridge } from "../bridge.ts";
import { askedReplies, dueReplies, type Reply, updateReply } from "../store/replies.ts";
import { findRequest, type HeldRequest, ruleOf } from "../store/requests.ts";
import { dispatch } from "./dispatch.ts";
import { endReply } from "./endings.ts";

/** A note takes no passkey, so it must not run the drafter without end. */
const MOST_REVISIONS = 5;

function afterRejection(bridge: Bridge, reply: Reply, note: string | null): void {
  const { revisions } = reply;
  if (!note) endReply(bridge, reply, "rejected", null);
  else if (revisions === MOST_REVISIONS)
    endReply(bridge, reply, "rejected", `It has been rewritten ${revisions} times.`, "not_drafted");
  else updateReply(bridge.db, reply, { state: "queued", note, revisions: revisions + 1, attempts: 0 });
}

/** The step that its request calls for, if any. */
function stepFor(bridge: Bridge, reply: Reply, request: HeldRequest | undefined) {
  const { db } = bridge;
  if (!request) return () => endReply(bridge, reply, "expired", null);
  const { state, decision, note } = request;
  const isAuto = ruleOf(request)?.isAuto;
  if (state === "executed")
    return () => endReply(bridge, reply, "sent", null, isAuto ? "replied" : undefined);
  if (state === "failed") return () => endReply(bridge, reply, "failed", request.outcome.message, "not_sent");
  if (state === "unknown")
    return () => endReply(bridge, reply, "unknown", "It may have gone out or not. Look in Sent.", "not_sent");
  if (state === "executing") return undefined;
  if (decision === "rejected") return () => afterRejection(bridge, reply, note);
  if (decision === "renewed") return () => updateReply(db, reply, { state: "drafted" });
  // A crash came before it was spent.
  if (isAuto) return () => updateReply(db, reply, { state: "drafted", request: null });
  if (decision === "expired" && reply.state !== "expired")
    return () => updateReply(db, reply, { state: "expired" });
  return undefined;
}

/** True if anything has changed. */
export async function advanceReplies(bridge: Bridge, signal: AbortSignal): Promise<boolean> {
  const { db, clock } = bridge;
  const steps = askedReplies(db).flatMap(
    (reply) => stepFor(bridge, reply, findRequest(db, reply.request ?? "")) ?? [],
  );
  for (const step of steps) step();
  // First, so that a relay that is away holds up no new draft.
  if (steps.length > 0) return true;
  for (const reply of dueReplies(db, "drafted", clock())) {
    const account = bridge.accounts.get(reply.account);
    if (!account || !reply.draft || signal.aborted) continue;
    await dispatch(bridge, account, reply, reply.draft);
    return true;
  }
  return false;
}
