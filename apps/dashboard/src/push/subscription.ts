import { useEffect } from "react";
import { account, queryClient } from "../api/index.ts";

export const PUSH_KEY = "push";

export const isOffered = "serviceWorker" in navigator && "PushManager" in globalThis;

export const findSubscription = async () =>
  (await navigator.serviceWorker.getRegistration())?.pushManager.getSubscription();

export const describeSubscription = (subscription: PushSubscription) => ({
  endpoint: subscription.endpoint,
  keys: subscription.toJSON().keys,
});

/** Pushes end with a session. This carries them on if they are the new session's account's, and else stops them. */
async function resumePushes(): Promise<void> {
  const subscription = isOffered && (await findSubscription());
  if (!subscription) return;
  await account("POST", "/push/resume", describeSubscription(subscription));
  await queryClient.invalidateQueries({ queryKey: [PUSH_KEY] });
}

/** For a screen that is shown anew after each sign-in. If it fails, the switch under Approvals shows that they are off. */
export function useResumedPushes(): void {
  useEffect(() => {
    resumePushes().catch(() => {});
  }, []);
}
