// Files go here, and not with their last message: removing many megabytes would keep mailboxes locked.
import { nextUploadExpiry, sweepFile } from "@agentmail/db";
import { horizon, LIMITS, MINUTE } from "@agentmail/protocol";
import type { Relay, RelayParts } from "../../platform/relay.ts";
import { vacuumAfterStoring } from "../vacuum.ts";

const lifetimes = (now: number) => ({
  stalledMs: LIMITS.stalledUploadMinutes * MINUTE,
  unsentMs: LIMITS.uploadMinutes * MINUTE,
  horizon: horizon(now),
});

/** An upload from before this can no longer be attached, even if it has yet to be swept. */
export const uploadedSince = (now: number) => now - lifetimes(now).unsentMs;

export async function sweepFiles(
  relay: Relay,
  { handle, signal }: { handle?: string; signal?: AbortSignal },
) {
  const now = relay.clock();
  while (!signal?.aborted) {
    const freed = await sweepFile(relay.db, now, lifetimes(now), handle);
    if (freed === null) return;
    await vacuumAfterStoring(relay, freed);
    await relay.pause?.();
  }
}

export const nextSweepTime = async ({ db, clock }: RelayParts) =>
  (await nextUploadExpiry(db, lifetimes(clock()))) ?? Number.POSITIVE_INFINITY;
