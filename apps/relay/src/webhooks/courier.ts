import { type Busy, claimDelivery, nextDueTime } from "@agentmail/db";
import { MINUTE } from "@agentmail/protocol";
import type { Relay } from "../relay.ts";
import { alarm } from "../waiting/alarm.ts";
import { attempt } from "./attempt.ts";

/** Far longer than an attempt may take. */
const LEASE_MS = MINUTE;
/** Finds what a relay that has died had queued. */
const LONGEST_PAUSE_MS = MINUTE;
const SHORTEST_PAUSE_MS = 100;
const AT_ONCE_PER_ACCOUNT = 4;

/** Works through the queue. Each agent has one attempt under way and each account a few, so slow receivers hold up only their own. */
export class Courier {
  private readonly underWay = new Map<string, Promise<void>>();
  private readonly accountOf = new Map<string, string | null>();
  private readonly relay: Relay;
  private readonly atOnce: number;
  private nudged = false;
  private endPause: (() => void) | undefined;

  constructor(relay: Relay, atOnce: number) {
    this.relay = relay;
    this.atOnce = atOnce;
  }

  /** Says that something may be due. */
  nudge(): void {
    this.nudged = true;
    this.endPause?.();
  }

  /** Until nothing is due, or the signal aborts. */
  async drain(signal?: AbortSignal): Promise<void> {
    try {
      do {
        await this.startDue();
        if (this.underWay.size === 0) break;
        await Promise.race(this.underWay.values());
      } while (!signal?.aborted);
    } finally {
      await Promise.all(this.underWay.values());
    }
  }

  /** Returns the way to stop it, which lets the attempts under way end. */
  start(): () => Promise<void> {
    const stopping = new AbortController();
    const running = this.run(stopping.signal);
    return () => {
      stopping.abort();
      return running;
    };
  }

  private async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      this.nudged = false;
      const pause = await this.startDue()
        .then(() => this.timeUntilDue())
        .catch((error) => {
          this.relay.log.fault("webhooks.failed", error);
          return LONGEST_PAUSE_MS;
        });
      if (this.nudged) continue;
      await new Promise<void>((resolve) => {
        this.endPause = alarm(pause, signal, resolve);
      });
    }
    await Promise.all(this.underWay.values());
  }

  private async startDue(): Promise<void> {
    const { relay, underWay } = this;
    while (underWay.size < this.atOnce) {
      const now = relay.clock();
      const delivery = await claimDelivery(relay.db, {
        now,
        until: now + LEASE_MS,
        busy: this.busy(),
      });
      if (!delivery) return;
      const attempting = attempt(relay, delivery)
        .catch((error) => relay.log.fault("webhook.failed", error))
        .finally(() => {
          underWay.delete(delivery.handle);
          this.accountOf.delete(delivery.handle);
          this.nudge();
        });
      underWay.set(delivery.handle, attempting);
      this.accountOf.set(delivery.handle, delivery.accountId);
    }
  }

  private busy(): Busy {
    const accounts = [...this.accountOf.values()].filter((id) => id !== null);
    const isFull = (id: string) => accounts.filter((other) => other === id).length >= AT_ONCE_PER_ACCOUNT;
    return { handles: [...this.underWay.keys()], accountIds: [...new Set(accounts)].filter(isFull) };
  }

  private async timeUntilDue(): Promise<number> {
    const { db, clock } = this.relay;
    const dueAt = this.underWay.size < this.atOnce ? await nextDueTime(db, this.busy()) : null;
    return Math.max(
      SHORTEST_PAUSE_MS,
      Math.min((dueAt ?? Number.POSITIVE_INFINITY) - clock(), LONGEST_PAUSE_MS),
    );
  }
}
