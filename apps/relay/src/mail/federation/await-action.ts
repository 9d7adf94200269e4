// An action on a task of another relay's goes through the outbox, behind the agent's earlier mail. Its caller waits for it here.
import { findAction, findTasks, hearFailures, leaveAction } from "@agentmail/db";
import { backOff, describeReason, MailError, shownHandle } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";
import { isTaskRefusal, taskRefusal } from "../tasks/refusals.ts";

const LONGEST_WAIT_MS = 12_000;

/** Gives the task as it is afterwards, and throws a refusal. */
export async function awaitAction(
  relay: Relay,
  handle: string | null,
  wanted: Parameters<typeof findAction>[1],
) {
  const { db } = relay;
  const deadline = performance.now() + LONGEST_WAIT_MS;
  relay.onOutboxQueued();
  let row = await findAction(db, wanted);
  const isUnderWay = () => row?.doneAt === null && (row.retryAt ?? 0) <= relay.clock();
  for (let looks = 0; isUnderWay() && performance.now() < deadline && !relay.wakeups.stopped; looks++) {
    await new Promise((resume) => setTimeout(resume, backOff(looks, 10, 250)));
    row = await findAction(db, wanted);
  }
  if (row?.doneAt === null && !(await leaveAction(db, row.position))) row = await findAction(db, wanted);
  const [task] = await findTasks(db, row?.taskId ? [row.taskId] : []);
  if (!row?.failure) return { task, isQueued: row?.doneAt === null };

  const { failure, trouble, seq, remote } = row;
  if (handle && seq !== null) await hearFailures(db, handle, [seq]);
  if (isTaskRefusal(failure) && failure !== "task_missing")
    throw taskRefusal(relay, failure, task ?? { holder: null });
  const address = shownHandle(remote);
  throw new MailError(
    failure === "mailbox_full" ? "MAILBOX_FULL" : "NOT_ACCEPTED",
    `It did not reach ${address}. ${describeReason(address, failure, trouble)}`,
  );
}
