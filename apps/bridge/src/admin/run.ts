// A running bridge.

import { refuse } from "@agentmail/keystore/refuse";
import { DAY, HOUR, LIMITS, MailError } from "@agentmail/protocol";
import { startRequestLoops } from "../automation/request-loops.ts";
import { type SyncLoops, startSyncLoops } from "../automation/sync-loops.ts";
import { serveTelegram } from "../automation/telegram/serve.ts";
import type { Bridge } from "../core/bridge.ts";
import { openAccount } from "../core/mail-account.ts";
import { checkInOnTime } from "../core/relay/check-in.ts";
import { relayLink } from "../core/relay/link.ts";
import { isClockSteady } from "../core/steady-clock.ts";
import { redateWatches } from "../mail/arrivals.ts";
import { configuredGuard } from "../mail/configured-guard.ts";
import { startLoop } from "../platform/loop.ts";
import { listAccounts } from "../store/accounts.ts";
import { forgetConsents } from "../store/consents.ts";
import { forgetItems } from "../store/items.ts";
import { forgetKeptFiles } from "../store/kept-files.ts";
import { forgetNotices } from "../store/notices.ts";
import { type BridgeProfile, lockProfile, openIndex, pairingOf } from "../store/profile.ts";
import { forgetReplies } from "../store/replies.ts";
import { forgetRequests } from "../store/requests.ts";
import { dropOtherAccounts } from "../store/search-index.ts";
import { type Condition, readSetting, writeSetting } from "../store/settings.ts";
import { forgetWithheldItems } from "../store/withheld-items.ts";
import { forgetCalls, serveCalls } from "../tools/serve-calls.ts";

/** From the last time that an agent was shown the id. */
const ITEM_ID_DAYS = 90;
const REPLY_DAYS = 90;
const LEAVING_MS = 2_000;
const FOLLOW_SETTINGS_MS = 500;
/** The command that asks whether a bridge runs holds the lock for a moment. */
const LOCK_TIMEOUT_MS = 2_000;

export interface BridgeParts
  extends Pick<Bridge, "reader" | "fetchPublic" | "outboundHosts" | "clock" | "log"> {
  /** Every write is recorded, and none is carried out. */
  isDryRun: boolean;
}

const NOT_GRANTED = "The relay refuses this grant: the agent is deleted, or another bridge serves it.";

async function report(bridge: Bridge, signal: AbortSignal): Promise<void> {
  const { db, condition, accounts, clock, log } = bridge;
  try {
    const { refused } = await checkInOnTime(bridge, signal);
    const others = Object.entries(condition.agentProblems).filter(([, problem]) => problem !== NOT_GRANTED);
    condition.agentProblems = Object.fromEntries([
      ...others,
      ...refused.map((handle) => [handle, NOT_GRANTED]),
    ]);
    Object.assign(condition, { contactAt: clock(), relayProblem: null });
  } catch (error) {
    if (error instanceof MailError && !signal.aborted) condition.relayProblem = error.message;
    throw error;
  } finally {
    log.standingWarning("relay.away", condition.relayProblem ?? undefined);
    const problems = [...accounts.values()].flatMap(({ id, problem }) =>
      problem ? [[id, problem.message]] : [],
    );
    writeSetting(db, "condition", { ...condition, problems: Object.fromEntries(problems) });
  }
  if (isClockSteady(bridge)) tidyUp(bridge);
}

function tidyUp(bridge: Bridge): void {
  const { db, clock } = bridge;
  forgetCalls(bridge);
  redateWatches(db, clock());
  for (const forget of [forgetRequests, forgetConsents, forgetNotices])
    forget(db, clock() - LIMITS.approvalLogDays * DAY);
  forgetKeptFiles(db, clock() - HOUR);
  forgetReplies(db, clock() - REPLY_DAYS * DAY);
  forgetWithheldItems(db, clock() - ITEM_ID_DAYS * DAY);
  forgetItems(db, clock() - ITEM_ID_DAYS * DAY);
}

