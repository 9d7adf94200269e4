// Each message has a draft of its own, so that text written for one party never turns to another.
import { replySubject } from "@agentmail/mailbox";
import type { AgentSummary, WebmailMessage } from "@agentmail/protocol";
import { BLANK, type MailDraft } from "./mail-draft.ts";
import { isOutside } from "./outside-mail.tsx";

export const replyName = ({ handle }: AgentSummary, messageId: string) => `${handle} ${messageId}`;

/** Mail that is sealed, or fails its check, has no subject. */
export const canAnswer = (message: WebmailMessage) => message.subject !== null && !isOutside(message);

/** As the `reply` tool chooses them. They are whole addresses, which no alias can stand in for. */
export function recipientsOf({ address }: AgentSummary, message: WebmailMessage, toAll = false) {
  const split = (list: string | null) => (list ? list.split(", ") : []);
  const direct = split(message.from === address ? message.to : message.from);
  const others = (list: string | null) =>
    toAll ? split(list).filter((other) => other !== address && !direct.includes(other)) : [];
  return { to: [...direct, ...others(message.to)].join(", "), cc: others(message.cc).join(", ") };
}

export function blankReply(agent: AgentSummary, message: WebmailMessage): MailDraft {
  const { id, thread_id, from, received_at, subject } = message;
  return {
    ...BLANK,
    ...recipientsOf(agent, message),
    // A sender who seals its own mail can put half a character there, which no tool takes.
    subject: replySubject(subject ?? "").replace(/\p{Cs}/gu, "\ufffd"),
    answers: { id, thread_id, from, received_at },
  };
}
