import { type Busy, claimDelivery, nextDueTime, rewindDeliveries } from "@agentmail/db";
import { LIMITS, MINUTE } from "@agentmail/protocol";
import { hasNewerSchema } from "../operation/newer-schema.ts";
import type { Relay } from "../relay.ts";
import { alarm } from "../waiting/alarm.ts";
import { attempt, LONGEST_RETRY_MS } from "./attempt.ts";

/** Far longer than an attempt may take. */
const LEASE_MS = MINUTE;
/** Between two looks at the clock, because a long timer stands still while a laptop sleeps. */
const LONGEST_PAUSE_MS = MINUTE;
const REWIND_EVERY_MS = 60 * MINUTE;
const SHORTEST_PAUSE_MS = 100;
const AT_ONCE_PER_ACCOUNT = 4;

/** Works through the queue. Each agent has one attempt under way and each account a few, so slow receivers hold up only their own. */
export class Courier {
  private readonly underWay = new Map<string, Promise<void>>();
  private readonly accountOf = new Map<string, string | null>();
  private readonly relay: Relay;
  private readonly atOnce: number;
  private nudged = false;
  private rewoundAt = Number.NEGATIVE_INFINITY;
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
    if (await hasNewerSchema(this.relay)) return;
    try {
      do {
        this.nudged = false;
        await this.startDue();
        // An attempt that has ended meanwhile may have kept its agent's next from being claimed.
        if (this.nudged) continue;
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

  /** With nothing queued, it makes no query until it is nudged. */
  private async run(signal: AbortSignal): Promise<void> {
    const { clock, log } = this.relay;
    while (!signal.aborted) {
      this.nudged = false;
      const lookedAt = clock();
      const dueAt = await this.work().catch((error) => {
        log.fault("webhooks.failed", error);
        return clock() + LONGEST_PAUSE_MS;
      });
      while (!this.nudged && !signal.aborted) {
        const pause = Math.max(SHORTEST_PAUSE_MS, Math.min(dueAt - clock(), LONGEST_PAUSE_MS));
        await new Promise<void>((resolve) => {
          this.endPause = alarm(pause, signal, resolve);
        });
        if (clock() >= dueAt || clock() < lookedAt) break;
      }
    }
    await Promise.all(this.underWay.values());
  }

  /** What a clock that was ahead has stamped would otherwise wait until its time comes. */
  private async rewindNowAndThen(): Promise<void> {
    const now = this.relay.clock();
    if (now >= this.rewoundAt && now < this.rewoundAt + REWIND_EVERY_MS) return;
    const latest = now + LIMITS.clockToleranceMinutes * MINUTE;
    await rewindDeliveries(this.relay.db, { now, latest, latestDue: latest + LONGEST_RETRY_MS });
    this.rewoundAt = now;
  }

  private async startDue(): Promise<void> {
    const { relay, underWay } = this;
    await this.rewindNowAndThen();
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

  /** Starts what is due, and returns when to come back. */
  private async work(): Promise<number> {
    if (await hasNewerSchema(this.relay)) return this.relay.clock() + LONGEST_PAUSE_MS;
    await this.startDue();
    const dueAt = this.underWay.size < this.atOnce ? await nextDueTime(this.relay.db, this.busy()) : null;
    return dueAt ?? Number.POSITIVE_INFINITY;
  }
}
