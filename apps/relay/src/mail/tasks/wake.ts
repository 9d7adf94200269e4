import { findAgentsToWake } from "@agentmail/db";
import type { Relay } from "../../platform/relay.ts";

/** Call it after the commit of anything that may have changed tasks since then, a deletion included. It never throws. */
export async function wakeForTasks(relay: Relay, since: number): Promise<void> {
  if (relay.domains.public) relay.onOutboxQueued();
  try {
    const concerned = await findAgentsToWake(relay.db, since);
    if (concerned.length > 0) relay.wakeups.announce(concerned.map(({ handle }) => handle));
    if (concerned.some(({ hasWebhook }) => hasWebhook)) relay.onWebhookQueued();
  } catch (error) {
    // The waiters' poll makes up for it.
    relay.log.fault("task.wake_failed", error);
  }
}
