// A Worker has no loop of its own, so its requests and its cron trigger take the outbox to the other relays.
import { Courier } from "../mail/federation/outgoing/courier.ts";
import type { Relay } from "../platform/relay.ts";
import { afterAnswer } from "./request-database.ts";

/** An answer leaves a Worker half a minute, and the last request may take ten seconds. */
const BUDGET_MS = 15_000;
const LONGEST_PAUSE_MS = 5_000;

/** As this isolate last saw it. */
let dueAt = Number.POSITIVE_INFINITY;

/** Returns when more is due. Of a Worker's six connections, the database may have three. */
export async function sendOutbox(relay: Relay, budgetMs: number): Promise<number> {
  const courier = new Courier(relay, 3);
  const signal = AbortSignal.timeout(budgetMs);
  try {
    for (;;) {
      await courier.drain(signal);
      dueAt = (await courier.nextDue()) ?? Number.POSITIVE_INFINITY;
      const pause = dueAt - relay.clock();
      if (signal.aborted || pause > LONGEST_PAUSE_MS) break;
      await new Promise((resume) => setTimeout(resume, Math.max(pause, 100)));
    }
  } catch (error) {
    relay.log.fault("couriers.failed", error);
    dueAt = relay.clock() + LONGEST_PAUSE_MS;
  }
  return dueAt;
}

/** At once, because the request may wait for the other relay's answer. */
export function startOutbox(relay: Relay): void {
  const sending = sendOutbox(relay, BUDGET_MS);
  afterAnswer(crypto.randomUUID(), async () => void (await sending));
}

export function resumeOutboxIfDue(relay: Relay): void {
  if (relay.clock() < dueAt) return;
  dueAt = Number.POSITIVE_INFINITY;
  startOutbox(relay);
}
