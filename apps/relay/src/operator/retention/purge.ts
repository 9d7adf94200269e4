import {
  type AuditPosition,
  type Database,
  eraseDeleted,
  evenWhenFull,
  expireCopies,
  findExpiredCopies,
  forgetApprovals,
  forgetCallsBefore,
  forgetContactRequests,
  forgetDeliveries,
  forgetEvents,
  forgetExpiredGrants,
  forgetExpiredTokens,
  forgetFileLinks,
  forgetFiles,
  forgetIdempotencyRecords,
  forgetItems,
  forgetLapsedWaits,
  forgetMessageEvents,
  forgetNonces,
  forgetNotices,
  forgetRecentSends,
  forgetRefusals,
  forgetStrangerPeers,
  lastChore,
  listInstances,
  recordChore,
  updateRetention,
} from "@agentmail/db";
import { unlessWriteRefused } from "@agentmail/mailbox";
import { DAY, LIMITS, MINUTE, type PurgeResponse, unexpired } from "@agentmail/protocol";
import { sendLeftOver } from "../../mail/approvals/send-approved.ts";
import { settleOverdue } from "../../mail/approvals/steps.ts";
import { withdrawOrphans } from "../../mail/approvals/withdraw.ts";
import { reportSilentBridges } from "../../mail/bridges/health.ts";
import { sweepFiles } from "../../mail/files/sweep.ts";
import { wakeForTasks } from "../../mail/tasks/wake.ts";
import { storageWarning } from "../../platform/monitoring/storage-budget.ts";
import { author, type Relay } from "../../platform/relay.ts";
import { decideExpiry, observeCircumstances, type TimesToLive } from "./expiry.ts";
import { followSetBack } from "./set-back.ts";

const BATCH = 200;
/** The embedded database runs on the relay's own thread, so one statement holds up every request. */
const COPIES_AT_ONCE = 25;

interface Run {
  actor: string;
  /** Ends the run after the batch under way. */
  signal?: AbortSignal;
}

/** Runs batches for as long as each finds work, and lets requests in between them. */
async function repeat(relay: Relay, { signal }: Run, batch: () => Promise<number | boolean>): Promise<void> {
  while (!signal?.aborted && (await batch())) await relay.pause?.();
}

async function expireMail(relay: Relay, run: Run, ttl: TimesToLive, now: number): Promise<number> {
  const { db } = relay;
  const cutoffs = { unreadBefore: now - ttl.unreadTtlMs, readBefore: now - ttl.readTtlMs };
  const skipped: string[] = [];
  let total = 0;
  await repeat(relay, run, async () => {
    const found = await findExpiredCopies(db, cutoffs, BATCH, skipped);
    for (const { ids, ...folder } of found) {
      try {
        for (let at = 0; at < ids.length; at += COPIES_AT_ONCE) {
          const expired = { ...folder, ids: ids.slice(at, at + COPIES_AT_ONCE) };
          total += await relay.mailboxQueue.run([folder.handle], () =>
            expireCopies(db, author(relay, run.actor), expired, cutoffs),
          );
          await relay.pause?.();
        }
      } catch (error) {
        // One stuck mailbox must not keep everyone's mail past its time.
        skipped.push(folder.handle);
        relay.log.fault("purge.mailbox_skipped", error);
      }
    }
    return found.length;
  });
  if (total > 0) await wakeForTasks(relay, now);
  return total;
}

/** Once a day, or when the operator asks, because it reads the whole log. */
async function expireAudit(relay: Relay, run: Run, now: number): Promise<void> {
  const { db, settings } = relay;
  if (!settings.auditTtlMs) return;
  const last = await lastChore(db, "audit");
  if (run.actor !== "admin" && last !== null && Math.abs(now - last) < DAY) return;
  let position: AuditPosition | undefined;
  await repeat(relay, run, async () => {
    position = await evenWhenFull(db, (on) => forgetMessageEvents(on, now - settings.auditTtlMs, position));
    return position !== undefined;
  });
  if (!run.signal?.aborted) await evenWhenFull(db, (on) => recordChore(on, "audit", now));
}

