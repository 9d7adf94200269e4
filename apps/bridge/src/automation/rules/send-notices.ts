import type { Bridge } from "../../core/bridge.ts";
import { currentRules } from "../../mail/rule-lifecycle.ts";
import { markTold, untoldNotices } from "../../store/notices.ts";

/** The relay shows the news in the dashboard, and pushes it. It learns the rule's name and no more. */
export async function sendNotices(bridge: Bridge, signal: AbortSignal): Promise<boolean> {
  const { db, relay } = bridge;
  // A rule also ends while no mail comes.
  currentRules(bridge);
  for (const { id, uuid, news, rule } of untoldNotices(db)) {
    await relay("tell", { id: uuid, news, rule }, signal);
    markTold(db, id);
  }
  return false;
}
