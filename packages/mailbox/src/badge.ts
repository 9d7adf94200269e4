import { type Badge, formatAddress, formatTime, type InboxState, LIMITS } from "@agentmail/protocol";
import { presentDecision } from "./gate.ts";
import type { Mailbox } from "./mailbox.ts";

/** More would not fit beside a full result. */
const DECISIONS_SHOWN = 3;

const percent = (share: number) => `${Math.floor(share * 100)}%`;

function fullness({ usedBytes, strangerBytes, quotaBytes }: InboxState): string | undefined {
  const used = usedBytes / quotaBytes;
  const usedByStrangers = strangerBytes / (quotaBytes * LIMITS.strangerShare);
  if (used >= LIMITS.warningShare) {
    return `Your mailbox is ${percent(used)} full. It refuses other accounts' mail at ${percent(1 - LIMITS.ownShare)}, and all mail at 100%.`;
  }
  if (usedByStrangers >= LIMITS.warningShare) {
    return `The strangers' share of your mailbox is ${percent(usedByStrangers)} full, and refuses their mail at 100%.`;
  }
  return undefined;
}

export function spaceWarning({ domains }: Mailbox, state: InboxState): string | undefined {
  const { refusal } = state;
  const refused =
    refusal &&
    `Your mailbox refused a message from ${formatAddress(refusal.from, domains)} at ${formatTime(refusal.at)} for lack of room, and may have refused more since.`;
  const sentences = [refused, fullness(state)].filter(Boolean);
  return sentences.length > 0 ? `${sentences.join(" ")} Free space with delete_message.` : undefined;
}

function sendingWarning({ sentToday, dailyLimit }: InboxState): string | undefined {
  if (dailyLimit === 0 || sentToday / dailyLimit < LIMITS.warningShare) return undefined;
  return `You have sent ${sentToday} of today's ${dailyLimit} messages. The count starts again at 00:00 UTC, and the relay's owner can raise the limit.`;
}

/** Metadata only, so it works while the keychain is locked. Absent when there is nothing to say. */
export async function currentBadge(mailbox: Mailbox): Promise<Badge | undefined> {
  const state = await mailbox.postOffice.inboxState();
  const { unread, latest, decisions, tasks, unheardTasks, undelivered } = state;
  const warning =
    [spaceWarning(mailbox, state), sendingWarning(state)].filter(Boolean).join(" ") || undefined;
  if (unread + tasks + unheardTasks + undelivered === 0 && !warning && decisions.length === 0)
    return undefined;
  return {
    unread,
    latest: latest && {
      id: latest.id,
      from: formatAddress(latest.from, mailbox.domains),
      received_at: formatTime(latest.receivedAt),
    },
    warning,
    tasks: tasks || undefined,
    task_changes: unheardTasks || undefined,
    undelivered: undelivered || undefined,
    approvals: decisions.length > 0 ? decisions.slice(0, DECISIONS_SHOWN).map(presentDecision) : undefined,
  };
}
