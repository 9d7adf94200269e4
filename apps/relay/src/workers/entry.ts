// The relay on Cloudflare Workers.
import { createLog, MailError, MINUTE } from "@agentmail/protocol";
import type { Hono } from "hono";
import { createApp } from "../app.ts";
import { unavailableResponse } from "../http/responses.ts";
import { announceInstance, checkPeers } from "../operation/instances.ts";
import { isSetupError } from "../operation/setup-error.ts";
import type { Relay } from "../relay.ts";
import { purgeAndWarn } from "../retention/purge.ts";
import { openWorker, sendWebhooks, WORKER_LIFE_MS, type WorkerBindings } from "./open-worker.ts";
import { withDatabase } from "./request-database.ts";

interface Lifetime {
  waitUntil(work: Promise<unknown>): void;
}

// Together they end before the next trigger, which goes on where this one stopped.
const WEBHOOK_BUDGET_MS = 3 * MINUTE;
const PURGE_BUDGET_MS = 5 * MINUTE;

const log = createLog((line) => console.log(line), Date.now);

/** Kept once it is whole. Until then each request opens its own, because requests cannot share one's connection. */
let opened: { origin: string; app: Hono } | undefined;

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
      ready = { origin, app: createApp(await openWorker(bindings, origin, log)) };
      opened = ready;
    } catch (error) {
      return unavailableResponse(refusalOf(error));
    }
  }
  return ready.app.fetch(request, {});
}

async function doChores(relay: Relay): Promise<void> {
  await announceInstance(relay, WORKER_LIFE_MS);
  await checkPeers(relay);
  await relay.vault.sweep();
  await sendWebhooks(relay, WEBHOOK_BUDGET_MS);
  await purgeAndWarn(relay, AbortSignal.timeout(PURGE_BUDGET_MS));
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
    const { result, closed } = withDatabase(bindings.HYPERDRIVE.connectionString, async () =>
      doChores(await openWorker(bindings, "http://localhost", log)),
    );
    await closed;
    // Cloudflare would log the error's own message, which may hold a query's parameters.
    await result.catch((error: unknown) => Promise.reject(refusalOf(error)));
  },
};
