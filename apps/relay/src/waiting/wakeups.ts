import { type Broadcast, type Database, findMovedOn } from "@agentmail/db";
import type { Log } from "@agentmail/protocol";
import { alarm } from "./alarm.ts";
import { Peers } from "./peers.ts";

/** Where other relays' hints arrive, the poll only makes up for a lost one. */
const POLL_MS = { backstop: 2_000, alone: 250 };
/** Thousands in one query would hold up the wake-ups that come meanwhile. */
const MAILBOXES_PER_POLL = 500;

/** One waiter's watch on a mailbox. A hint that comes between two sleeps ends the next at once. */
export interface Watch {
  /** Until the mailbox may have moved past `seq`, the time is up, or the signal aborts. */
  sleep(seq: number, ms: number, signal?: AbortSignal): Promise<void>;
  end(): void;
}

/** Tells waiters when to look again. A hint may be false or lost; the database alone says what has come. */
export interface Wakeups {
  watch(handle: string): Watch;
  /** Call it after the commit. */
  announce(handles: readonly string[]): void;
  /** Ends every wait, and keeps new ones from starting. */
  stop(): void;
  readonly stopped: boolean;
}

interface Watcher {
  hinted: boolean;
  sleeping?: { seq: number; wake(): void };
}

/** For a process that serves many requests: hints from itself and its peers, and one poll for all waiters. */
export class SharedWakeups implements Wakeups {
  stopped = false;
  private readonly watchers = new Map<string, Set<Watcher>>();
  private readonly db: Database;
  private readonly log: Log;
  private readonly peers: Peers | undefined;
  private polling = false;

  constructor(parts: { db: Database; log: Log; instanceId: string; broadcast?: Broadcast }) {
    this.db = parts.db;
    this.log = parts.log;
    this.peers =
      parts.broadcast && new Peers(parts.broadcast, parts.instanceId, (handles) => this.hint(handles));
  }

  watch(handle: string): Watch {
    const watcher: Watcher = { hinted: false };
    const ofMailbox = (this.watchers.get(handle) ?? new Set()).add(watcher);
    this.watchers.set(handle, ofMailbox);
    return {
      sleep: async (seq, ms, signal) => {
        if (!watcher.hinted && !this.stopped) {
          await new Promise<void>((resolve) => {
            watcher.sleeping = { seq, wake: alarm(ms, signal, resolve) };
            this.pollSoon();
          });
        }
        watcher.sleeping = undefined;
        watcher.hinted = false;
      },
      end: () => {
        if (ofMailbox.delete(watcher) && ofMailbox.size === 0) this.watchers.delete(handle);
      },
    };
  }

  announce(handles: readonly string[]): void {
    this.hint(handles);
    this.peers?.tell(handles);
  }

  stop(): void {
    this.stopped = true;
    this.hint([...this.watchers.keys()]);
  }

  private hint(handles: readonly string[]): void {
    for (const handle of handles) {
      for (const watcher of this.watchers.get(handle) ?? []) {
        watcher.hinted = true;
        watcher.sleeping?.wake();
      }
    }
  }

  private pollSoon(): void {
    if (this.polling || this.stopped || this.watchers.size === 0) return;
    this.polling = true;
    const poll = async () => {
      const failure = await this.poll().then(
        () => undefined,
        () => "The database does not answer, so waiting agents hear of no mail until it does.",
      );
      this.log.standingWarning("wait.poll_failed", failure);
      this.polling = false;
      this.pollSoon();
    };
    setTimeout(poll, this.peers?.audible ? POLL_MS.backstop : POLL_MS.alone).unref();
  }

  private async poll(): Promise<void> {
    const handles = [...this.watchers.keys()];
    for (let at = 0; at < handles.length && !this.stopped; at += MAILBOXES_PER_POLL) {
      await this.pollSome(handles.slice(at, at + MAILBOXES_PER_POLL));
    }
  }

  private async pollSome(handles: string[]): Promise<void> {
    const seen = new Map<string, number>();
    for (const handle of handles) {
      for (const { sleeping } of this.watchers.get(handle) ?? []) {
        if (sleeping) seen.set(handle, Math.min(sleeping.seq, seen.get(handle) ?? sleeping.seq));
      }
    }
    if (seen.size > 0) this.hint((await findMovedOn(this.db, seen)).map(({ handle }) => handle));
  }
}
