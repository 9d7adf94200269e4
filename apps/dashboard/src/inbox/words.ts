// For the banner and the notification alike. The service worker loads this, so it imports no code.
import type { InboxAttention } from "@agentmail/protocol";

export const ROOM_WORDS = {
  low: "Your inbox is nearly full.",
  refusing: "Your inbox is full, and has refused mail from your agents.",
};

export function describeWaiting({ inbox_waiting = 0, inbox_questions = 0 }: Partial<InboxAttention>): string {
  const others = inbox_waiting - inbox_questions;
  const asked = inbox_questions === 1 ? "1 message waits" : `${inbox_questions} messages wait`;
  const unread = `${others} ${inbox_questions > 0 ? "other " : ""}${others === 1 ? "message" : "messages"}`;
  return [
    inbox_questions > 0 && `${asked} for your answer.`,
    others > 0 && `You have not read ${unread} from your agents.`,
  ]
    .filter(Boolean)
    .join(" ");
}
