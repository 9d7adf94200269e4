// Whether the database takes writes, as far as this relay knows.
import { type Database, keepReserve, makeVisibilityMaps, probeWrites } from "@agentmail/db";
import { type StorageTrouble, storageTroubleOf } from "@agentmail/mailbox";
import { type Clock, HOUR, type Log } from "@agentmail/protocol";

export const STORAGE_ADVICE: Record<StorageTrouble, string> = {
  disk_full:
    "The database's disk is full, so new mail is refused. Stored mail can still be read. Free some space, or get a larger disk or plan.",
  read_only:
    "The database is read-only, so new mail is refused. Stored mail can still be read. Hosts do that when its disk is full or over quota: free some space there. If it is a replica, name the primary in DATABASE_URL.",
};

const PROBE_EVERY_MS = 5_000;

interface Watched {
  db: Database;
  clock: Clock;
  log: Log;
}

export class StorageWatch {
  trouble: StorageTrouble | undefined;
  /** When the database last answered a health check. Undefined if anything has failed since. */
  answeredAt: number | undefined;
  private probedAt = Number.NEGATIVE_INFINITY;
  private readonly parts: Watched;

  constructor(parts: Watched) {
    this.parts = parts;
  }

  /** Every fault is logged, whichever request or chore met it, so the log is where a refused write shows. */
  watching(log: Log): Log {
    return {
      ...log,
      fault: (event, error) => {
        log.fault(event, error);
        const trouble = storageTroubleOf(error);
        if (trouble) this.note(trouble);
        else this.answeredAt = undefined;
      },
      standingWarning: (event, advice) => {
        log.standingWarning(event, advice);
        if (event === "schema.newer" && advice) this.answeredAt = undefined;
      },
      forRequest: (id) => this.watching(log.forRequest(id)),
    };
  }

  /** Tries a write, and if that works prepares for a full disk. */
  async probe(): Promise<void> {
    const { db, clock } = this.parts;
    this.probedAt = clock();
    try {
      await probeWrites(db);
      await makeVisibilityMaps(db);
      await keepReserve(db);
      this.note(undefined);
    } catch (error) {
      const trouble = storageTroubleOf(error);
      if (trouble) this.note(trouble);
      else this.parts.log.fault("write_probe.failed", error);
    }
  }

  /** The trouble, unless it turns out to be over. An idle relay seldom asks, so that its database can sleep. */
  async recheck({ isIdle }: { isIdle: boolean }): Promise<StorageTrouble | undefined> {
    const age = Math.abs(this.parts.clock() - this.probedAt);
    if (this.trouble && age >= (isIdle ? HOUR : PROBE_EVERY_MS)) await this.probe();
    return this.trouble;
  }

  private note(trouble: StorageTrouble | undefined): void {
    this.trouble = trouble;
    this.parts.log.standingWarning("storage.unwritable", trouble && STORAGE_ADVICE[trouble]);
  }
}
