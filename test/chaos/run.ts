// What every part of one run shares.
import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { diceFor } from "./dice.ts";
import { openLedger } from "./ledger.ts";

export const MODES = ["postgres", "embedded", "power", "federation"] as const;

/** Without a step on the timeline. The steps are counted, so this bounds the whole run. */
const STUCK_MS = 150_000;

export interface Options {
  mode: (typeof MODES)[number];
  seed: number;
  seconds: number;
  /** For the embedded relay. One that holds a database saves the first start. */
  dataDir?: string;
  /** Gets each line of the timeline. */
  print?(line: string): void;
}

export function newRun(options: Options) {
  const ending = new AbortController();
  const { signal } = ending;
  setMaxListeners(0, signal);
  const ended = new Promise<never>((_, reject) =>
    signal.addEventListener("abort", () => reject(signal.reason)),
  );
  ended.catch(() => {});
  const undo: (() => unknown)[] = [];
  const start = Date.now();
  const timeline: string[] = [];
  const watchdog = setTimeout(
    () => ending.abort(new Error(`The run is stuck after:\n${timeline.slice(-12).join("\n")}`)),
    STUCK_MS,
  ).unref();

  return {
    ...options,
    ledger: openLedger(),
    /** The actors start nothing new once it is false. */
    isStormy: true,
    signal,
    /** Run by `close`, last first. */
    undo,
    /** Calls that a fault has left hanging. */
    stragglers: [] as Promise<void>[],
    tell(news: string): void {
      const line = `${((Date.now() - start) / 1_000).toFixed(1).padStart(7)} s  ${news}`;
      timeline.push(line);
      watchdog.refresh();
      options.print?.(line);
    },
    dice: (name: string) => diceFor(options.seed, name),
    pause: (ms: number) => delay(ms, undefined, { signal }),
    /** For a wait that takes no signal. */
    unlessEnded: <Result>(waiting: Promise<Result>) => Promise.race([waiting, ended]),
    end: (reason: unknown) => ending.abort(reason),
    async close() {
      clearTimeout(watchdog);
      ending.abort();
      for (const step of undo.splice(0).reverse()) await step();
    },
  };
}

export type Run = ReturnType<typeof newRun>;
