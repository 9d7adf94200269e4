// The built relays and their database, with a cable in front of each.
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { layCable } from "../support/cable.ts";
import { findPostgres, INSTALL_POSTGRES, startPostgres, steadyPort } from "../support/postgres-server.ts";
import { BUILT_COMMAND, launch, startRelay } from "../support/processes.ts";
import { clientOf } from "./client.ts";
import { cutDuringCreation, openPower } from "./power.ts";
import type { Run } from "./run.ts";

export const SETTINGS = {
  PUBLIC_URL: "http://localhost",
  DAILY_SEND_LIMIT: "0",
  CALLS_PER_MINUTE: "0",
  // Out of reach, yet on, so that each send also writes the brake's table.
  LOOP_LIMIT: "100000",
  DEFAULT_QUOTA_BYTES: "1000000000",
  LOG_REQUESTS: "none",
};

export async function openDatabase({ undo }: Run) {
  const bin = findPostgres();
  if (!bin) throw new Error(`This mode needs Postgres. Install it with: ${INSTALL_POSTGRES}`);
  const server = await startPostgres(bin, { durable: true });
  undo.push(server.stop);
  const cable = await layCable(`${server.baseUrl}postgres`);
  undo.push(cable.pull);
  return { server, cable };
}

async function openRelay(run: Run, settings: Record<string, string>) {
  const env = { ...settings, PORT: String(await steadyPort()) };
  const url = `http://127.0.0.1:${env.PORT}`;
  let server = await startRelay(env);
  run.undo.push(() => server.stop("SIGKILL"));
  const cable = await layCable(`${url}/`);
  run.undo.push(cable.pull);

  return {
    url,
    cable,
    whenDead: () => server.finished,
    async kill(): Promise<void> {
      const { status, stderr } = await server.stop("SIGKILL");
      if (status !== null) run.ledger.problems.push(`A relay ended by itself: ${stderr.slice(-1_000)}`);
    },
    async startAndKill(afterMs: number): Promise<void> {
      const { child, finished } = launch([...BUILT_COMMAND, "serve"], { env });
      await run.pause(afterMs).finally(() => child.kill("SIGKILL"));
      await finished;
    },
    /** As a service manager does, it tries again where Postgres is away. */
    async start(): Promise<void> {
      for (;;) {
        try {
          server = await startRelay(env);
          return;
        } catch (error) {
          if (run.mode !== "postgres") throw error;
          await run.pause(200);
        }
      }
    },
  };
}

export async function openSite(run: Run) {
  const folder = mkdtempSync(join(tmpdir(), "agentmail-chaos-"));
  run.undo.push(() => rmSync(folder, { recursive: true, force: true }));
  const database = run.mode === "postgres" ? await openDatabase(run) : undefined;
  const power = run.mode === "power" ? openPower(run) : undefined;
  if (power) await cutDuringCreation(run, power);
  const adminToken = power?.adminToken() ?? randomBytes(24).toString("hex");
  const settings = {
    ...SETTINGS,
    ...(database && { DATABASE_URL: database.cable.url, VAULT: "database" }),
    ...(power?.settings ?? {
      DATA_DIR: run.dataDir ?? join(folder, "data"),
      ENCRYPTION_KEY: randomBytes(32).toString("base64"),
      ADMIN_TOKEN: adminToken,
    }),
  };
  const first = await openRelay(run, settings);
  const relays = database ? [first, await openRelay(run, settings)] : [first];
  const client = clientOf(
    relays.map(({ cable }) => new URL(cable.url).origin),
    run.signal,
  );
  const admin = client.person({ authorization: `Bearer ${adminToken}` });
  return { folder, database, power, first, relays, client, admin, adminToken };
}

export type Site = Awaited<ReturnType<typeof openSite>>;
