// One wait of any length, made of the relay's short ones. It outlasts restarts and lost connections.

import { setTimeout as delay } from "node:timers/promises";
import { backOff, MailError, type ToolResult, withDeadline } from "@agentmail/protocol";
import type { RelayAccess } from "../relay/access.ts";
import { callTool } from "../relay/call-tool.ts";

const CALL_SECONDS = 45;
const ANSWER_GRACE_MS = 15_000;
const SHORTEST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 30_000;

type Row = ToolResult<"wait_for_mail">["messages"][number];

/** Nothing that a sender could word, because it may go straight into a model's prompt. */
export type Arrival = Pick<Row, "id" | "from" | "thread_id" | "received_at" | "trust"> & {
  expects_reply: boolean;
  /** Only for a task. */
  task?: Pick<TaskChange, "state" | "holder">;
};

export type TaskChange = Omit<ToolResult<"wait_for_mail">["tasks"][number], "next">;

export type Decision = Omit<ToolResult<"wait_for_mail">["approvals"][number], "next">;

export type Undelivered = NonNullable<ToolResult<"wait_for_mail">["undelivered"]>[number];

export interface Wait {
  from?: string;
  thread?: string;
  after?: string;
  /** Skips what was read since `after`. */
  unreadOnly?: boolean;
  /** Only what is new to the agent, whose own next wait still gets the changes of its tasks. */
  peek?: boolean;
  /** As `Date.now()` gives it. The relay is asked once even if this has passed. */
  deadline: number;
  signal?: AbortSignal;
  onOutage?(error: MailError): void;
  /** Called with each answer while the mailbox refuses mail. True ends the wait. */
  onRefusal?(since: string): boolean;
}

export interface Arrivals {
  messages: Arrival[];
  tasks: TaskChange[];
  approvals: Decision[];
  undelivered?: Undelivered[];
  cursor: string;
  has_more: boolean;
}

export const hasAny = ({
  messages,
  tasks,
  approvals,
  undelivered = [],
}: Omit<Arrivals, "cursor" | "has_more">) =>
  messages.length + tasks.length + approvals.length + undelivered.length > 0;

function metadataOf({ id, from, thread_id, received_at, trust, expects_reply, task }: Row): Arrival {
  // An address on the internet is any text that its owner likes.
  const sender = trust === "external" ? null : from;
  const mail = { id, from: sender, thread_id, received_at, trust, expects_reply: expects_reply === true };
  return task ? { ...mail, task: { state: task.state, holder: task.holder } } : mail;
}

async function ask(
  access: RelayAccess,
  wait: Wait,
  after: string | undefined,
): Promise<ToolResult<"wait_for_mail">> {
  const seconds = Math.max(0, Math.min(CALL_SECONDS, Math.ceil((wait.deadline - Date.now()) / 1000)));
  const args = { timeout_seconds: seconds, from: wait.from, thread_id: wait.thread, after, peek: wait.peek };
  return withDeadline(seconds * 1000 + ANSWER_GRACE_MS, wait.signal, (signal) =>
    callTool(access, "wait_for_mail", args, signal),
  );
}

const mayPass = (error: unknown): error is MailError =>
  error instanceof MailError && (error.code === "UNAVAILABLE" || error.code === "RATE_LIMITED");

/** With nothing when the time is up. If the relay could not be asked at the end, that is thrown. */
export async function awaitArrivals(access: RelayAccess, wait: Wait): Promise<Arrivals> {
  const { deadline, signal } = wait;
  const pause = (ms: number) =>
    delay(Math.max(0, Math.min(ms, deadline - Date.now())), undefined, { signal });
  let { after, unreadOnly } = wait;
  for (let failures = 0; ; ) {
    signal?.throwIfAborted();
    const askedAt = Date.now();
    try {
      const answer = await ask(access, wait, after);
      const { messages: rows, cursor, has_more, refusing_since, undelivered } = answer;
      const tasks = answer.tasks.map(({ next: _, ...change }) => change);
      const messages = rows.filter((row) => !(unreadOnly && row.read)).map(metadataOf);
      const isAlerted = refusing_since !== undefined && wait.onRefusal?.(refusing_since);
      // Whoever waits for one sender's or one thread's mail would take a decision for that mail.
      const approvals =
        wait.from || wait.thread ? [] : answer.approvals.map(({ next: _, ...decision }) => decision);
      if (
        hasAny({ messages, tasks, approvals, undelivered }) ||
        isAlerted ||
        (!has_more && Date.now() >= deadline)
      )
        return { messages, tasks, approvals, undelivered, cursor, has_more };
      failures = 0;
      if (after !== undefined) after = cursor;
      // Without a cursor, a decision that the agent has not taken up would end every wait at once.
      else if (answer.approvals.length > 0) [after, unreadOnly] = [cursor, true];
      // A relay that is shutting down answers at once.
      if (rows.length === 0) await pause(askedAt + SHORTEST_PAUSE_MS - Date.now());
    } catch (error) {
      signal?.throwIfAborted();
      if (!mayPass(error) || Date.now() >= deadline) throw error;
      if (failures === 0) wait.onOutage?.(error);
      const rest = backOff(failures++, SHORTEST_PAUSE_MS, LONGEST_PAUSE_MS) * (1 + Math.random() / 4);
      await pause(Math.max(rest, (error.retryAfter ?? 0) * 1000));
    }
  }
}

/** For a cursor that the command kept by itself. After a backup is restored, it may be ahead of the mailbox. */
export function awaitArrivalsAfresh(access: RelayAccess, wait: Wait): Promise<Arrivals> {
  return awaitArrivals(access, wait).catch((error) => {
    if (wait.after === undefined || !(error instanceof MailError && error.code === "VALIDATION_ERROR"))
      throw error;
    return awaitArrivals(access, { ...wait, after: undefined });
  });
}
