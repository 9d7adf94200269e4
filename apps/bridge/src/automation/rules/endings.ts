// How a reply comes to an end. Its text is kept no longer.
import type { RuleNews } from "@agentmail/protocol";
import type { Bridge } from "../../core/bridge.ts";
import { addNotice } from "../../store/notices.ts";
import { type Reply, type ReplyState, updateReply } from "../../store/replies.ts";

/** With `news`, the owner is told. */
export function endReply(
  { db, clock }: Pick<Bridge, "db" | "clock">,
  reply: Reply,
  state: Exclude<ReplyState, "queued" | "drafted" | "waiting">,
  reason: string | null,
  news?: RuleNews,
): void {
  const countedAt = state === "sent" || state === "unknown" ? clock() : reply.countedAt;
  db.transaction(() => {
    updateReply(db, reply, { state, reason, countedAt, draft: null, note: null, request: null });
    if (news) addNotice(db, { at: clock(), news, rule: reply.ruleName, correspondent: reply.sender, reason });
  });
}

/** An owner who has asked for another draft is waiting for it, and is told why none comes. */
export const skipReply = (bridge: Pick<Bridge, "db" | "clock">, reply: Reply, reason: string) =>
  endReply(bridge, reply, "skipped", reason, reply.note === null ? undefined : "not_drafted");
