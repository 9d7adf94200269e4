import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { backOff } from "@agentmail/protocol";

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;

/** Ends early, and gives false, if the signal aborts. */
export const pause = (ms: number, signal: AbortSignal) => delay(ms, true, { signal }).catch(() => false);

export const retryDelay = (failures: number) => backOff(failures - 1, FIRST_RETRY_MS, LONGEST_RETRY_MS);

export interface Loop {
  /** Runs the job now, or once more if it is under way. */
  wake(): void;
  ended: Promise<void>;
}

/** Runs a job now, when woken, and after each rest, never twice at once. After a failure it backs off. */
export function startLoop(
  job: () => Promise<void>,
  { restMs, signal, onFailure }: { restMs: number; signal: AbortSignal; onFailure(error: unknown): void },
): Loop {
  let rest = new AbortController();
  const wake = () => rest.abort();
  // One signal stops many loops and their calls, which Node would report as a leak.
  setMaxListeners(0, signal);
  signal.addEventListener("abort", wake, { once: true });

  async function run(): Promise<void> {
    for (let failures = 0; !signal.aborted; ) {
      rest = new AbortController();
      try {
        await job();
        failures = 0;
      } catch (error) {
        failures++;
        if (!signal.aborted) onFailure(error);
      }
      await pause(failures > 0 ? retryDelay(failures) : restMs, rest.signal);
    }
  }
  // After this turn, so that the job may use what this returns.
  return { wake, ended: Promise.resolve().then(run) };
}
