// Follows a task until it needs its caller or is over.
import { TaskState } from "@a2a-js/sdk";
import { fetchLastSeqs, findTasks } from "@agentmail/db";
import { LIMITS, MailError, MINUTE } from "@agentmail/protocol";
import { type Call, type Conversation, findConversation } from "./conversation.ts";
import { stateOf } from "./present.ts";

/** A claim wakes nobody, so it is looked for this often. */
const LOOK_MS = 1_000;

const isUnderWay = (conversation: Conversation) =>
  [TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING].includes(stateOf(conversation));

/** Gives each change. It also ends after the longest wait, and when the relay stops. */
export async function* follow(
  call: Call,
  first: Conversation,
  signal: AbortSignal,
): AsyncGenerator<Conversation> {
  const { relay, caller, followers } = call;
  if (!first.task || !isUnderWay(first)) return;
  const lifeMs = LIMITS.longestWaitSeconds * 1000;
  const release = followers.take(caller.handle, lifeMs + MINUTE);
  if (!release)
    throw new MailError(
      "RATE_LIMITED",
      `The task ${first.id} stands, but you follow too many at once. Use GetTask.`,
      5,
    );
  const watch = relay.wakeups.watch(caller.handle);
  const endsAt = performance.now() + lifeMs;
  try {
    let [shown, seq] = [first, -1];
    while (isUnderWay(shown) && !signal.aborted && !relay.wakeups.stopped && performance.now() < endsAt) {
      const [{ lastSeq }, [task]] = await Promise.all([
        fetchLastSeqs(relay.db, caller.handle),
        findTasks(relay.db, [first.task.messageId]),
      ]);
      if (lastSeq === seq && task?.version === shown.task?.version) {
        await watch.sleep(seq, LOOK_MS, signal);
        continue;
      }
      seq = lastSeq;
      await caller.reconfirm?.();
      const now = await findConversation(call, first.id);
      const hasChanged =
        stateOf(now) !== stateOf(shown) || now.messages.at(-1)?.id !== shown.messages.at(-1)?.id;
      shown = now;
      if (hasChanged) yield now;
    }
  } finally {
    release();
    watch.end();
  }
}
