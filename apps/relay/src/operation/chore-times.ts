// When a relay that nobody uses has to wake its database.
import { findDeadlines } from "@agentmail/db";
import { DAY, LIMITS, MINUTE } from "@agentmail/protocol";
import type { RelayParts } from "../relay.ts";

export const IDLE_PURGE_EVERY_MS = DAY / 2;

/** When a bridge will count as silent, or unlocked keys are to go from the database. Infinity if neither will come. */
export async function nextChoreTime({ db }: RelayParts): Promise<number> {
  const { bridgeContactAt, vaultLocksAt } = await findDeadlines(db);
  const never = Number.POSITIVE_INFINITY;
  return Math.min((bridgeContactAt ?? never) + LIMITS.bridgeSilenceMinutes * MINUTE, vaultLocksAt ?? never);
}
