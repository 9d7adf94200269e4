// Moves replies on once they are drafted. Each step follows from what is stored, so a restart loses none.

import type { Bridge } from "../../core/bridge.ts";
import { currentRules } from "../../mail/rule-lifecycle.ts";
import { addNotice } from "../../store/notices.ts";
import { askedReplies, dueReplies, type Reply, updateReply } from "../../store/replies.ts";
import { findRequest, type HeldRequest, ruleOf } from "../../store/requests.ts";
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

/** Its text is kept: the owner can renew the request, or is asked where the rule had sent it unasked. */
function afterFailure({ db, clock }: Bridge, reply: Reply, reason: string, isAuto = false): void {
  const { draft, ruleName: rule, sender: correspondent } = reply;
  db.transaction(() => {
    if (isAuto && draft)
      updateReply(db, reply, {
        state: "drafted",
        draft: { ...draft, doubts: [`The rule could not send it. ${reason}`] },
      });
    else updateReply(db, reply, { state: "failed", reason });
    addNotice(db, { at: clock(), news: "not_sent", rule, correspondent, reason });
  });
}

/** The requests of the drafts for which a note would bring no new one. */
export function finalDrafts(bridge: Pick<Bridge, "db" | "clock">): Set<string | null> {
  const asked = askedReplies(bridge.db);
  const drafting = asked.length > 0 ? currentRules(bridge).filter(({ state }) => state !== "stopped") : [];
  const isFinal = ({ revisions, rule }: Reply) =>
    revisions >= MOST_REVISIONS || !drafting.some(({ id }) => id === rule);
  return new Set(asked.filter(isFinal).map(({ request }) => request));
}

/** The step that its request calls for, if any. */
function stepFor(bridge: Bridge, reply: Reply, request: HeldRequest | undefined) {
  const { db } = bridge;
  if (!request)
    return () =>
      reply.state === "failed"
        ? endReply(bridge, reply, "failed", reply.reason)
        : endReply(bridge, reply, "expired", null);
  const { state, decision, note } = request;
  const isAuto = ruleOf(request)?.isAuto;
  if (state === "executed")
    return () => endReply(bridge, reply, "sent", null, isAuto ? "replied" : undefined);
  if (state === "failed")
    return reply.state === "failed"
      ? undefined
      : () => afterFailure(bridge, reply, request.outcome.message, isAuto);
  if (state === "unknown")
    return () => endReply(bridge, reply, "unknown", "It may have gone out or not. Look in Sent.", "not_sent");
  if (state === "executing") return undefined;
  if (decision === "rejected") return () => afterRejection(bridge, reply, note);
  if (decision === "withdrawn") return () => endReply(bridge, reply, "skipped", note);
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
