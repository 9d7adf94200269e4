import { findOwnedAgent, listUnanswered } from "@agentmail/db";
import { humanHandleOf, type InboxAttention, LIMITS } from "@agentmail/protocol";
import { limitsOf } from "../../platform/mailbox-limits.ts";
import type { Relay } from "../../platform/relay.ts";

/** What waits in the person's mailbox. It opens no mail, and does not make the mailbox. */
export async function inboxAttention({ db, settings }: Relay, accountId: string): Promise<InboxAttention> {
  const human = await findOwnedAgent(db, accountId, humanHandleOf(accountId));
  if (!human) return { inbox_waiting: 0, inbox_questions: 0, inbox_room: "enough" };
  const { counters } = human;
  const questions = await listUnanswered(db, human.handle);
  const isLow = counters.usedBytes >= limitsOf(settings, human, counters).quotaBytes * LIMITS.warningShare;
  return {
    inbox_waiting: counters.unread + questions.filter(({ unread }) => !unread).length,
    inbox_questions: questions.length,
    inbox_room: counters.refusedAt !== null ? "refusing" : isLow ? "low" : "enough",
  };
}
