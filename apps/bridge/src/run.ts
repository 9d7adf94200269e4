// A running bridge.

import { refuse } from "@agentmail/keystore/refuse";
import { DAY, LIMITS, MailError } from "@agentmail/protocol";
import { openAccount } from "./accounts/mail-account.ts";
import { type Tended, tend } from "./accounts/tend.ts";
import { attend } from "./attend.ts";
import type { Bridge } from "./bridge.ts";
import { redateWatches } from "./inbound/arrivals.ts";
import { dropOtherAccounts } from "./index/documents.ts";
import { startLoop } from "./loop.ts";
import { configuredGuard } from "./mail/configured-guard.ts";
import { type BridgeProfile, lockProfile, openIndex, pairingOf } from "./profile.ts";
import { checkInOnTime } from "./relay/check-in.ts";
import { relayLink } from "./relay/link.ts";
import { forgetCalls, serveCalls } from "./relay/serve-calls.ts";
import { isClockSteady } from "./steady-clock.ts";
import { listAccounts } from "./store/accounts.ts";
import { forgetConsents } from "./store/consents.ts";
import { forgetItems } from "./store/items.ts";
import { forgetNotices } from "./store/notices.ts";
import { forgetReplies } from "./store/replies.ts";
import { forgetRequests } from "./store/requests.ts";
import { type Condition, readSetting, writeSetting } from "./store/settings.ts";
import { serveTelegram } from "./telegram/serve.ts";

const CHECK_IN_MS = 30_000;
/** From the last time that an agent was shown the id. */
const ITEM_ID_DAYS = 90;
const REPLY_DAYS = 90;
const FOLLOW_SETTINGS_MS = 500;
/** The command that asks whether a bridge runs holds the lock for a moment. */
const LOCK_PATIENCE_MS = 2_000;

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
  forgetReplies(db, clock() - REPLY_DAYS * DAY);
  forgetItems(db, clock() - ITEM_ID_DAYS * DAY);
}

/** Brings the mail accounts that are being tended into line with the stored ones. */
async function retend(bridge: Bridge, tended: Map<number, Tended & { settings: string }>): Promise<void> {
  const stored = listAccounts(bridge.db);
  for (const [id, { settings, stop }] of tended) {
    if (stored.some((account) => JSON.stringify(account) === settings)) continue;
    await stop();
    tended.delete(id);
    bridge.accounts.delete(id);
  }
  dropOtherAccounts(
    bridge.index,
    stored.map(({ id }) => id),
  );
  for (const settings of stored.filter(({ id }) => !tended.has(id))) {
    const account = openAccount(bridge, settings);
    bridge.accounts.set(account.id, account);
    tended.set(account.id, { ...tend(bridge, account), settings: JSON.stringify(settings) });
  }
}

/** It starts whether or not the relay and the providers answer, and keeps trying them. */
export async function startBridge(profile: BridgeProfile, { isDryRun, ...parts }: BridgeParts) {
  const { db, folder } = profile;
  const { log } = parts;
  const pairing = pairingOf(profile);
  const index = await openIndex(profile);
  const unlock = await lockProfile(folder, LOCK_PATIENCE_MS);
  if (!unlock) throw refuse(`The bridge in ${folder} is running already. Stop that one first.`);
  const stopping = new AbortController();
  const { signal } = stopping;
  const tended = new Map<number, Tended & { settings: string }>();
  const wakeAccounts = () => {
    for (const { wake } of tended.values()) wake();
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
      executing: new Set(),
    },
    index,
    guard: configuredGuard(folder, followed.classifier, onGuardProblem),
    condition,
    reportSoon: () => reporting.wake(),
    attendSoon: () => attending.wake(),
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
    if (wasStale) wakeAccounts();
  }
  async function followSettings(): Promise<void> {
    const current = { revision: readSetting(db, "revision"), classifier: readSetting(db, "classifier") };
    if (current.revision === followed.revision) return;
    if (JSON.stringify(current.classifier) !== JSON.stringify(followed.classifier))
      bridge.guard = configuredGuard(folder, current.classifier, onGuardProblem);
    bridge.pairing = pairingOf(profile);
    bridge.relay = relayLink(bridge.pairing);
    await retend(bridge, tended);
    followed = current;
    isStale = true;
    wakeAccounts();
    bridge.reportSoon();
  }

  const reporting = startLoop(reportAndWake, {
    restMs: CHECK_IN_MS,
    signal,
    onFailure: onFailure("check_in.failed"),
  });
  const attending = attend(bridge, signal);
  await retend(bridge, tended);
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
      await Promise.all([serving, telegram, reporting.ended, following.ended, attending.ended]);
      await Promise.all([...tended.values()].map(({ stop }) => stop()));
      await parts.reader.close();
      bridge.index.close();
      unlock();
    },
  };
}
