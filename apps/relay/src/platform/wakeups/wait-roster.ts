import { type Database, recordWaits } from "@agentmail/db";
import type { Log } from "@agentmail/protocol";

/** A killed relay's waits show for this long at most. */
const LIFE_MS = 12_000;
const RENEW_MS = 4_000;
/** Changes that come together share a write, and a wait that goes on where another ended needs none. */
const TICK_MS = 100;

/** Who waits for mail here. Only while another relay could ask is it written to the database. */
export class WaitRoster {
  readonly id = crypto.randomUUID();
  private readonly open = new Map<string, number>();
  private readonly written = new Set<string>();
  private readonly changed = new Set<string>();
  private renewedAt = Number.NEGATIVE_INFINITY;
  private timer: NodeJS.Timeout | undefined;
  private writing = Promise.resolve();
  private readonly parts: { db: Database; log: Log };
  private readonly isAlone: () => boolean;

  constructor(parts: { db: Database; log: Log }, isAlone = () => false) {
    this.parts = parts;
    this.isAlone = isAlone;
  }

  has(handle: string): boolean {
    return this.open.has(handle);
  }

  /** Returns the function that ends the wait. */
  enter(handle: string): () => void {
    this.count(handle, 1);
    return () => this.count(handle, -1);
  }

  /** Writes what has changed, now. It never rejects. */
  flush(): Promise<void> {
    this.writing = this.writing.then(() => this.write());
    return this.writing;
  }

  private count(handle: string, step: number): void {
    const waits = (this.open.get(handle) ?? 0) + step;
    if (waits > 0) this.open.set(handle, waits);
    else this.open.delete(handle);
    this.changed.add(handle);
    this.tickSoon();
  }

  private tickSoon(): void {
    if (this.timer || this.open.size + this.changed.size === 0) return;
    this.timer = setTimeout(async () => {
      await this.flush();
      this.timer = undefined;
      this.tickSoon();
    }, TICK_MS);
    // Workers may have no `unref`.
    this.timer.unref?.();
  }

  private async write(): Promise<void> {
    const changed = [...this.changed];
    this.changed.clear();
    const ended = changed.filter((handle) => !this.has(handle) && this.written.delete(handle));
    let waiting: string[] = [];
    if (this.isAlone()) {
      this.renewedAt = Number.NEGATIVE_INFINITY;
    } else if (performance.now() - this.renewedAt >= RENEW_MS) {
      this.renewedAt = performance.now();
      waiting = [...this.open.keys()];
    } else {
      waiting = changed.filter((handle) => this.has(handle) && !this.written.has(handle));
    }
    if (waiting.length + ended.length === 0) return;
    for (const handle of waiting) this.written.add(handle);
    // The next renewal makes up for a failed write, and a row that was not deleted lapses.
    const failure = await recordWaits(this.parts.db, this.id, { waiting, ended, lifeMs: LIFE_MS }).then(
      () => undefined,
      () => "The database takes no writes, so other relays cannot see which agents wait here.",
    );
    this.parts.log.standingWarning("presence.not_written", failure);
  }
}
