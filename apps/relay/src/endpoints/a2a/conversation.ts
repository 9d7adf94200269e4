// One task as its sender's mailbox has it: the task's own row, and the messages of its thread that belong to it.

import { RequestMalformedError, TaskNotFoundError } from "@a2a-js/sdk/errors";
import { decodeHeader } from "@agentmail/crypto";
import { findTasks, type Task } from "@agentmail/db";
import { browse, requireKeyring } from "@agentmail/mailbox";
import {
  type AnyToolName,
  formatAddress,
  formatTime,
  LIMITS,
  MailError,
  type ResultOf,
  type WebmailMessage,
} from "@agentmail/protocol";
import * as z from "zod";
import type { KeyCaller } from "../../identity/authenticate.ts";
import { loadHeld } from "../../mail/approvals/held-mail.ts";
import { presentList, presentSummary } from "../../mail/approvals/present.ts";
import { hostedMailbox } from "../../mail/hosted-mailbox.ts";
import type { Slots } from "../../platform/queues/slots.ts";
import type { Relay } from "../../platform/relay.ts";
import { hostedTools, refusalOf } from "../tools/hosted-tools.ts";

export interface Call {
  relay: Relay;
  caller: KeyCaller;
  /** The handle of the agent that is called. */
  worker: string;
  followers: Slots;
}

export interface Conversation {
  /** As the caller knows the task. If it had to be approved, that is its request's id. */
  id: string;
  /** Absent until the task has been sent. */
  task?: Task;
  /** Oldest first, from the task itself on. */
  messages: WebmailMessage[];
  /** The characters that were opened for it, where each message counts as at least a thousand. */
  cost?: number;
  /** The worker's, while it has no answer. */
  question?: WebmailMessage;
  /** What became of a message that needs approval, unless it was sent. */
  unsent?: { status: string; approval_url?: string };
}

/** Of the thread in a task's lifetime. Past that, the newest are read. */
const MOST_MESSAGES = 200;

export const isId = (text: string) => z.guid().safeParse(text).success;

const noSuchTask = () =>
  new TaskNotFoundError("You have given this agent no task with that id, or it has been deleted.");

/** With the limits and the scope of any other call. */
export async function useTool<Name extends AnyToolName>({ relay, caller }: Call, name: Name, args: object) {
  const reply = await hostedTools(relay, caller)(name, args);
  if ("error" in reply) throw MailError.from(reply.error);
  return reply.result as ResultOf<Name>;
}

export function requireReader({ caller }: Call): void {
  const refusal = refusalOf(caller, "get_thread");
  if (refusal) throw refusal;
}

/** A message belongs to the task that it answers, or else to the latest before it. */
function belongingTo(id: string, thread: WebmailMessage[]): WebmailMessage[] {
  const taskOf = new Map<string, string | undefined>([[id, id]]);
  let latest: string | undefined;
  return thread.filter((message) => {
    if (message.task) latest = message.id;
    const own = message.task || message.in_reply_to === null ? latest : taskOf.get(message.in_reply_to);
    taskOf.set(message.id, own);
    return own === id;
  });
}

/** The caller's answer, if that still waits for approval. */
async function heldAnswerTo({ relay, caller }: Call, { messageId }: Task): Promise<Conversation["unsent"]> {
  if (caller.sendPolicy === "free") return undefined;
  const { pending } = await presentList(relay, { handle: caller.handle }, (_, approval) => approval);
  for (const approval of pending.filter(({ tool }) => tool === "send_message")) {
    const held = await loadHeld(relay, approval);
    if (held && decodeHeader(held.envelope.header).parentId === messageId)
      return presentSummary(relay, approval);
  }
  return undefined;
}

export const isFinished = ({ state }: Task) => state !== "open" && state !== "claimed";

export async function readConversation(call: Call, task: Task, id = task.messageId): Promise<Conversation> {
  const { relay, caller, worker } = call;
  const mailbox = hostedMailbox(relay, caller);
  await requireKeyring(mailbox);
  const thread: WebmailMessage[] = [];
  const startOf = () => thread.findIndex((message) => message.id === task.messageId);
  for (
    // From the task's end, with a second for another relay's clock.
    let before: string | null | undefined = isFinished(task) ? formatTime(task.updatedAt + 1_000) : undefined;
    before !== null && startOf() < 0 && thread.length < MOST_MESSAGES;
  ) {
    const page = await browse(mailbox, {
      folder: "thread",
      thread_id: task.threadId,
      bodies: true,
      limit: LIMITS.pageSize,
      before,
    });
    thread.unshift(...page.messages.toReversed());
    before = page.next_before;
  }
  if (startOf() < 0 && thread.length < MOST_MESSAGES) throw noSuchTask();
  const address = formatAddress(worker, relay.domains);
  const messages = belongingTo(task.messageId, thread.slice(Math.max(startOf(), 0))).filter(
    ({ error, outgoing, from }) => !error && (outgoing || from === address),
  );
  const sinceAnswer = messages.slice(messages.findLastIndex(({ outgoing }) => outgoing) + 1);
  const cost = thread.reduce((sum, { body }) => sum + Math.max(body?.length ?? 0, 1_000), 0);
  return { id, task, messages, cost, question: sinceAnswer.findLast(({ expects_reply }) => expects_reply) };
}

/** The id of what an approval request has sent, or else the request's state. Undefined where the caller has no such request. */
async function redeemRequest(call: Call, requestId: string) {
  return useTool(call, "send_message", { request_id: requestId }).catch((error) => {
    if (error instanceof MailError && ["NOT_FOUND", "VALIDATION_ERROR", "FORBIDDEN"].includes(error.code))
      return undefined;
    throw error;
  });
}

export async function findConversation(call: Call, given: string): Promise<Conversation> {
  const { relay, caller, worker } = call;
  requireReader(call);
  if (!isId(given)) throw noSuchTask();
  const id = given.toLowerCase();
  let [task] = await findTasks(relay.db, [id]);
  if (!task) {
    const sent = await redeemRequest(call, id);
    if (sent && sent.status !== "stored") return { id, messages: [], unsent: sent };
    [task] = await findTasks(relay.db, sent ? [sent.id] : []);
  }
  if (task?.sender !== caller.handle || !task.candidates.includes(worker)) throw noSuchTask();
  const conversation = await readConversation(call, task, id);
  return conversation.question && !isFinished(task)
    ? { ...conversation, unsent: await heldAnswerTo(call, task) }
    : conversation;
}

export const foreignContext = () =>
  new RequestMalformedError(
    "A contextId is one that this relay gave you. Leave it out to start a new context.",
  );

/** A context that began with an approval is known by that request's id too. */
export async function threadOf(call: Call, contextId: string): Promise<string> {
  if (!isId(contextId)) throw foreignContext();
  const sent = call.caller.sendPolicy === "free" ? undefined : await redeemRequest(call, contextId);
  return sent?.status === "stored" ? sent.thread_id : contextId.toLowerCase();
}
