import { pause } from "../../platform/loop.ts";
import { inDoubt, type ProviderError, unavailable } from "../mail-provider.ts";
import type { Connection } from "./connection.ts";
import type { Dialer } from "./dialer.ts";
import { ConnectionLost, closedError, TooManyConnections } from "./faults.ts";

/** With the watchers' three, this leaves four of the usual ten to the owner's own mail programs. */
const SIZE = 3;

/** Bulk work never takes the last connection, and waits behind live calls. */
export type Lane = "live" | "bulk";

interface Waiter {
  lane: Lane;
  admit(): void;
}

interface Resting {
  connection: Connection;
  since: number;
  timer: NodeJS.Timeout;
}

export class Pool {
  /** Asked when the server allows the pool no connection at all. Says whether one of the account's others was closed. */
  makeRoom = (): boolean => false;
  readonly #dialer: Dialer;
  readonly #busy = { live: 0, bulk: 0 };
  readonly #waiters: Waiter[] = [];
  readonly #resting: Resting[] = [];
  #lent = 0;
  #crowding = { size: SIZE, until: 0 };

  constructor(dialer: Dialer) {
    this.#dialer = dialer;
    dialer.closing.addEventListener("abort", () => this.#closeResting());
  }

  /**
   * Lends a connection. If that is lost, `work` runs once more on a new one, unless it had begun a change. It must
   * not ask the pool for a second connection.
   */
  async use<T>(lane: Lane, work: (connection: Connection) => Promise<T>): Promise<T> {
    for (let isRetry = false; ; isRetry = true) {
      const connection = await this.#borrow(lane);
      const { changes } = connection;
      try {
        return await work(connection);
      } catch (error) {
        if (!(error instanceof ConnectionLost)) throw error;
        // Whatever cut this one has probably cut the others.
        this.#closeResting();
        if (connection.changes > changes) throw this.#inDoubt();
        if (isRetry) throw error;
      } finally {
        this.#lent--;
        this.#rest(connection);
        this.#leave(lane);
      }
    }
  }

  #inDoubt(): ProviderError {
    return inDoubt(
      `The connection to ${this.#dialer.account.imap.host} was lost in the middle of a change, which may have been made. No mail is lost. Look at the folders before trying again.`,
    );
  }

  async #borrow(lane: Lane): Promise<Connection> {
    for (;;) {
      await this.#enter(lane);
      try {
        const connection = (await this.#wake()) ?? (await this.#dialer.connect());
        this.#lent++;
        return connection;
      } catch (error) {
        const size = this.#lent + this.#resting.length;
        const canShare = error instanceof TooManyConnections && size > 0;
        if (canShare) this.#crowding = { size, until: performance.now() + this.#dialer.timing.crowded };
        this.#leave(lane);
        if (canShare) continue;
        if (!(error instanceof TooManyConnections && this.makeRoom())) throw error;
        // The server needs a moment to notice.
        await pause(this.#dialer.timing.makingRoom, this.#dialer.closing);
      }
    }
  }

  #enter(lane: Lane): Promise<void> {
    if (this.#dialer.closing.aborted) return Promise.reject(closedError());
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.#waiters.splice(this.#waiters.indexOf(waiter), 1);
        reject(unavailable("The mail account is busy with other calls. Try again later."));
      }, this.#dialer.timing.queue);
      const waiter = {
        lane,
        admit() {
          clearTimeout(timer);
          resolve();
        },
      };
      this.#waiters.push(waiter);
      this.#admit();
    });
  }

  #leave(lane: Lane): void {
    this.#busy[lane]--;
    this.#admit();
  }

  #admit(): void {
    const size = performance.now() < this.#crowding.until ? this.#crowding.size : SIZE;
    while (this.#busy.live + this.#busy.bulk < size) {
      const hasRoomForBulk = this.#busy.bulk < Math.max(1, size - 1);
      const waiter =
        this.#waiters.find(({ lane }) => lane === "live") ?? (hasRoomForBulk ? this.#waiters[0] : undefined);
      if (!waiter) return;
      this.#waiters.splice(this.#waiters.indexOf(waiter), 1);
      this.#busy[waiter.lane]++;
      waiter.admit();
    }
  }

  /** The one used last, so that those beyond need grow old and are closed. */
  async #wake(): Promise<Connection | null> {
    const resting = this.#resting.pop();
    if (!resting) return null;
    const { connection, since, timer } = resting;
    const { restBeforeProbe, probe } = this.#dialer.timing;
    clearTimeout(timer);
    if (Math.abs(Date.now() - since) >= restBeforeProbe)
      await connection.run("NOOP", [], { silence: probe }).catch(() => connection.close());
    if (connection.isAlive) return connection;
    this.#closeResting();
    return null;
  }

  #rest(connection: Connection): void {
    if (!connection.isAlive) return;
    const timer = setTimeout(() => {
      this.#resting.splice(this.#resting.indexOf(resting), 1);
      connection.close();
    }, this.#dialer.timing.restBeforeClose);
    const resting = { connection, since: Date.now(), timer };
    this.#resting.push(resting);
  }

  #closeResting(): void {
    for (const { connection, timer } of this.#resting.splice(0)) {
      clearTimeout(timer);
      connection.close();
    }
  }
}
