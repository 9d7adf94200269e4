// Whether anything may expire now, and after how long. Expiry cannot be undone, so it waits whenever one relay's
// clock or settings are in doubt.
import { describeServer, type RetentionState } from "@agentmail/db";
import { counted, DAY, formatTime, HOUR } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";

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

/** Each time to live is agreed by itself, because a relay may want one shorter and the other longer. */
function agreeOnOne(
  inForce: number | null,
  since: number | null,
  wanted: number,
  circumstances: Circumstances,
) {
  const { now, isConfirmed } = circumstances;
  const shorterSince = waitingSince(since, now);
  return inForce === null || wanted >= inForce || isConfirmed || now - shorterSince >= GRACE
    ? { ms: wanted, shorterSince: null }
    : { ms: inForce, shorterSince };
}

function agreeOnTtl(state: RetentionState, circumstances: Circumstances): Expiry {
  const { wanted } = circumstances;
  const unread = agreeOnOne(state.unreadTtlMs, state.unreadShorterSince, wanted.unreadTtlMs, circumstances);
  const read = agreeOnOne(state.readTtlMs, state.readShorterSince, wanted.readTtlMs, circumstances);
  const ttl = { unreadTtlMs: unread.ms, readTtlMs: read.ms };
  const waits = [unread.shorterSince, read.shorterSince].filter((since) => since !== null);
  return {
    state: { ...state, ...ttl, unreadShorterSince: unread.shorterSince, readShorterSince: read.shorterSince },
    ttl,
    warning:
      waits.length > 0
        ? `Mail is still kept ${counted(unread.ms / DAY, "day")} unread and ${counted(read.ms / DAY, "day")} read. This relay's shorter UNREAD_TTL_DAYS or READ_TTL_DAYS applies from ${formatTime(Math.min(...waits) + GRACE)}, unless a relay with the longer times runs before then.`
        : undefined,
  };
}

export function decideExpiry(state: RetentionState, circumstances: Circumstances): Expiry {
  const { now, driftMs } = circumstances;
  const appliedAt = state.appliedAt ?? now;
  if (driftMs > CLOCK_TOLERANCE) {
    return {
      // Mail that a slow clock stamps looks old once that is corrected, so the correction has to look like a gap.
      state: { ...state, appliedAt: Math.min(appliedAt, now) },
      warning: `Nothing expires while this machine's clock and the database's differ, now by ${counted(Math.round(driftMs / HOUR), "hour")}. Correct the one that is wrong.`,
    };
  }
  const pausedAt = waitingSince(state.pausedAt, now);
  if (now - appliedAt > LONG_GAP && now - pausedAt < GRACE) {
    return {
      state: { ...state, pausedAt },
      warning: `Nothing expires until ${formatTime(pausedAt + GRACE)}, because by this clock the relay last ran ${counted(Math.floor((now - appliedAt) / DAY), "day")} ago. Let agents read their mail, and if the date is wrong, correct it before then.`,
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
