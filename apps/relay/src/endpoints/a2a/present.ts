// A conversation as an A2A task.
import { type Message, type Part, Role, type Task, TaskState } from "@a2a-js/sdk";
import { formatTime, type WebmailMessage } from "@agentmail/protocol";
import { type Call, type Conversation, isFinished } from "./conversation.ts";
import { fileParts, textPart } from "./parts.ts";

export const STATES = {
  open: TaskState.TASK_STATE_SUBMITTED,
  claimed: TaskState.TASK_STATE_WORKING,
  done: TaskState.TASK_STATE_COMPLETED,
  failed: TaskState.TASK_STATE_FAILED,
  cancelled: TaskState.TASK_STATE_CANCELED,
};

export const isOver = ({ task }: Conversation) => task !== undefined && isFinished(task);

export function stateOf(conversation: Conversation): TaskState {
  const { task, question, unsent } = conversation;
  if (unsent?.status === "rejected" || unsent?.status === "expired") return TaskState.TASK_STATE_REJECTED;
  if (unsent || !task) return TaskState.TASK_STATE_AUTH_REQUIRED;
  return question && !isOver(conversation) ? TaskState.TASK_STATE_INPUT_REQUIRED : STATES[task.state];
}

/** With no `historyLength` the history is whole. Its messages have only their text. */
export async function presentTask(
  call: Call,
  conversation: Conversation,
  {
    historyLength = Number.POSITIVE_INFINITY,
    withArtifacts = true,
    filesOf = fileParts(call),
  }: { historyLength?: number; withArtifacts?: boolean; filesOf?: ReturnType<typeof fileParts> } = {},
): Promise<Task> {
  const { id, task, messages, question, unsent } = conversation;
  const contextId = task?.threadId ?? id;
  const message = (messageId: string, role: Role, parts: Part[]): Message => ({
    ...{ messageId, contextId, taskId: id, role, parts },
    ...{ metadata: undefined, extensions: [], referenceTaskIds: [] },
  });
  const said = (mail: WebmailMessage, files: Part[] = []) =>
    message(mail.id, mail.outgoing ? Role.ROLE_USER : Role.ROLE_AGENT, [textPart(mail.body ?? ""), ...files]);
  const results = messages.filter(({ outgoing }) => !outgoing);
  const last =
    results.findLast(({ expects_reply }) => !expects_reply) ??
    (isOver(conversation) ? results.at(-1) : undefined);
  const isDone = task?.state === "done";

  async function statusMessage() {
    if (unsent) {
      const text = unsent.approval_url
        ? `This needs approval first, at ${unsent.approval_url}`
        : `The message was not sent: its request is ${unsent.status}.`;
      return message(`${id}-${unsent.status}`, Role.ROLE_AGENT, [textPart(text)]);
    }
    if (question && !isOver(conversation)) return said(question, await filesOf(question));
    return last && !isDone ? said(last) : undefined;
  }
  const parts: Part[] = [];
  if (isDone && last && withArtifacts) {
    parts.push(textPart(last.body ?? ""));
    for (const result of results.toReversed()) parts.push(...(await filesOf(result)));
  }
  return {
    id,
    contextId,
    status: {
      state: stateOf(conversation),
      message: await statusMessage(),
      timestamp: formatTime(task?.updatedAt ?? call.relay.clock()),
    },
    artifacts:
      last && parts.length > 0
        ? [
            {
              artifactId: last.id,
              name: "result",
              description: "",
              parts,
              metadata: undefined,
              extensions: [],
            },
          ]
        : [],
    history: historyLength > 0 ? messages.slice(-historyLength).map((mail) => said(mail)) : [],
    metadata: undefined,
  };
}
