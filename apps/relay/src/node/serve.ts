import { randomBytes, randomUUID } from "node:crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { findOwner, listPasskeys } from "@agentmail/db";
import { migrate } from "@agentmail/db/migrate";
import { unlessWriteRefused } from "@agentmail/mailbox";
import { nodeFetchPublic } from "@agentmail/outbound/node";
import { createLog, faultCode } from "@agentmail/protocol";
import { createApp } from "../app.ts";
import { issueLoginLink } from "../identity/sign-in/login-links.ts";
import { Courier } from "../mail/federation/outgoing/courier.ts";
import { Dispatcher } from "../mail/webhooks/dispatcher.ts";
import { openRelay } from "../open-relay.ts";
import { announceInstance } from "../operator/instances.ts";
import { createAgent } from "../owner/agents/create-agent.ts";
import type { Environment } from "../platform/environment.ts";
import { gauge } from "../platform/monitoring/prometheus.ts";
import type { Relay } from "../platform/relay.ts";
import { readSettings, type Settings } from "../platform/settings.ts";
import { argon2Thread } from "./argon2-thread.ts";
import { dashboardFolder } from "./dashboard-folder.ts";
import { startHousekeeping } from "./housekeeping.ts";
import { listen } from "./listener.ts";
import { localRoutes } from "./local-routes.ts";
import { announce, dataDirOf, describeDatabase } from "./running-relay.ts";
import { findEncryptionKeys, loadSecrets } from "./secrets.ts";
import { claimStorage, unusableFolder } from "./storage.ts";

const FIRST_HANDLE = "my-agent";
const WEBHOOKS_AT_ONCE = 32;
const PEERS_AT_ONCE = 32;

/** The files that are installed beside the bundle. */
export interface Assets {
  migrationsFolder: string;
  argon2Worker: URL;
  dashboardFolder: string;
}

/** Who reads standard output. A `log` gets no secret, and a `pipe`, which may be one, only those it cannot do without. */
export type Audience = "terminal" | "pipe" | "log";

export interface ServedRelay {
  publicUrl: string;
  /** Null on Postgres. */
  embeddedIn: string | null;
  /** Made at the first start in embedded mode. */
  firstAgent: { address: string; apiKey: string } | null;
  /** Signs the owner in, once. */
  ownerLink: string | null;
  stop(): Promise<void>;
}

const processMetrics = () =>
  gauge("process_resident_memory_bytes", "This process's memory.", process.memoryUsage.rss()) +
  gauge("process_uptime_seconds", "How long this process has run.", process.uptime());

async function secretsOf(settings: Settings, dataDir: string, databaseExists: boolean) {
  const encryptionKeys = settings.databaseUrl && (await findEncryptionKeys(dataDir, settings));
  if (encryptionKeys) return { encryptionKeys, adminToken: settings.adminToken };
  return loadSecrets(dataDir, settings, databaseExists).catch(unusableFolder(dataDir));
}

async function welcome(
  relay: Relay,
  audience: Audience,
): Promise<Pick<ServedRelay, "firstAgent" | "ownerLink">> {
  if (!relay.isEmbedded || audience === "log") return { firstAgent: null, ownerLink: null };
  const owner = await findOwner(relay.db);
  const firstAgent = owner ? null : await createAgent(relay, "relay", { handle: FIRST_HANDLE });
  const passkeys = owner && audience === "pipe" ? await listPasskeys(relay.db, owner.id) : [];
  const hasAnotherWay = passkeys.some(({ rpId }) => rpId === new URL(relay.settings.publicUrl).hostname);
  if (hasAnotherWay) return { firstAgent, ownerLink: null };
  const link = await issueLoginLink(relay, "relay").catch(unlessWriteRefused(relay.log, "login_link", null));
  return { firstAgent, ownerLink: link?.url ?? null };
}

/** Starts a relay in this process. If that fails, nothing is left open. */
export async function serve(
  env: Environment,
  assets: Assets,
  { audience, say }: { audience: Audience; say(progress: string): void },
): Promise<ServedRelay> {
  const settings = readSettings(env);
  const dataDir = dataDirOf(env);
  const log = createLog((line) => process.stderr.write(`${line}\n`), Date.now);
  const undo: (() => Promise<void>)[] = [];
  async function stop(): Promise<void> {
    for (const step of undo.splice(0).reverse())
      await step().catch((error) => log.fault("stop.failed", error));
  }

  try {
    const storage = await claimStorage(settings, dataDir);
    undo.push(storage.release);
    const listener = await listen(settings);
    undo.push(listener.close);
    const { encryptionKeys, adminToken } = await secretsOf(settings, dataDir, !storage.isNew);
    if (storage.isNew) say("Setting up the embedded database, which takes a few seconds...");
    await storage.use(({ db }) => migrate(db, assets.migrationsFolder));
    const connection = await storage.connect();

    const publicUrl = settings.publicUrl ?? `http://localhost:${listener.port}`;
    const token = randomBytes(32).toString("base64url");
    const relay: Relay = await openRelay({
      db: connection.db,
      broadcast: connection.broadcast,
      fetchPublic: nodeFetchPublic(settings.outboundHosts),
      onWebhookQueued: () => dispatcher.nudge(),
      onOutboxQueued: () => courier.nudge(),
      settings: { ...settings, publicUrl },
      encryptionKeys,
      adminTokens: adminToken ? [adminToken, token] : [token],
      instanceId: randomUUID(),
      isEmbedded: !settings.databaseUrl,
      primitives: nodePrimitives,
      argon2id: argon2Thread(assets.argon2Worker),
      dashboard: dashboardFolder(assets.dashboardFolder),
      processMetrics,
      clock: Date.now,
      log,
    });
    const dispatcher = new Dispatcher(relay, WEBHOOKS_AT_ONCE);
    const courier = new Courier(relay, PEERS_AT_ONCE);
    if (!relay.isEmbedded) await announceInstance(relay);
    // Under the listener, so that this relay counts as running until its last request has ended.
    undo.splice(-1, 0, startHousekeeping(relay, connection), dispatcher.start(), courier.start());
    // Before the listener closes, or it would wait for every waiter.
    undo.push(async () => relay.wakeups.stop());
    try {
      undo.push(
        await announce(dataDir, {
          url: listener.localUrl,
          public_url: publicUrl,
          token,
          database: describeDatabase(env),
        }),
      );
    } catch (error) {
      // A host's disk may be read-only. Commands there can still use ADMIN_TOKEN.
      log.fault("data_dir.unwritable", error);
    }

    const welcoming = await welcome(relay, audience).catch((error) => {
      // A full disk has no room for a sign-in link, but the mail on it can be read.
      if (faultCode(error) !== "53100") throw error;
      log.fault("welcome.failed", error);
      return { firstAgent: null, ownerLink: null };
    });
    listener.serve(
      createApp(relay).route("/v1/local", localRoutes(relay, { token, storage, dataDir })).fetch,
    );
    return { publicUrl, embeddedIn: relay.isEmbedded ? dataDir : null, ...welcoming, stop };
  } catch (error) {
    await stop();
    if (!settings.databaseUrl && faultCode(error) === "53100") unusableFolder(dataDir)(error);
    throw error;
  }
}
