import type { Relay } from "../../platform/relay.ts";

/** For this long after another call, files leave the relay and its database free for two thirds of the time. */
const GIVING_WAY_MS = 250;
const LONGEST_REST_MS = 100;

const lines = new WeakMap<Relay, Promise<unknown>>();

function rest({ usage, clock, pause }: Relay, workedMs: number) {
  if (Math.abs(clock() - usage.usedAt) > GIVING_WAY_MS) return pause?.();
  return new Promise((resume) => setTimeout(resume, Math.min(2 * workedMs, LONGEST_REST_MS)));
}

/** One chunk at a time goes to or from the database, so that files take one connection and leave the rest to mail. */
export function inTurn<Result>(relay: Relay, work: () => Promise<Result>): Promise<Result> {
  if (relay.isolatesRequests) return work();
  let startedAt = 0;
  const result = (lines.get(relay) ?? Promise.resolve()).then(() => {
    startedAt = performance.now();
    return work();
  });
  const next = () => rest(relay, performance.now() - startedAt);
  lines.set(relay, result.then(next, next));
  return result;
}
