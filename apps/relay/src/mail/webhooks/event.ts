import type { StoredEvent } from "@agentmail/db";
import {
  type AccountEvent,
  describeReason,
  formatAddress,
  formatTime,
  isHumanHandle,
} from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";

/** Only what the relay sees in any custody: never a subject or a body. */
export function presentEvent(
  { domains }: Relay,
  event: Omit<StoredEvent, "accountId" | "seq">,
): AccountEvent {
  const { messageId, threadId, sender, trust, taskChange, requestState, failure } = event;
  const agent = isHumanHandle(event.agent) ? undefined : formatAddress(event.agent, domains);
  const timestamp = formatTime(event.createdAt);
  const of = (type: string, data: AccountEvent["data"]) => ({ type, timestamp, data: { agent, ...data } });
  if (sender === null || messageId === null) return of("webhook.test", {});
  if (requestState) return of(`approval.${requestState}`, { request_id: messageId });
  const about = { id: messageId, thread_id: threadId ?? undefined };
  const from = formatAddress(sender, domains);
  if (failure)
    return of("message.failed", { ...about, to: from, reason: describeReason(from, failure, null) });
  if (taskChange) return of(`task.${taskChange}`, { ...about, from });
  return of("message.received", { ...about, from, trust: trust ?? undefined, received_at: timestamp });
}
