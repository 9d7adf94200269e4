// The tasks that the caller has given to the agent.
import { type ListTasksRequest, type ListTasksResponse, TaskState } from "@a2a-js/sdk";
import { RequestMalformedError } from "@a2a-js/sdk/errors";
import { listSentTasks, type Task } from "@agentmail/db";
import { MailError, MINUTE, nearestStorableTime } from "@agentmail/protocol";
import { type Call, isId, readConversation, requireReader, threadOf } from "./conversation.ts";
import { fileParts } from "./parts.ts";
import { presentTask, STATES, stateOf } from "./present.ts";

/** A page ends early once it has cost this much. */
const PAGE_CHARACTERS = 1_000_000;

/** Whether a task has an open question is known only once its mail is read. */
function statesFor(status: TaskState): Task["state"][] {
  if (status === TaskState.UNRECOGNIZED) throw new RequestMalformedError("The status is no state of a task.");
  if (status === TaskState.TASK_STATE_INPUT_REQUIRED) return ["open", "claimed"];
  const all = Object.keys(STATES) as Task["state"][];
  return all.filter((name) => status === TaskState.TASK_STATE_UNSPECIFIED || STATES[name] === status);
}

export async function listTasks(call: Call, request: ListTasksRequest): Promise<ListTasksResponse> {
  const { relay, caller, worker } = call;
  const {
    pageSize = 50,
    pageToken,
    contextId,
    status,
    statusTimestampAfter,
    historyLength = 0,
    includeArtifacts = false,
  } = request;
  requireReader(call);
  const [, time, id = ""] = /^t1_(\d{1,14})_(.+)$/.exec(pageToken) ?? [];
  const since = statusTimestampAfter === undefined ? undefined : Date.parse(statusTimestampAfter);
  if (!(pageSize >= 1 && pageSize <= 100)) throw new RequestMalformedError("The pageSize must be 1 to 100.");
  if (pageToken && !isId(id))
    throw new RequestMalformedError("Pass nextPageToken unchanged as the pageToken.");
  if (Number.isNaN(since)) throw new RequestMalformedError("statusTimestampAfter is not a time.");
  const threadId = contextId ? await threadOf(call, contextId) : undefined;
  const { page, total } = await listSentTasks(
    relay.db,
    {
      states: statesFor(status),
      sender: caller.handle,
      worker,
      threadId,
      since: since && nearestStorableTime(since),
    },
    { after: pageToken ? { updatedAt: Number(time), id } : undefined, limit: pageSize + 1 },
  );

  const release = relay.searches.take(caller.handle, 5 * MINUTE);
  if (!release) throw new MailError("RATE_LIMITED", "You have several lists or searches under way.", 1);
  try {
    const detail = { historyLength, withArtifacts: includeArtifacts, filesOf: fileParts(call) };
    const tasks = [];
    let [seen, characters] = [0, 0];
    for (const task of page.slice(0, pageSize)) {
      await relay.pause?.();
      const conversation = await readConversation(call, task);
      if (status === TaskState.TASK_STATE_UNSPECIFIED || stateOf(conversation) === status)
        tasks.push(await presentTask(call, conversation, detail));
      seen++;
      characters += conversation.cost ?? 0;
      if (characters > PAGE_CHARACTERS) break;
    }
    const last = seen < page.length ? page[seen - 1] : undefined;
    return {
      tasks,
      nextPageToken: last ? `t1_${last.updatedAt}_${last.messageId}` : "",
      pageSize,
      totalSize: total - (seen - tasks.length),
    };
  } finally {
    release();
  }
}
