// Tells the cron trigger whether it has work, without waking a database that sleeps. It is kept in Workers KV.
import { type Clock, MINUTE } from "@agentmail/protocol";
import { IDLE_PURGE_EVERY_MS } from "../operator/chore-times.ts";

export interface KeyValues {
  get(key: string): Promise<string | null>;
  put(key: string, value: string): Promise<void>;
}

/** How often an isolate that is in use says so. */
export const NOTE_EVERY_MS = 5 * MINUTE;
/** What is written to KV may take a minute to show elsewhere. */
const UNSURE_MS = NOTE_EVERY_MS + 2 * MINUTE;

export function timetable(store: KeyValues, clock: Clock) {
  return {
    noteUse: async () => store.put("used_at", String(clock())),

    /** `nextAt` is when a chore is due though no request comes. */
    noteRun: async (startedAt: number, nextAt: number) =>
      store.put("run", `${startedAt} ${Math.min(nextAt, startedAt + IDLE_PURGE_EVERY_MS)}`),

    async isDue(): Promise<boolean> {
      const [usedAt, run] = await Promise.all([store.get("used_at"), store.get("run")]);
      const [ranAt = 0, nextAt = 0] = run?.split(" ").map(Number) ?? [];
      const now = clock();
      // Requests may have followed a note unannounced, so a run just after one does not cover them.
      return !(Number(usedAt) + UNSURE_MS < ranAt && ranAt <= now && now < nextAt);
    },
  };
}
