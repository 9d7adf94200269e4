import { changeTask, changeTaskAsOwner, type TaskVerdict } from "@agentmail/db";
import { notFound, type TaskAction, type TaskUpdate } from "@agentmail/protocol";
import type { Caller } from "../../identity/authenticate.ts";
import { author, type Relay } from "../../platform/relay.ts";
import { awaitAction } from "../federation/await-action.ts";
import { taskRefusal } from "./refusals.ts";
import { wakeForTasks } from "./wake.ts";

async function acknowledge(
  relay: Relay,
  handle: string | null,
  verdict: TaskVerdict,
  isRepeat = false,
): Promise<TaskUpdate> {
  const { outcome, state, holder, position } = verdict;
  if (position !== null) {
    const { task, isQueued } = await awaitAction(relay, handle, { position });
    if (!task) throw notFound("message");
    return { state: task.state, holder: task.holder, isRepeat, isQueued };
  }
  if (outcome !== "allowed" && outcome !== "task_unchanged") throw taskRefusal(relay, outcome, verdict);
  if (state === null) throw notFound("message");
  return { state, holder, isRepeat: outcome === "task_unchanged" };
}

/** `PostOffice.updateTask`. */
export async function updateTask(
  relay: Relay,
  { handle, actor }: Caller,
  { id, action, checkOnly = false }: { id: string; action: TaskAction; checkOnly?: boolean },
): Promise<TaskUpdate> {
  const by = author(relay, actor);
  const verdict = await relay.mailboxQueue.run([handle], () =>
    changeTask(relay.db, by, { id, handle, action, applies: !checkOnly }),
  );
  if (verdict.outcome === "allowed" && !checkOnly) {
    if (action !== "claim") await wakeForTasks(relay, by.now);
    // A claim wakes nobody, but the relays of the task's other recipients are told.
    else if (relay.domains.public) relay.onOutboxQueued();
  }
  // A check finds a position only where the action is queued already.
  return acknowledge(relay, handle, verdict, checkOnly);
}

/** An owner releases a task that the account sent or holds, or cancels one that it sent. Its sender is woken too. */
export async function overruleTask(
  relay: Relay,
  actor: string,
  change: { id: string; accountId: string; action: "release" | "cancel" },
): Promise<TaskUpdate> {
  const by = author(relay, actor);
  const verdict = await changeTaskAsOwner(relay.db, by, change);
  if (verdict.outcome === "allowed") await wakeForTasks(relay, by.now);
  return acknowledge(relay, null, verdict);
}
