import {
  formatAddress,
  formatCursor,
  type TaskChange,
  type TaskStatus,
  type ToolResult,
} from "@agentmail/protocol";
import type { SoundMail } from "./inspect.ts";
import type { Mailbox } from "./mailbox.ts";

const CLAIM_IT = "Claim it with update_task before you start.";

export const presentStatus = ({ domains }: Mailbox, { state, holder }: TaskStatus) => ({
  state,
  holder: holder && formatAddress(holder, domains),
});

function nextStep({ handle }: Mailbox, { state, holder }: TaskStatus): string {
  if (state === "open") return CLAIM_IT;
  if (state === "claimed" && holder === handle) return "End it with update_task: done, fail or release.";
  return "Do not work on it.";
}

/** Only the signed header makes a message a task. The state is the post office's word. */
export function presentTask(mailbox: Mailbox, { header, copy }: SoundMail) {
  if (!header.flags.includes("task") || !copy.task) return undefined;
  const isCandidate = header.recipients.some(
    ({ handle, role }) => handle === mailbox.handle && role === "to",
  );
  return {
    ...presentStatus(mailbox, copy.task),
    next: isCandidate ? nextStep(mailbox, copy.task) : undefined,
  };
}

type ShownChange = ToolResult<"wait_for_mail">["tasks"][number];

export function presentTaskChange(mailbox: Mailbox, task: TaskChange): ShownChange {
  const { id, threadId, change, by, role, seq } = task;
  const cause = by ? "" : "An owner did this, or the task or one of its agents was deleted. ";
  return {
    id,
    thread_id: threadId,
    change,
    by: by && formatAddress(by, mailbox.domains),
    ...presentStatus(mailbox, task),
    cursor: formatCursor(seq),
    next: cause + (role === "sender" ? "get_thread shows any note." : nextStep(mailbox, task)),
  };
}
