import {
  describeReason,
  isRemote,
  MailError,
  notFound,
  requestIsFor,
  shownHandle,
  type TaskStatus,
  type ToolArguments,
  type ToolResult,
} from "@agentmail/protocol";
import { dispatch } from "../dispatch.ts";
import { presentUnsent } from "../gate.ts";
import { openMessage } from "../inspect.ts";
import type { Mailbox } from "../mailbox.ts";
import { handlesIn } from "../present.ts";
import { presentStatus } from "../present-task.ts";
import { replySubject } from "../reply-subject.ts";
import type { Handler } from "./handler.ts";

type Updated = ToolResult<"update_task">;

/** Refusals that are about the note alone, and after which the action by itself would succeed. */
const OF_THE_NOTE = [
  "KEYCHAIN_LOCKED",
  "KEY_CHANGED",
  "EXTERNAL_ADDRESS",
  "MAILBOX_FULL",
  "NOT_ACCEPTED",
  "LOOP_DETECTED",
  "RATE_LIMITED",
];

const QUEUED = {
  status: "queued",
  next: "The relay of the task's sender decides, and has not answered yet, so the task has not changed. The action stays queued, and wait_for_mail tells you if it is refused. After a claim, do not start until it or list_tasks shows you as the holder.",
} as const;

async function afterNote(mailbox: Mailbox, id: string | null, noteId: string): Promise<Updated> {
  const copy = id ? await mailbox.postOffice.fetch({ id }) : null;
  if (!id || !copy?.task) throw notFound("message");
  const receipts = isRemote(copy.from) ? await mailbox.postOffice.fetchReceipts({ ids: [noteId] }) : [];
  const transit = receipts.find(({ recipient }) => recipient === copy.from)?.transit;
  const shown = { id, ...presentStatus(mailbox, copy.task), note_id: noteId };
  if (!transit) return { ...shown, status: "updated" };
  if (transit.status !== "failed") return { ...shown, ...QUEUED };
  const reason = describeReason(shownHandle(copy.from), transit.failure, transit.trouble);
  throw new MailError("NOT_ACCEPTED", `The note was not delivered. ${reason}`);
}

/** A candidate writes to the sender. The sender writes to the holder, or while there is none to the candidates. */
function sendNote(mailbox: Mailbox, args: ToolArguments<"update_task">, body: string, task: TaskStatus) {
  return dispatch(mailbox, {
    tool: "update_task",
    idempotencyKey: undefined,
    content: [],
    async draft(keyring) {
      const { header, opened } = await openMessage(mailbox, keyring, args.id);
      async function candidates() {
        const handles = handlesIn(header, "to");
        // The post office names the holder, and must not be able to have a note sealed to an outsider.
        if (task.holder && handles.includes(task.holder)) return [task.holder];
        const known = await mailbox.postOffice.lookUp({ handles });
        return handles.filter((handle) => known.some((entry) => entry.handle === handle && !entry.deleted));
      }
      const sender = header.sender.handle;
      return {
        to: sender === mailbox.handle ? await candidates() : [sender],
        cc: [],
        subject: replySubject(opened?.summary.subject ?? ""),
        body,
        threadId: header.threadId,
        parentId: header.id,
        taskAction: args.action,
      };
    },
  });
}

export const updateTask: Handler<"update_task"> = async (mailbox, args) => {
  const { id, action, note } = args;
  // With a note this only checks, so that a loser hears of it before anything is sealed or an owner is asked.
  const task = await mailbox.postOffice.updateTask({ id, action, checkOnly: note !== undefined });
  if (task.isQueued) return { id, ...presentStatus(mailbox, task), ...QUEUED };
  if (note === undefined || task.isRepeat)
    return { id, ...presentStatus(mailbox, task), status: task.isRepeat ? "unchanged" : "updated" };

  try {
    const sent = await sendNote(mailbox, args, note, task);
    if (sent.status === "stored") return await afterNote(mailbox, id, sent.id);
    return { ...sent, next: `The task has not changed. ${sent.next}` };
  } catch (error) {
    if (!(error instanceof MailError)) throw error;
    // A retry has overtaken this call.
    if (error.code === "IDEMPOTENCY_CONFLICT") {
      const now = await mailbox.postOffice.updateTask({ id, action, checkOnly: true });
      if (now.isRepeat) return { id, ...presentStatus(mailbox, now), status: "unchanged" };
    }
    if (!OF_THE_NOTE.includes(error.code)) throw error;
    const wording = {
      agent: `${error.message} The task has not changed: update_task without a note still works.`,
      person: error.forPerson,
    };
    throw new MailError(error.code, wording, error.retryAfter);
  }
};

/** The second call for a note that was held. The action is taken as the note is delivered. */
export async function redeemNote(mailbox: Mailbox, requestId: string): Promise<Updated> {
  const redeemed = await mailbox.postOffice.redeem({ id: requestId, onlyNote: true });
  if (redeemed.state === "bridged") throw requestIsFor(redeemed.tool);
  if (redeemed.state !== "executed") return presentUnsent(requestId, redeemed);
  const { id, parentId } = redeemed.acknowledgement;
  return afterNote(mailbox, parentId, id);
}