/** Brings the mail accounts that are being synced into line with the stored ones. */
async function reconcileAccounts(bridge: Bridge, synced: Map<number, SyncLoops & { settings: string }>) {
  const stored = listAccounts(bridge.db);
  for (const [id, { settings, stop }] of synced) {
    if (stored.some((account) => JSON.stringify(account) === settings)) continue;
    await stop();
    synced.delete(id);
    bridge.accounts.delete(id);
  }
  dropOtherAccounts(
    bridge.index,
    stored.map(({ id }) => id),
  );
  for (const settings of stored.filter(({ id }) => !synced.has(id))) {
    const account = openAccount(bridge, settings);
    bridge.accounts.set(account.id, account);
    synced.set(account.id, { ...startSyncLoops(bridge, account), settings: JSON.stringify(settings) });
  }
}

/** It starts whether or not the relay and the providers answer, and keeps trying them. */
export async function startBridge(profile: BridgeProfile, { isDryRun, ...parts }: BridgeParts) {
  const { db, folder } = profile;
  const { log } = parts;
  const pairing = pairingOf(profile);
  const index = await openIndex(profile);
  const unlock = await lockProfile(folder, LOCK_TIMEOUT_MS);
  if (!unlock) throw refuse(`The bridge in ${folder} is running already. Stop that one first.`);
  const stopping = new AbortController();
  const { signal } = stopping;
  const synced = new Map<number, SyncLoops & { settings: string }>();
  const wakeAccounts = () => {
    for (const { wake } of synced.values()) wake();
  };
  let followed = { revision: readSetting(db, "revision"), classifier: readSetting(db, "classifier") };
  const condition: Condition = {
    contactAt: null,
    relayProblem: null,
    problems: {},
    agentProblems: {},
    isDryRun,
  };
  writeSetting(db, "condition", condition);
  function onGuardProblem(problem: string | null): void {
    const isNews = problem !== (condition.guardProblem ?? null);
    condition.guardProblem = problem;
    if (isNews) reporting.wake();
  }
  const bridge: Bridge = {
    ...{
      ...profile,
      ...parts,
      pairing,
      relay: relayLink(pairing),
      accounts: new Map(),
      executing: new Map(),
    },
    index,
    guard: configuredGuard(folder, followed.classifier, onGuardProblem),
    condition,
    reportSoon: () => reporting.wake(),
    wakeRequestLoops: () => requestLoops.wake(),
  };
  const onFailure = (event: string) => (error: unknown) => {
    if (!(error instanceof MailError)) log.fault(event, error);
  };

  // Mail is delivered only to agents whose grant the relay has heard of.
  let isStale = true;
  async function reportAndWake(): Promise<void> {
    const wasStale = isStale;
    isStale = false;
    await report(bridge, signal).catch((error) => {
      isStale = true;
      throw error;
    });
    if (!wasStale) return;
    wakeAccounts();
    requestLoops.wake();
  }
  async function followSettings(): Promise<void> {
    const current = { revision: readSetting(db, "revision"), classifier: readSetting(db, "classifier") };
    if (current.revision === followed.revision) return;
    if (JSON.stringify(current.classifier) !== JSON.stringify(followed.classifier))
      bridge.guard = configuredGuard(folder, current.classifier, onGuardProblem);
    bridge.pairing = pairingOf(profile);
    bridge.relay = relayLink(bridge.pairing);
    await reconcileAccounts(bridge, synced);
    followed = current;
    isStale = true;
    wakeAccounts();
    bridge.reportSoon();
  }

  const reporting = startLoop(reportAndWake, {
    restMs: LIMITS.checkInSeconds * 1000,
    signal,
    onFailure: onFailure("check_in.failed"),
  });
  const requestLoops = startRequestLoops(bridge, signal);
  await reconcileAccounts(bridge, synced);
  const following = startLoop(followSettings, {
    restMs: FOLLOW_SETTINGS_MS,
    signal,
    onFailure: (error) => log.fault("settings.not_followed", error),
  });
  const serving = serveCalls(bridge, signal);
  const telegram = serveTelegram(bridge, signal);

  return {
    bridge,
    /** Calls under way end first, so that stopping leaves no send in doubt. */
    async stop(): Promise<void> {
      stopping.abort();
      await Promise.all([serving, telegram, reporting.ended, following.ended, requestLoops.ended]);
      await Promise.all([...synced.values()].map(({ stop }) => stop()));
      await bridge.relay("leave", {}, AbortSignal.timeout(LEAVING_MS)).catch(() => {});
      await parts.reader.close();
      bridge.index.close();
      unlock();
    },
  };
}
