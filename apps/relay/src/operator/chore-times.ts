// When a relay that nobody uses has to wake its database.

import { findDeadlines } from "@agentmail/db";
import { DAY, LIMITS, MINUTE } from "@agentmail/protocol";
import { nextSweepTime } from "../mail/files/sweep.ts";
import type { RelayParts } from "../platform/relay.ts";

export const IDLE_PURGE_EVERY_MS = DAY / 2;

/** When a bridge will count as silent, or unlocked keys or an upload are to go. Infinity if none will come. */
export async function nextChoreTime(relay: RelayParts): Promise<number> {
  const { bridgeContactAt, vaultLocksAt } = await findDeadlines(relay.db);
  const never = Number.POSITIVE_INFINITY;
  return Math.min(
    (bridgeContactAt ?? never) + LIMITS.bridgeSilenceMinutes * MINUTE,
    vaultLocksAt ?? never,
    await nextSweepTime(relay),
  );
}
