import { MailError } from "@agentmail/protocol";
import pLimit from "p-limit";
import { READING_LIMITS } from "../limits.ts";
import type { Arguments, Job, Method, Outcome } from "./job.ts";
import type { Sandbox } from "./sandbox.ts";

export const FAILED = Symbol("failed");
const START_MILLISECONDS = 60_000;

export interface TimeLimits {
  jobMilliseconds: number;
  idleMilliseconds: number;
}

/** The sandbox's next message, unless it ends or takes too long. */
function nextMessage({ events }: Sandbox, milliseconds: number): Promise<unknown> {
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

/** Runs jobs one at a time in a sandbox, which it starts when needed, and ends after a failure or when idle. */
export class JobQueue {
  readonly #startSandbox: () => Sandbox;
  readonly #limits: TimeLimits;
  #sandbox: Sandbox | undefined;
  readonly #inTurn = pLimit(1);
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(startSandbox: () => Sandbox, limits: TimeLimits) {
    this.#startSandbox = startSandbox;
    this.#limits = limits;
  }

  run<Name extends Method>(method: Name, given: Uint8Array, argsFor: (bytes: Uint8Array) => Arguments<Name>) {
    const outcome = this.#inTurn(() => {
      // Copied only when its turn comes. The byte past the limit tells the worker that there was more.
      const bytes = new Uint8Array(given.subarray(0, READING_LIMITS.messageBytes + 1));
      return this.#attempt({ method, args: argsFor(bytes) } as Job, bytes);
    });
    return outcome as Promise<Outcome<Name> | typeof FAILED>;
  }

  /** After the jobs that are waiting. */
  close(): Promise<void> {
    return this.#inTurn(() => this.#stop());
  }

  async #attempt(job: Job, bytes: Uint8Array<ArrayBuffer>): Promise<unknown> {
    clearTimeout(this.#idleTimer);
    const sandbox = this.#sandbox ?? (await this.#start());
    sandbox.post(job, bytes);
    const outcome = await nextMessage(sandbox, this.#limits.jobMilliseconds);
    if (outcome === FAILED) await this.#stop();
    else {
      sandbox.unref();
      this.#idleTimer = setTimeout(() => this.#stop(), this.#limits.idleMilliseconds).unref();
    }
    return outcome;
  }

  async #start(): Promise<Sandbox> {
    const sandbox = this.#startSandbox();
    this.#sandbox = sandbox;
    sandbox.events.on("exit", () => {
      if (this.#sandbox === sandbox) this.#sandbox = undefined;
    });
    if ((await nextMessage(sandbox, START_MILLISECONDS)) !== FAILED) return sandbox;
    await this.#stop();
    throw new MailError(
      "UNAVAILABLE",
      "The bridge's mail reader did not start. Reinstall agentmail if this goes on.",
    );
  }

  async #stop(): Promise<void> {
    clearTimeout(this.#idleTimer);
    const sandbox = this.#sandbox;
    this.#sandbox = undefined;
    await sandbox?.end();
  }
}
