import { alarm } from "./alarm.ts";
import type { Wakeups } from "./wakeups.ts";

const POLL_MS = 1_000;

/** Requests on Workers share neither promises nor a connection, so each waiter looks for itself. */
export const pollingWakeups: Wakeups = {
  watch: () => ({
    sleep: (_, ms, signal) =>
      new Promise((resolve) => void alarm(Math.min(ms, POLL_MS), signal, () => resolve(true))),
    end() {},
  }),
  announce() {},
  stop() {},
  stopped: false,
};