async function expireRecords(relay: Relay, run: Run, now: number): Promise<void> {
  const { db } = relay;
  // A day late, so that a bridge still hears of a renewal at the last moment.
  const requests = { endedBefore: now - LIMITS.approvalLogDays * DAY, renewableBefore: now - DAY };
  const batches: ((on: Database) => Promise<number>)[] = [
    (on) => forgetIdempotencyRecords(on, now - LIMITS.idempotencyDays * DAY, BATCH),
    (on) => forgetFiles(on, now - LIMITS.idempotencyDays * DAY, BATCH),
    (on) => forgetDeliveries(on, now - LIMITS.webhookLogDays * DAY, BATCH),
    (on) => forgetEvents(on, now - LIMITS.webhookLogDays * DAY, BATCH),
    () => settleOverdue(relay),
    (on) => forgetApprovals(on, requests, BATCH),
    (on) => forgetNotices(on, now - LIMITS.noticeDays * DAY, BATCH),
    (on) => forgetNonces(on, now - 3 * LIMITS.clockToleranceMinutes * MINUTE, 10 * BATCH),
    ...[forgetItems, forgetRefusals, forgetContactRequests, forgetStrangerPeers].map(
      (forget) => (on: Database) => forget(on, now - LIMITS.federationLogDays * DAY, BATCH),
    ),
    (on) => forgetRecentSends(on, now, LIMITS.loopMinutes * MINUTE, 10 * BATCH),
  ];
  for (const batch of batches) await repeat(relay, run, () => evenWhenFull(db, batch));
  await withdrawOrphans(relay).catch(unlessWriteRefused(relay.log, "orphans", undefined));
  await sendLeftOver(relay).catch(unlessWriteRefused(relay.log, "approved_mail", undefined));
  await evenWhenFull(db, (on) => forgetCallsBefore(on, now - 10 * MINUTE));
  await evenWhenFull(db, forgetLapsedWaits);
  // A day late, so that a spent challenge outlasts its expiry on a relay whose clock is behind.
  await evenWhenFull(db, (on) => forgetExpiredTokens(on, now - DAY));
  await evenWhenFull(db, (on) => forgetExpiredGrants(on, now - DAY));
  await expireAudit(relay, run, now);
}

/** Applies retention now, in small batches. It is safe to run on several relays at once. */
export async function purge(relay: Relay, run: Run): Promise<PurgeResponse> {
  const { db } = relay;
  const isConfirmed =
    run.actor === "admin" && (await listInstances(db)).every(({ id }) => id === relay.instanceId);
  // One reading of the clock serves the whole run, so that it cannot jump after it was checked.
  const circumstances = { ...(await observeCircumstances(relay)), isConfirmed };
  const { now } = circumstances;
  const { ttl, warning } = await updateRetention(db, (state) => decideExpiry(state, circumstances));

  const result = { expired_copies: ttl ? await expireMail(relay, run, ttl, now) : 0, erased_messages: 0 };
  await repeat(relay, run, async () => {
    const erased = await eraseDeleted(db, now, 2 * COPIES_AT_ONCE);
    result.erased_messages += erased.messages;
    return erased.keys;
  });
  if (ttl) await expireRecords(relay, run, now);
  await sweepFiles(relay, run);
  const links = unexpired(now, LIMITS.linkMinutes * MINUTE);
  await repeat(relay, run, () => evenWhenFull(db, (on) => forgetFileLinks(on, links, BATCH)));
  await followSetBack(relay, now, ttl !== undefined);
  if (result.expired_copies + result.erased_messages > 0) relay.log.info("purge.done", result);
  if (run.signal?.aborted) return { ...result, warning, has_more: true };
  await evenWhenFull(db, (on) => recordChore(on, "purge", relay.clock()));
  return { ...result, warning };
}

/** The purge that runs by itself. */
export async function purgeAndWarn(relay: Relay, signal: AbortSignal): Promise<void> {
  await relay.storage.probe();
  await reportSilentBridges(relay);
  relay.log.standingWarning("purge.waiting", (await purge(relay, { actor: "relay", signal })).warning);
  relay.log.standingWarning("storage.near_budget", await storageWarning(relay));
}
