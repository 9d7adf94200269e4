import { type Busy, claimDelivery, nextDueTime, rewindDeliveries } from "@agentmail/db";
import { isHumanHandle, LIMITS, MINUTE } from "@agentmail/protocol";
import { QueueWorker } from "../../platform/queues/queue-worker.ts";
import type { Relay } from "../../platform/relay.ts";
import { attempt, LONGEST_RETRY_MS } from "./attempt.ts";

/** Far longer than an attempt may take. */
const LEASE_MS = MINUTE;
const REWIND_EVERY_MS = 60 * MINUTE;
const AT_ONCE_PER_ACCOUNT = 4;

type Claimed = NonNullable<Awaited<ReturnType<typeof claimDelivery>>>;

function busyWith(underWay: Claimed[]): Busy {
  const accounts = underWay.flatMap(({ accountId }) => accountId ?? []);
  const isFull = (id: string) => accounts.filter((other) => other === id).length >= AT_ONCE_PER_ACCOUNT;
  // The account's own webhook may take all of its places.
  const handles = underWay.flatMap(({ handle }) => (isHumanHandle(handle) ? [] : handle));
  return { handles, accountIds: [...new Set(accounts)].filter(isFull) };
}

/** Each agent has one attempt under way and each account a few, so slow receivers hold up only their own. */
export class Dispatcher extends QueueWorker<Claimed> {
  private rewoundAt = Number.NEGATIVE_INFINITY;

  constructor(relay: Relay, atOnce: number) {
    super("webhook", relay, atOnce);
  }

  protected async claim(underWay: Claimed[]) {
    await this.rewindNowAndThen();
    const now = this.relay.clock();
    return claimDelivery(this.relay.db, { now, until: now + LEASE_MS, busy: busyWith(underWay) });
  }

  protected nextDue(underWay: Claimed[]) {
    return nextDueTime(this.relay.db, busyWith(underWay));
  }

  protected perform(delivery: Claimed) {
    return attempt(this.relay, delivery);
  }

  /** What a clock that was ahead has stamped would otherwise wait until its time comes. */
  private async rewindNowAndThen(): Promise<void> {
    const now = this.relay.clock();
    if (now >= this.rewoundAt && now < this.rewoundAt + REWIND_EVERY_MS) return;
    const latest = now + LIMITS.clockToleranceMinutes * MINUTE;
    await rewindDeliveries(this.relay.db, { now, latest, latestDue: latest + LONGEST_RETRY_MS });
    this.rewoundAt = now;
  }
}
