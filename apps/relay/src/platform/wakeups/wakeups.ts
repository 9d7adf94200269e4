import { type Database, findMovedOn } from "@agentmail/db";
import { type Log, MINUTE } from "@agentmail/protocol";
import QuickLRU from "quick-lru";
import { alarm } from "./alarm.ts";
import { type PeerParts, Peers, type Presence } from "./peers.ts";

/** Unless a peer is silent, the poll only makes up for a lost hint, or for a writer that is no relay. */
export const POLL_MS: Record<Presence, number> = { none: 40_000, telling: 2_000, silent: 250 };
/** Thousands in one query would hold up the wake-ups that come meanwhile. */
const MAILBOXES_PER_POLL = 500;
/** For a watch on something that is no mailbox, which the poll passes over. */
export const NO_SEQ = Number.MAX_SAFE_INTEGER;

/** One waiter's watch on a mailbox. A hint that comes between two sleeps ends the next at once. */
export interface Watch {
  /** On a lone relay, the `seq` of the last watch on this mailbox, if that saw nothing come and no hint came since. */
  readonly quietAt?: number;
  /** Until the mailbox may have moved past `seq`, the time is up, or the signal aborts. False if a look would be in vain. */
  sleep(seq: number, ms: number, signal?: AbortSignal): Promise<boolean>;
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
  /** Absent on Workers. */
  readonly peers?: Peers;
}

interface Watcher {
  hinted: boolean;
  sleeping?: { seq: number; wake(): void };
}

/** For a process that serves many requests: hints from itself and its peers, and one poll for all waiters. */
export class SharedWakeups implements Wakeups {
  stopped = false;
  readonly peers: Peers;
  private presence: Presence = "silent";
  private readonly watchers = new Map<string, Set<Watcher>>();
  private readonly quiet = new QuickLRU<string, number>({ maxSize: 10_000, maxAge: MINUTE });
  private readonly db: Database;
  private readonly log: Log;
  private nextPoll: NodeJS.Timeout | undefined;
  private polling = false;

  constructor(parts: PeerParts & { log: Log }) {
    this.db = parts.db;
    this.log = parts.log;
    this.peers = new Peers(parts, {
      onHint: (handles) => this.hint(handles),
      onChange: () => this.followPresence(),
    });
  }

  watch(handle: string): Watch {
    const watcher: Watcher = { hinted: false };
    const ofMailbox = (this.watchers.get(handle) ?? new Set()).add(watcher);
    this.watchers.set(handle, ofMailbox);
    let quietAt: number | undefined;
    return {
      quietAt: this.quiet.get(handle),
      sleep: async (seq, ms, signal) => {
        if (!watcher.hinted && !this.stopped) {
          await new Promise<void>((resolve) => {
            watcher.sleeping = { seq, wake: alarm(ms, signal, resolve) };
            this.pollSoon();
          });
        }
        quietAt = watcher.hinted || this.presence !== "none" ? undefined : seq;
        watcher.sleeping = undefined;
        watcher.hinted = false;
        return quietAt === undefined;
      },
      end: () => {
        if (quietAt !== undefined && !watcher.hinted) this.quiet.set(handle, quietAt);
        if (ofMailbox.delete(watcher) && ofMailbox.size === 0) this.watchers.delete(handle);
      },
    };
  }

  announce(handles: readonly string[]): void {
    this.hint(handles);
    this.peers.tell(handles);
  }

  stop(): void {
    this.stopped = true;
    this.hint([...this.watchers.keys()]);
  }

  private hint(handles: readonly string[]): void {
    for (const handle of handles) {
      this.quiet.delete(handle);
      for (const watcher of this.watchers.get(handle) ?? []) {
        watcher.hinted = true;
        watcher.sleeping?.wake();
      }
    }
  }

  private followPresence(): void {
    const [before, now] = [this.presence, this.peers.presence];
    if (now === before) return;
    this.presence = now;
    if (before === "none" || now === "none") {
      // A peer may have written just before it was noticed, or just before it went.
      this.quiet.clear();
      this.hint([...this.watchers.keys()]);
    }
    if (POLL_MS[now] > POLL_MS[before]) return;
    clearTimeout(this.nextPoll);
    this.nextPoll = undefined;
    this.pollSoon();
  }

  private pollSoon(): void {
    if (this.nextPoll || this.polling || this.stopped || this.watchers.size === 0) return;
    const poll = async () => {
      this.nextPoll = undefined;
      this.polling = true;
      const failure = await this.poll().then(
        () => undefined,
        () => "The database does not answer, so waiting agents hear of no mail until it does.",
      );
      this.log.standingWarning("wait.poll_failed", failure);
      this.polling = false;
      this.pollSoon();
    };
    this.nextPoll = setTimeout(poll, POLL_MS[this.presence]).unref();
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
        if (sleeping && sleeping.seq < (seen.get(handle) ?? NO_SEQ)) seen.set(handle, sleeping.seq);
      }
    }
    if (seen.size > 0) this.hint((await findMovedOn(this.db, seen)).map(({ handle }) => handle));
  }
}
