// A clock that goes back was either ahead before, or is behind now. Stamps from the future are cleared away only
// once it has stayed there for a day, so that one start with a slow clock signs nobody out.
import { lastChore, lastPurge, mendFutureStamps, recordChore } from "@agentmail/db";
import { DAY, horizon, isAhead } from "@agentmail/protocol";
import { LIFE_MS } from "../../identity/sign-in/lifetimes.ts";
import type { Relay } from "../../platform/relay.ts";

/** Call it before the purge records its own time. */
export async function followSetBack({ db }: Relay, now: number, mayExpire: boolean): Promise<void> {
  if (isAhead((await lastPurge(db)) ?? now, now)) return recordChore(db, "set_back", now);
  const setBackAt = await lastChore(db, "set_back");
  if (mayExpire && setBackAt !== null && now - setBackAt >= DAY)
    await mendFutureStamps(db, { now, horizon: horizon(now) }, LIFE_MS);
}
