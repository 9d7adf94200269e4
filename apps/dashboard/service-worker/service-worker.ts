// Shows a push, and opens the dashboard from it. It caches nothing, and sees none of the page's requests.

import type { Attention } from "@agentmail/protocol";
import { describeUnseen } from "../src/approvals/notice-words.ts";
import { describeWaiting, ROOM_WORDS } from "../src/inbox/words.ts";

declare const self: ServiceWorkerGlobalScope;

/** The most pressing first. Its page is the one that a click opens. */
const NEWS: [cause: keyof Attention, words: string, page: string][] = [
  ["recovery_at", "The operator has asked to give your account a new passkey.", "/approvals"],
  ["failed_requests", "Something that you approved has not gone through.", "/approvals"],
  ["pending", "A request waits for your approval.", "/approvals"],
  ["contact_requests", "An agent on another relay asks to write to yours.", "/approvals"],
  ["silent_bridges", "A bridge has gone silent.", "/bridges"],
  ["lapsed_sign_ins", "The sign-in of a mail account has lapsed.", "/bridges"],
];

/** A push carries nothing, so the words come from the relay, if this browser is still signed in. */
async function describe(): Promise<{ body: string; page: string }> {
  const attention: Partial<Attention> = await fetch("/v1/account/attention", {
    signal: AbortSignal.timeout(5_000),
  })
    .then((response) => response.json())
    .catch(() => ({}));
  const news = NEWS.filter(([cause]) => attention[cause]);
  const { newest_notice, unseen_notices = 1 } = attention;
  if (attention.inbox_waiting)
    news.push([
      "inbox_waiting",
      describeWaiting(attention),
      attention.inbox_questions ? "/inbox/questions" : "/inbox",
    ]);
  if (attention.inbox_room === "refusing") news.push(["inbox_room", ROOM_WORDS.refusing, "/inbox"]);
  if (newest_notice)
    news.push(["newest_notice", describeUnseen(newest_notice, unseen_notices), "/approvals"]);
  return {
    body: news.map(([, words]) => words).join(" ") || "Something needs your attention.",
    page: news[0]?.[2] ?? "/approvals",
  };
}

async function notify(): Promise<void> {
  const { body, page } = await describe();
  const options = { body, data: page, icon: "/icon-192.png", tag: "attention", renotify: true };
  await self.registration.showNotification("AgentMail Relay", options);
}

self.addEventListener("install", () => void self.skipWaiting());
self.addEventListener("push", (event) => event.waitUntil(notify()));
self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(self.clients.openWindow(event.notification.data ?? "/"));
});
