// The relay on Cloudflare Workers.
import { nextDueTime } from "@agentmail/db";
import { createLog, MailError, MINUTE } from "@agentmail/protocol";
import type { Hono } from "hono";
import { createApp } from "../app.ts";
import { nextChoreTime } from "../operator/chore-times.ts";
import { announceInstance, checkPeers } from "../operator/instances.ts";
import { purgeAndWarn } from "../operator/retention/purge.ts";
import { isSetupError } from "../operator/setup-error.ts";
import { unavailableResponse } from "../platform/http/responses.ts";
import type { Relay } from "../platform/relay.ts";
import { openWorker, sendWebhooks, WORKER_LIFE_MS, type WorkerBindings } from "./open-worker.ts";
import { resumeOutboxIfDue, sendOutbox } from "./outbox.ts";
import { afterAnswer, withDatabase } from "./request-database.ts";
import { NOTE_EVERY_MS, timetable } from "./timetable.ts";

interface Lifetime {
  waitUntil(work: Promise<unknown>): void;
}

// Together they end before the next trigger, which goes on where this one stopped.
const WEBHOOK_BUDGET_MS = 2 * MINUTE;
const OUTBOX_BUDGET_MS = 2 * MINUTE;
const PURGE_BUDGET_MS = 4 * MINUTE;

const log = createLog((line) => console.log(line), Date.now);

/** Kept once it is whole. Until then each request opens its own, because requests cannot share one's connection. */
let opened: { origin: string; relay: Relay; app: Hono } | undefined;
let notedAt = 0;

function refusalOf(error: unknown): MailError {
  if (isSetupError(error)) {
    log.standingWarning("start.refused", error.message);
    return new MailError(
      "UNAVAILABLE",
      "The relay is not set up right. Its log says what its operator has to do.",
    );
  }
  log.fault("start.failed", error);
  return new MailError("UNAVAILABLE", "The relay cannot reach its database. Try again shortly.", 5);
}

async function serve(request: Request, bindings: WorkerBindings): Promise<Response> {
  const { origin } = new URL(request.url);
  let ready = opened;
  if (ready?.origin !== origin) {
    try {
      const relay = await openWorker(bindings, origin, log);
      ready = { origin, relay, app: createApp(relay) };
      opened = ready;
    } catch (error) {
      return unavailableResponse(refusalOf(error));
    }
  }
  const { relay, app } = ready;
  afterAnswer("usage", () => noteUse(relay, bindings));
  resumeOutboxIfDue(relay);
  return app.fetch(request, {});
}

/** For the cron trigger, and for relays on Node that share the database. */
async function noteUse(relay: Relay, bindings: WorkerBindings): Promise<void> {
  const { usedAt } = relay.usage;
  if (Math.abs(usedAt - notedAt) < NOTE_EVERY_MS) return;
  notedAt = usedAt;
  try {
    await Promise.all([
      timetable(bindings.TIMETABLE, Date.now).noteUse(),
      announceInstance(relay, WORKER_LIFE_MS),
    ]);
  } catch (error) {
    notedAt = 0;
    log.fault("usage.not_noted", error);
  }
}

/** Returns when the next is due, if no request comes. */
async function doChores(relay: Relay): Promise<number> {
  await announceInstance(relay, WORKER_LIFE_MS);
  await checkPeers(relay);
  await relay.vault.sweep();
  const outboxAt = await sendOutbox(relay, OUTBOX_BUDGET_MS);
  await sendWebhooks(relay, WEBHOOK_BUDGET_MS);
  const purging = AbortSignal.timeout(PURGE_BUDGET_MS);
  await purgeAndWarn(relay, purging);
  if (purging.aborted) return 0;
  const webhookAt = await nextDueTime(relay.db, { handles: [], accountIds: [] });
  return Math.min(await nextChoreTime(relay), outboxAt, webhookAt ?? Number.POSITIVE_INFINITY);
}

async function doChoresIfDue(bindings: WorkerBindings): Promise<void> {
  const times = timetable(bindings.TIMETABLE, Date.now);
  // Without the timetable, the chores are done at every trigger.
  const fail = (error: unknown) => log.fault("timetable.failed", error);
  if ((await times.isDue().catch(fail)) === false) return;
  const startedAt = Date.now();
  const nextAt = await doChores(await openWorker(bindings, "http://localhost", log));
  await times.noteRun(startedAt, nextAt).catch(fail);
}

/** @public workerd calls it. */
export default {
  fetch(request: Request, bindings: WorkerBindings, lifetime: Lifetime): Promise<Response> {
    const { result, closed } = withDatabase(bindings.HYPERDRIVE.connectionString, () =>
      serve(request, bindings),
    );
    // It also lets a send finish whose client has gone.
    lifetime.waitUntil(closed);
    return result;
  },

  async scheduled(_: unknown, bindings: WorkerBindings): Promise<void> {
    const { result, closed } = withDatabase(bindings.HYPERDRIVE.connectionString, () =>
      doChoresIfDue(bindings),
    );
    await closed;
    // Cloudflare would log the error's own message, which may hold a query's parameters.
    await result.catch((error: unknown) => Promise.reject(refusalOf(error)));
  },
};
