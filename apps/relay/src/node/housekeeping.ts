// The chores of a relay on Node. On Postgres an idle relay rests: it makes no query until one of them is due.

import { type Connection, removeInstance } from "@agentmail/db";
import { MINUTE } from "@agentmail/protocol";
import { reportSilentBridges } from "../mail/bridges/health.ts";
import { sweepFiles } from "../mail/files/sweep.ts";
import { IDLE_PURGE_EVERY_MS, nextChoreTime } from "../operator/chore-times.ts";
import { announceInstance, checkPeers, RESTING_LIFE_MS } from "../operator/instances.ts";
import { purgeAndWarn } from "../operator/retention/purge.ts";
import { hasNewerSchema } from "../platform/monitoring/newer-schema.ts";
import type { Relay } from "../platform/relay.ts";
import { alarm } from "../platform/wakeups/alarm.ts";

const CHORES_EVERY_MS = 10 * MINUTE;
/** While agents only wait and look. */
const QUIET_PURGE_EVERY_MS = 60 * MINUTE;
const NEVER = Number.NEGATIVE_INFINITY;

/** Runs the chores now and then whenever they are due. Returns the way to stop them. */
export function startHousekeeping(relay: Relay, connection: Connection, tickMs = MINUTE) {
  const { usage, isEmbedded, clock } = relay;
  const { peers } = relay.wakeups;
  const stopping = new AbortController();
  const { signal } = stopping;
  const rests = () => !isEmbedded && usage.isIdle;
  // By the clock and not by a long timer, which stands still while a laptop sleeps.
  const since = (time: number) => Math.abs(clock() - time);

  const endPauses = new Map<string, () => void>();
  let wakings = 0;
  function tickNow(): void {
    wakings++;
    for (const endPause of endPauses.values()) endPause();
  }
  usage.onWake = tickNow;
  async function eachTick(name: string, chore: () => Promise<unknown>): Promise<void> {
    while (!signal.aborted) {
      const before = wakings;
      await chore().catch((error) => relay.log.fault(`${name}.failed`, error));
      if (wakings === before)
        await new Promise<void>((end) => endPauses.set(name, alarm(tickMs, signal, end)));
    }
  }

  let purgedAt = NEVER;
  function purgeInterval(): number {
    if (rests()) return usage.needsPurge ? 0 : IDLE_PURGE_EVERY_MS;
    return usage.needsPurge || isEmbedded ? CHORES_EVERY_MS : QUIET_PURGE_EVERY_MS;
  }
  async function purgeIfDue(): Promise<void> {
    if (since(purgedAt) < purgeInterval() || (await hasNewerSchema(relay))) return;
    const startedAt = clock();
    usage.needsPurge = false;
    await purgeAndWarn(relay, signal).catch((error) => {
      usage.needsPurge = true;
      throw error;
    });
    purgedAt = startedAt;
    // With nobody about, any change was the purge's own.
    if (rests()) usage.needsPurge = false;
    // The other chores follow a purge, and should not keep the database awake for a minute more.
    tickNow();
    await connection.maintain();
  }

  let swept = { at: NEVER, wasResting: false, nextAt: NEVER };
  async function sweepIfDue(): Promise<void> {
    const [at, isResting] = [clock(), rests()];
    swept.wasResting &&= isResting;
    const isDue = isResting
      ? !swept.wasResting || at >= swept.nextAt || at < swept.at || purgedAt > swept.at
      : since(swept.at) >= CHORES_EVERY_MS;
    if (relay.settings.vault !== "database") await relay.vault.sweep();
    const sweepsRows = relay.settings.vault === "database" && (isDue || !isResting);
    if (!(isDue || sweepsRows) || (await hasNewerSchema(relay))) return;
    if (sweepsRows) await relay.vault.sweep();
    if (!isDue) return;
    await reportSilentBridges(relay);
    // While it is in use, the purge does that.
    if (isResting) await sweepFiles(relay, { signal });
    // For what a relay that has died had queued.
    relay.onWebhookQueued();
    relay.onOutboxQueued();
    swept = { at, wasResting: isResting, nextAt: isResting ? await nextChoreTime(relay) : NEVER };
  }

  let checked = { purgedAt: Number.NaN, wasResting: false, hadPeers: false };
  async function heartbeat(): Promise<void> {
    const state = { purgedAt, wasResting: rests(), hadPeers: Boolean(peers?.count) };
    const isSame = checked.wasResting === state.wasResting && checked.purgedAt === purgedAt;
    if (state.wasResting) peers?.leave();
    else checked.wasResting = false;
    // A resting relay renews its row after each purge, when the database is awake anyway.
    if (state.wasResting && isSame) return;
    const mayHaveNews = !isSame || state.hadPeers || checked.hadPeers;
    if (mayHaveNews && (await hasNewerSchema(relay))) return;
    if (state.wasResting) await announceInstance(relay, RESTING_LIFE_MS);
    else await peers?.keepInTouch(() => announceInstance(relay));
    if (mayHaveNews || peers?.count) await checkPeers(relay);
    checked = state;
  }
  async function keepInTouch(): Promise<void> {
    await eachTick("heartbeat", heartbeat);
    peers?.leave();
    if (!(await hasNewerSchema(relay))) await removeInstance(relay.db, relay.instanceId);
  }

  const chores = [
    eachTick("sweep", sweepIfDue),
    eachTick("purge", purgeIfDue),
    isEmbedded ? peers?.stayAlone() : keepInTouch(),
  ];
  return async () => {
    stopping.abort();
    await Promise.all(chores);
  };
}
