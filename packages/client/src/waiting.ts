// Waits of any length, made of the relay's short ones.
import { formatCursor } from "@agentmail/protocol";
import { pause } from "./connection.ts";
import type { ToolInputs } from "./shapes.ts";
import { AgentMailError } from "./types.ts";
import { type Caller, readWhole } from "./whole.ts";

const FOR_EVER = Number.POSITIVE_INFINITY;
/** A relay that is stopping answers a wait at once. */
const SHORTEST_WAIT_MS = 500;
const POLL_MS = 2_000;
/** No mail has this thread, so such a wait gives only decisions, and the mailbox's end as its cursor. */
const NO_MAIL = { peek: true, thread_id: "00000000-0000-4000-8000-000000000000" };

const hasCode = (error: unknown, ...codes: string[]) =>
  error instanceof AgentMailError && codes.includes(error.code);

/** Each wait's result in turn, through any outage. With no `after`, it starts with the unread mail. */
export async function* follow(call: Caller, filter: ToolInputs["wait_for_mail"], signal?: AbortSignal) {
  for (let { after } = filter; ; ) {
    const askedAt = Date.now();
    const look = () => call("wait_for_mail", { ...filter, after, timeout_seconds: 0 }, FOR_EVER);
    const news = await call("wait_for_mail", { ...filter, after }, 0)
      // An agent has only a few waits. Without one, this looks now and then.
      .catch((error) =>
        hasCode(error, "RATE_LIMITED", "UNAVAILABLE")
          ? pause(POLL_MS, signal).then(look)
          : Promise.reject(error),
      )
      // The database has been rolled back behind the cursor.
      .catch((error) =>
        after !== undefined && hasCode(error, "VALIDATION_ERROR") ? undefined : Promise.reject(error),
      );
    if (news) yield news;
    if (news?.cursor === after) await pause(askedAt + SHORTEST_WAIT_MS - Date.now(), signal);
    after = news?.cursor;
  }
}

async function sendApproved(call: Caller, question: object, after: string, signal?: AbortSignal) {
  let sent = await call("send_message", { ...question, expects_reply: true }, FOR_EVER);
  const decisions = follow(call, { ...NO_MAIL, after }, signal);
  while (sent.status !== "stored") {
    const { request_id, status, next } = sent;
    if (!request_id || !["approval_required", "awaiting_approval", "executing"].includes(status))
      throw new AgentMailError("FORBIDDEN", `The question was not sent: its request is ${status}. ${next}`);
    await decisions.next();
    sent = await call("send_message", { request_id }, FOR_EVER);
  }
  return sent;
}

export async function ask(call: Caller, question: ToolInputs["send_message"], signal?: AbortSignal) {
  if (question.task)
    throw new AgentMailError(
      "VALIDATION_ERROR",
      "A task may end without an answer. Send it with sendMessage.",
    );
  const { cursor } = await call("wait_for_mail", { ...NO_MAIL, timeout_seconds: 0 }, FOR_EVER);
  const { id, thread_id, to, idempotent_replay } = await sendApproved(call, question, cursor, signal);
  const recipients = new Set(to.split(/,\s*/));
  // What an earlier run of the program asked may have its answer already.
  const isEarlier = idempotent_replay && question.idempotency_key !== undefined;
  const since = isEarlier ? (await call("read_message", { id }, FOR_EVER)).received_at : "";

  /** As the relay counts it, any message answers, but for a reply to another question. */
  async function isToAnother(parent: string | null): Promise<boolean> {
    if (parent === null || parent === id) return false;
    const message = await call("read_message", { id: parent }, FOR_EVER).catch((error) =>
      hasCode(error, "NOT_FOUND") ? undefined : Promise.reject(error),
    );
    return message?.expects_reply === true && !recipients.has(message.from ?? "");
  }

  for await (const { messages, undelivered = [] } of follow(
    call,
    { thread_id, after: isEarlier ? formatCursor(0) : cursor },
    signal,
  )) {
    for (const row of messages.filter(
      ({ from, received_at }) => recipients.has(from ?? "") && received_at >= since,
    )) {
      const answer = await readWhole(call, row.id, FOR_EVER);
      if (!(await isToAnother(answer.in_reply_to))) return answer;
      if (!row.read) await call("update_message", { id: row.id, unread: true }, FOR_EVER);
    }
    for (const failure of undelivered.filter((each) => each.id === id))
      if (recipients.delete(failure.to) && recipients.size === 0)
        throw new AgentMailError("NOT_ACCEPTED", `It did not reach ${failure.to}. ${failure.reason}`);
  }
  throw new Error("expected to wait until an answer came");
}
