import { LIMITS } from "./limits.ts";

/** Milliseconds since 1970. Passed in everywhere, so that tests can move time. */
export type Clock = () => number;

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Postgres refuses some of the times before 1970 and after this, and nothing is dated there. */
export const LATEST_TIME = Date.UTC(9999, 0);

export const nearestStorableTime = (time: number) => Math.min(Math.max(time, 0), LATEST_TIME);

/** RFC 3339 in UTC. */
export function formatTime(time: number): string;
export function formatTime(time: number | null): string | null;
export function formatTime(time: number | null): string | null {
  return time === null ? null : new Date(time).toISOString();
}

/** For `retry_after`: whole seconds, and never 0. */
export function secondsUntil(time: number, now: number): number {
  return Math.max(1, Math.ceil((time - now) / 1000));
}

/** The latest that a right clock, here or on another machine, can have stamped by now. */
export const horizon = (now: number) => now + LIMITS.clockToleranceMinutes * MINUTE;

/** Stamped while a clock was ahead. */
export const isAhead = (stamp: number, now: number) => stamp > horizon(now);

/** When something that lasts `lifeMs` may end, to count now. A later end was set while a clock was ahead. */
export const unexpired = (now: number, lifeMs: number) => ({ after: now, upTo: horizon(now) + lifeMs });

/** The last `ms`, without what was stamped while a clock was ahead. */
export const lately = (now: number, ms: number) => ({ after: now - ms, upTo: horizon(now) });

export const isUnexpired = (endsAt: number, now: number, lifeMs: number) =>
  endsAt > now && !isAhead(endsAt - lifeMs, now);
