import { MINUTE } from "@agentmail/protocol";
import { hasNewerSchema } from "../monitoring/newer-schema.ts";
import type { Relay } from "../relay.ts";
import { alarm } from "../wakeups/alarm.ts";

/** Between two looks at the clock, because a long timer stands still while a laptop sleeps. */
const LONGEST_PAUSE_MS = MINUTE;
const SHORTEST_PAUSE_MS = 100;

/** Works through a queue in the database, a few jobs at a time. */
export abstract class QueueWorker<Job> {
  protected readonly relay: Relay;
  private readonly running = new Map<Job, Promise<void>>();
  private readonly name: string;
  private readonly atOnce: number;
  private nudged = false;
  private endPause: (() => void) | undefined;

  constructor(name: string, relay: Relay, atOnce: number) {
    this.name = name;
    this.relay = relay;
    this.atOnce = atOnce;
  }

  /** Takes a job that is due, and may run beside those under way. */
  protected abstract claim(underWay: Job[]): Promise<Job | undefined>;
  /** When `claim` will next find one. */
  protected abstract nextDue(underWay: Job[]): Promise<number | null>;
  /** A long job should end soon after the signal. */
  protected abstract perform(job: Job, signal?: AbortSignal): Promise<void>;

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
        await this.startDue(signal);
        // A job that has ended meanwhile may have kept the next from being claimed.
        if (this.nudged) continue;
        if (this.running.size === 0) break;
        // The end of a job nudges too.
        await new Promise<void>((resume) => {
          this.endPause = resume;
        });
      } while (!signal?.aborted);
    } finally {
      await Promise.all(this.running.values());
    }
  }

  /** Returns the way to stop it, which lets the jobs under way end. */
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
      const dueAt = await this.work(signal).catch((error) => {
        log.fault(`${this.name}s.failed`, error);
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
    await Promise.all(this.running.values());
  }

  private async startDue(signal?: AbortSignal): Promise<void> {
    const { running } = this;
    while (running.size < this.atOnce && !signal?.aborted) {
      const job = await this.claim([...running.keys()]);
      if (!job) return;
      const performing = this.perform(job, signal)
        .catch((error) => this.relay.log.fault(`${this.name}.failed`, error))
        .finally(() => {
          running.delete(job);
          this.nudge();
        });
      running.set(job, performing);
    }
  }

  /** Starts what is due, and returns when to come back. */
  private async work(signal: AbortSignal): Promise<number> {
    if (await hasNewerSchema(this.relay)) return this.relay.clock() + LONGEST_PAUSE_MS;
    await this.startDue(signal);
    const dueAt = this.running.size < this.atOnce ? await this.nextDue([...this.running.keys()]) : null;
    return dueAt ?? Number.POSITIVE_INFINITY;
  }
}
