import { MailError } from "@agentmail/protocol";
import { takingTurns } from "../../taking-turns.ts";
import { READING_LIMITS } from "../limits.ts";
import type { Cell } from "./cells.ts";
import type { Job, Method, Outcome } from "./job.ts";

export const FAILED = Symbol("failed");
const START_MILLISECONDS = 60_000;

export interface TimeLimits {
  jobMilliseconds: number;
  idleMilliseconds: number;
}

/** The cell's next message, unless it ends or takes too long. */
function nextMessage({ events }: Cell, milliseconds: number): Promise<unknown> {
  return new Promise((resolve) => {
    const fail = () => settle(FAILED);
    // If the caller held its own thread for long, the answer may be waiting already.
    const timer = setTimeout(() => setImmediate(fail), milliseconds);
    function settle(outcome: unknown) {
      clearTimeout(timer);
      events.off("message", settle).off("exit", fail);
      resolve(outcome);
    }
    events.on("message", settle).on("exit", fail);
  });
}

/** Runs jobs one at a time in a cell, which it starts when needed, and ends after a failure or when idle. */
export class Lane {
  readonly #startCell: () => Cell;
  readonly #limits: TimeLimits;
  #cell: Cell | undefined;
  readonly #inTurn = takingTurns();
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(startCell: () => Cell, limits: TimeLimits) {
    this.#startCell = startCell;
    this.#limits = limits;
  }

  run<Name extends Method>(given: Uint8Array, jobFor: (bytes: Uint8Array) => Job & { method: Name }) {
    const outcome = this.#inTurn(() => {
      // Copied only when its turn comes. The byte past the limit tells the worker that there was more.
      const bytes = new Uint8Array(given.subarray(0, READING_LIMITS.messageBytes + 1));
      return this.#attempt(jobFor(bytes), bytes);
    });
    return outcome as Promise<Outcome<Name> | typeof FAILED>;
  }

  /** After the jobs that are waiting. */
  close(): Promise<void> {
    return this.#inTurn(() => this.#stop());
  }

  async #attempt(job: Job, bytes: Uint8Array<ArrayBuffer>): Promise<unknown> {
    clearTimeout(this.#idleTimer);
    const cell = this.#cell ?? (await this.#start());
    cell.post(job, bytes);
    const outcome = await nextMessage(cell, this.#limits.jobMilliseconds);
    if (outcome === FAILED) await this.#stop();
    else {
      cell.unref();
      this.#idleTimer = setTimeout(() => this.#stop(), this.#limits.idleMilliseconds).unref();
    }
    return outcome;
  }

  async #start(): Promise<Cell> {
    const cell = this.#startCell();
    this.#cell = cell;
    cell.events.on("exit", () => {
      if (this.#cell === cell) this.#cell = undefined;
    });
    if ((await nextMessage(cell, START_MILLISECONDS)) !== FAILED) return cell;
    await this.#stop();
    throw new MailError(
      "UNAVAILABLE",
      "The bridge's mail reader did not start. Reinstall agentmail if this goes on.",
    );
  }

  async #stop(): Promise<void> {
    clearTimeout(this.#idleTimer);
    const cell = this.#cell;
    this.#cell = undefined;
    await cell?.end();
  }
}
