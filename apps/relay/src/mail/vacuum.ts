// Postgres reuses the room of deleted mail only after a vacuum. Left to a timer, an agent that sends and deletes in
// turn would grow the database by all that it sent meanwhile.
import { vacuumMail } from "@agentmail/db";
import type { Relay } from "../platform/relay.ts";

const LEAST_BYTES = 4 * 1024 * 1024;
/** A vacuum costs more as the tables grow, so it comes less often. */
const SHARE_OF_TABLES = 0.05;

const bytesUntilVacuum = new WeakMap<Relay, number>();

/** Call it after mail is committed. The sender whose message is the last straw waits for the vacuum. */
export async function vacuumAfterStoring(relay: Relay, bytes: number): Promise<void> {
  const left = (bytesUntilVacuum.get(relay) ?? LEAST_BYTES) - bytes;
  bytesUntilVacuum.set(relay, left > 0 ? left : LEAST_BYTES);
  if (left > 0) return;
  try {
    bytesUntilVacuum.set(relay, Math.max(LEAST_BYTES, SHARE_OF_TABLES * (await vacuumMail(relay.db))));
  } catch (error) {
    relay.log.fault("vacuum.failed", error);
  }
}
