// Whether anything may expire now, and after how long. Expiry cannot be undone, so it waits whenever one relay's
// clock or settings are in doubt.
import { describeServer, type RetentionState } from "@agentmail/db";
import { DAY, formatTime, HOUR } from "@agentmail/protocol";
import type { Relay } from "../relay.ts";

const CLOCK_TOLERANCE = HOUR;
/** A running relay purges far more often. */
const LONG_GAP = 7 * DAY;
const GRACE = DAY;

export interface TimesToLive {
  unreadTtlMs: number;
  readTtlMs: number;
}

export interface Circumstances {
  now: number;
  /** Between this machine's clock and the database's. */
  driftMs: number;
  wanted: TimesToLive;
  /** The operator asked for this purge, and no other relay is running. */
  isConfirmed?: boolean;
}

export interface Expiry {
  state: RetentionState;
  /** Absent while nothing may expire. */
  ttl?: TimesToLive;
  /** For the operator: what is waiting, and why. */
  warning?: string;
}

/** A wait that began in the future, or was left unfinished long ago, starts again. */
const waitingSince = (since: number | null, now: number) =>
  since !== null && since <= now && now - since <= LONG_GAP + GRACE ? since : now;

function agreeOnTtl(state: RetentionState, { now, wanted, isConfirmed }: Circumstances): Expiry {
  const longest = {
    unreadTtlMs: Math.max(wanted.unreadTtlMs, state.unreadTtlMs ?? 0),
    readTtlMs: Math.max(wanted.readTtlMs, state.readTtlMs ?? 0),
  };
  const isShorter = longest.unreadTtlMs > wanted.unreadTtlMs || longest.readTtlMs > wanted.readTtlMs;
  const shorterSince = waitingSince(state.shorterSince, now);
  if (!isShorter || isConfirmed || now - shorterSince >= GRACE)
    return { state: { ...state, ...wanted, shorterSince: null }, ttl: wanted };
  return {
    state: { ...state, ...longest, shorterSince },
    ttl: longest,
    warning: `Mail is still kept ${longest.unreadTtlMs / DAY} days unread and ${longest.readTtlMs / DAY} days read. This relay's shorter UNREAD_TTL_DAYS or READ_TTL_DAYS applies from ${formatTime(shorterSince + GRACE)}, unless a relay with the longer times runs before then.`,
  };
}

export function decideExpiry(state: RetentionState, circumstances: Circumstances): Expiry {
  const { now, driftMs } = circumstances;
  const appliedAt = state.appliedAt ?? now;
  if (driftMs > CLOCK_TOLERANCE) {
    return {
      // Mail that a slow clock stamps looks old once that is corrected, so the correction has to look like a gap.
      state: { ...state, appliedAt: Math.min(appliedAt, now) },
      warning: `Nothing expires while this machine's clock and the database's differ, now by ${Math.round(driftMs / HOUR)} hours. Correct the one that is wrong.`,
    };
  }
  const pausedAt = waitingSince(state.pausedAt, now);
  if (now - appliedAt > LONG_GAP && now - pausedAt < GRACE) {
    return {
      state: { ...state, pausedAt },
      warning: `Nothing expires until ${formatTime(pausedAt + GRACE)}, because by this clock the relay last ran ${Math.floor((now - appliedAt) / DAY)} days ago. Let agents read their mail, and if the date is wrong, correct it before then.`,
    };
  }
  return agreeOnTtl({ ...state, appliedAt: now, pausedAt: null }, circumstances);
}

export async function observeCircumstances({
  db,
  clock,
  settings: { unreadTtlMs, readTtlMs },
}: Pick<Relay, "db" | "clock"> & { settings: TimesToLive }): Promise<Circumstances> {
  const driftMs = Math.abs((await describeServer(db)).now - Date.now());
  return { now: clock(), driftMs, wanted: { unreadTtlMs, readTtlMs } };
}
