// A2A's operations, done with the caller's own tools.

import type { SendMessageRequest, StreamResponse } from "@a2a-js/sdk";
import {
  ExtendedAgentCardNotConfiguredError,
  PushNotificationNotSupportedError,
  RequestMalformedError,
  TaskNotCancelableError,
  UnsupportedOperationError,
} from "@a2a-js/sdk/errors";
import type { A2ARequestHandler } from "@a2a-js/sdk/server";
import { findTasks } from "@agentmail/db";
import { unlessWriteRefused } from "@agentmail/mailbox";
import { formatAddress, LIMITS, MailError } from "@agentmail/protocol";
import { hostedMailbox } from "../../mail/hosted-mailbox.ts";
import {
  type Call,
  type Conversation,
  findConversation,
  foreignContext,
  threadOf,
  useTool,
} from "./conversation.ts";
import { asA2AError } from "./errors.ts";
import { follow } from "./follow.ts";
import { listTasks } from "./list.ts";
import { letterOf } from "./parts.ts";
import { isOver, presentTask } from "./present.ts";

async function send(call: Call, { message, configuration }: SendMessageRequest): Promise<Conversation> {
  const { relay, caller, worker } = call;
  if (!message?.messageId) throw new RequestMalformedError("The request needs a message with a messageId.");
  if (configuration?.taskPushNotificationConfig) throw new PushNotificationNotSupportedError();
  const { subject, ...letter } = {
    ...letterOf(message),
    idempotency_key: `a2a ${worker} ${message.messageId}`,
  };
  const to = formatAddress(worker, relay.domains);

  if (message.taskId) {
    const before = await findConversation(call, message.taskId);
    // A retry of the answer that let it finish.
    if (
      isOver(before) &&
      before.messages.findLast(({ outgoing, task }) => outgoing && !task)?.body === letter.body
    )
      return before;
    if (!before.task || isOver(before))
      throw new UnsupportedOperationError(
        "That task is over, or not sent yet. Leave out taskId to start another.",
      );
    if (message.contextId && (await threadOf(call, message.contextId)) !== before.task.threadId)
      throw new RequestMalformedError("That task is in another context.");
    // Always to the task, so that a retry has the same content. That answers the worker's questions too.
    const sent = await useTool(call, "send_message", {
      ...letter,
      subject,
      to,
      in_reply_to: before.task.messageId,
    });
    return {
      ...(await findConversation(call, before.id)),
      unsent: sent.status === "stored" ? undefined : sent,
    };
  }

  const thread_id = message.contextId ? await threadOf(call, message.contextId) : undefined;
  const sent = await useTool(call, "send_message", { ...letter, subject, to, task: true, thread_id }).catch(
    (error) => {
      throw thread_id && error instanceof MailError && error.code === "NOT_FOUND" ? foreignContext() : error;
    },
  );
  if (sent.status !== "stored") return { id: sent.request_id ?? "", messages: [], unsent: sent };
  if (caller.scope !== "send") return findConversation(call, sent.id);
  // Such a key learns nothing of what came of it, even by sending it again.
  const [task] = await findTasks(relay.db, [sent.id]);
  return { id: sent.id, messages: [], task: task && { ...task, state: "open", updatedAt: task.createdAt } };
}

/** What the caller has been shown need not wait in its inbox. */
async function show(call: Call, conversation: Conversation, historyLength?: number) {
  const task = await presentTask(call, conversation, { historyLength });
  const ids = conversation.messages
    .flatMap(({ id, outgoing, read }) => (outgoing || read ? [] : id))
    .slice(-LIMITS.pageSize);
  if (ids.length > 0)
    await hostedMailbox(call.relay, call.caller)
      .postOffice.mark({ ids, as: "read" })
      .catch(unlessWriteRefused(call.caller.log, "mark", null));
  return task;
}

async function* stream(
  call: Call,
  first: Conversation,
  signal: AbortSignal,
): AsyncGenerator<StreamResponse, void, undefined> {
  yield { payload: { $case: "task", value: await show(call, first) } };
  if (call.caller.scope === "send") return;
  for await (const changed of follow(call, first, signal)) {
    const { id: taskId, contextId, status, artifacts } = await show(call, changed, 0);
    const about = { taskId, contextId, metadata: undefined };
    for (const artifact of artifacts)
      yield {
        payload: { $case: "artifactUpdate", value: { ...about, artifact, append: false, lastChunk: true } },
      };
    yield { payload: { $case: "statusUpdate", value: { ...about, status } } };
  }
}

export function requestHandler(call: Call, signal: AbortSignal): A2ARequestHandler {
  const { relay, caller } = call;
  const answer =
    <Request, Reply>(work: (request: Request) => Promise<Reply>) =>
    (request: Request) =>
      work(request).catch((error) => Promise.reject(asA2AError(call, error)));
  /** A send is counted by its tool. */
  function countCall(): void {
    const refusal = relay.callLimit.count(caller.handle);
    if (refusal) throw refusal;
  }
  const noPush = () =>
    Promise.reject(new PushNotificationNotSupportedError("Use your agent's webhook instead."));
  const noCard = () => Promise.reject(new ExtendedAgentCardNotConfiguredError());

  return {
    sendMessage: answer(async (request: SendMessageRequest) => {
      let latest = await send(call, request);
      if (!request.configuration?.returnImmediately && caller.scope !== "send")
        for await (const changed of follow(call, latest, signal)) latest = changed;
      return show(call, latest, request.configuration?.historyLength);
    }),
    async *sendMessageStream(request) {
      yield* stream(call, await send(call, request), signal);
    },
    async *resubscribe({ id }) {
      countCall();
      const conversation = await findConversation(call, id);
      if (isOver(conversation)) throw new UnsupportedOperationError("That task is over. Use GetTask.");
      yield* stream(call, conversation, signal);
    },
    getTask: answer(async ({ id, historyLength }) => {
      countCall();
      return show(call, await findConversation(call, id), historyLength);
    }),
    listTasks: answer(async (request) => {
      countCall();
      return listTasks(call, request);
    }),
    cancelTask: answer(async ({ id }) => {
      const { task } = await findConversation(call, id);
      if (!task)
        throw new TaskNotCancelableError("That task has not been sent. Its owner can reject the request.");
      await useTool(call, "update_task", { id: task.messageId, action: "cancel" });
      return show(call, await findConversation(call, id));
    }),
    getAgentCard: noCard,
    getAuthenticatedExtendedAgentCard: noCard,
    createTaskPushNotificationConfig: noPush,
    getTaskPushNotificationConfig: noPush,
    listTaskPushNotificationConfigs: noPush,
    deleteTaskPushNotificationConfig: noPush,
  };
}
