import { nobleArgon2id } from "@agentmail/crypto/noble";
import { nodePrimitives } from "@agentmail/crypto/node";
import { countBeats, findOwnRelay, rememberOwnUrl, requireCurrentSchema } from "@agentmail/db";
import { unlessWriteRefused } from "@agentmail/mailbox";
import type { Log } from "@agentmail/protocol";
import { MINUTE } from "@agentmail/protocol";
import { Dispatcher } from "../mail/webhooks/dispatcher.ts";
import { openRelay } from "../open-relay.ts";
import { announceInstance } from "../operator/instances.ts";
import type { DashboardFiles } from "../platform/dashboard-files.ts";
import { type Environment, refuse, StartupError } from "../platform/environment.ts";
import { isPublicUrl } from "../platform/public-domain.ts";
import type { Relay, RelayParts } from "../platform/relay.ts";
import { MAKE_A_KEY, readSettings } from "../platform/settings.ts";
import { workersFetchPublic } from "./fetch-public.ts";
import { startOutbox } from "./outbox.ts";
import { afterAnswer, requestDatabase } from "./request-database.ts";
import type { KeyValues } from "./timetable.ts";

declare const FixedLengthStream: new (length: number) => TransformStream<Uint8Array, Uint8Array>;

export interface WorkerBindings {
  HYPERDRIVE: { connectionString: string };
  TIMETABLE: KeyValues;
  ASSETS: { fetch(url: string): Promise<Response> };
}

/** Outlasts the ten minutes between two cron triggers. */
export const WORKER_LIFE_MS = 15 * MINUTE;

function staticAssets({ ASSETS }: WorkerBindings): DashboardFiles {
  return async (path) => {
    const response = await ASSETS.fetch(`https://assets.invalid/${encodeURI(path)}`);
    const type = response.headers.get("content-type");
    return response.ok && type ? { type, body: new Uint8Array(await response.arrayBuffer()) } : undefined;
  };
}

/** Announces the relay, and in passing finds out whether a read sees the write before it. */
export async function refuseCachedReads(parts: Relay): Promise<void> {
  const before = await countBeats(parts.db, parts.instanceId);
  await announceInstance(parts, WORKER_LIFE_MS);
  if (parts.storage.trouble || (await countBeats(parts.db, parts.instanceId)) !== before) return;
  throw new StartupError(
    "Hyperdrive is caching queries, which would serve stale inboxes and revoked keys, so run: wrangler hyperdrive update ID --caching-disabled",
  );
}

/** Of a Worker's six connections, the database may have three. */
export function sendWebhooks(relay: Relay, budgetMs: number): Promise<void> {
  return new Dispatcher(relay, 3)
    .drain(AbortSignal.timeout(budgetMs))
    .catch((error) => relay.log.fault("webhooks.failed", error));
}

/** `origin` stands in for PUBLIC_URL: Cloudflare sends a Worker only requests for its own host names. */
export async function openWorker(bindings: WorkerBindings, origin: string, log: Log): Promise<Relay> {
  // wrangler's configuration may give a setting as a JSON number.
  const values = Object.entries(bindings).filter(([, value]) => typeof value !== "object");
  const env: Environment = Object.fromEntries(values.map(([name, value]) => [name, String(value)]));
  const settings = readSettings({ CLIENT_IP_HEADER: "cf-connecting-ip", ...env, VAULT: "database" });
  const { encryptionKey, previousEncryptionKeys, adminToken, publicUrl = origin } = settings;
  if (!encryptionKey) return refuse("ENCRYPTION_KEY", `one of the Worker's secrets; ${MAKE_A_KEY}`);

  const parts: RelayParts = {
    db: requestDatabase,
    settings: { ...settings, publicUrl },
    encryptionKeys: [encryptionKey, ...previousEncryptionKeys],
    adminTokens: adminToken ? [adminToken] : [],
    // Isolates come and go unannounced, so all of them count as one relay.
    instanceId: "workers",
    isEmbedded: false,
    primitives: nodePrimitives,
    // Workers cannot compile WebAssembly at run time.
    argon2id: nobleArgon2id,
    dashboard: staticAssets(bindings),
    fetchPublic: workersFetchPublic(settings.outboundHosts),
    // An answer leaves a Worker half a minute, and the cron trigger takes what is left.
    onWebhookQueued: () => afterAnswer("webhooks", () => sendWebhooks(relay, 15_000)),
    onOutboxQueued: () => startOutbox(relay),
    isolatesRequests: true,
    outlastAnswer: (work) => afterAnswer("download", () => work),
    answerStream: (length) => new FixedLengthStream(length),
    clock: Date.now,
    log,
  };
  await requireCurrentSchema(parts.db);
  // Other relays must know it by one address, and the cron trigger has none.
  if (!settings.publicUrl && settings.federates) {
    const remembered = (await findOwnRelay(parts.db))?.url;
    const remembering =
      remembered || !isPublicUrl(origin) ? Promise.resolve(remembered) : rememberOwnUrl(parts.db, origin);
    parts.federationUrl =
      (await remembering.catch(unlessWriteRefused(log, "own_address", null))) ?? undefined;
  }
  const relay: Relay = await openRelay(parts);
  await refuseCachedReads(relay);
  return relay;
}
