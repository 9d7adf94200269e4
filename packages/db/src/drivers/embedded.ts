import { existsSync } from "node:fs";
import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { moveIntoPlace, syncTree } from "@agentmail/protocol/durable-file";
import type { PGlite } from "@electric-sql/pglite";
import { drizzle } from "drizzle-orm/pglite";
import { type Connection, DatabaseSetupError } from "../database.ts";
import { withHeldSnapshot } from "../snapshot/cursors.ts";
import { type Engine, startEngine } from "./embedded-engine.ts";
import { reserveIn } from "./embedded-reserve.ts";

/** Between two tries to start a crashed Postgres, each of which holds up the process, or to refill the reserve. */
const RETRY_MS = 3_000;

/** Made aside, synced and then renamed, so that an interrupted first start leaves no half-made database. */
async function create(folder: string, durable: boolean): Promise<void> {
  const draft = `${folder}.new`;
  const removeDraft = () => rm(draft, { recursive: true, force: true });
  await removeDraft();
  // PGlite makes its files writable by everyone, so the folder has to keep others out.
  await mkdir(draft, { mode: 0o700 });
  try {
    const { client } = await startEngine(draft, reserveIn(draft), false);
    await client.close();
    if (durable) await syncTree(draft);
    await moveIntoPlace(draft, folder);
  } finally {
    await removeDraft();
  }
}

/** After a crash, the next statement starts Postgres again, which replays its log. */
async function keepRunning(start: () => Promise<Engine>) {
  let engine = await start();
  let restart: Promise<void> | undefined;
  let isClosed = false;

  async function startAgain(): Promise<void> {
    try {
      engine = await start();
      restart = undefined;
    } catch (error) {
      setTimeout(() => (restart = undefined), RETRY_MS).unref();
      throw error;
    }
  }

  return {
    async client(): Promise<PGlite> {
      if (engine.hasCrashed() && !isClosed) {
        restart ??= startAgain();
        await restart;
      }
      return engine.client;
    },
    async close(): Promise<void> {
      isClosed = true;
      await restart?.catch(() => {});
      if (!engine.hasCrashed()) await engine.client.close();
    },
  };
}

/**
 * The caller holds the folder's lock: PGlite has none, and two processes on one folder lose rows.
 * A database that will be thrown away need not be `durable`: it then syncs nothing, and keeps no reserve.
 */
export async function openEmbedded(folder: string, { durable = true } = {}): Promise<Connection> {
  // By default V8 also optimises what Postgres runs only to start, which makes that take half as long again.
  setFlagsFromString("--wasm-tiering-budget=100000000");
  if (!existsSync(folder)) await create(folder, durable);
  // Without this file PGlite would make a new database on top of the old one.
  if (!existsSync(join(folder, "PG_VERSION"))) {
    throw new DatabaseSetupError(
      `The embedded database in ${folder} is incomplete (it has no PG_VERSION), so restore the folder from a backup, or move it away to start afresh.`,
    );
  }
  const reserve = reserveIn(folder);
  const postgres = await keepRunning(() => startEngine(folder, reserve, durable));
  const client: Pick<PGlite, "exec" | "query" | "transaction"> = {
    exec: async (statements) => (await postgres.client()).exec(statements),
    query: async (...statement) => (await postgres.client()).query(...statement),
    transaction: async (work) => (await postgres.client()).transaction(work),
  };
  // Drizzle calls nothing else.
  const db = drizzle({ client: client as PGlite });
  const run = async (statement: string) => void (await client.exec(statement));

  // A checkpoint lets the log use its old files again, so that on a full disk it needs no new ones.
  async function mendReserve(): Promise<void> {
    if (!reserve.isShort()) return;
    await run("checkpoint");
    reserve.fill();
  }
  if (durable) reserve.fill();
  const mending = durable ? setInterval(() => mendReserve().catch(() => {}), RETRY_MS).unref() : undefined;

  /** A statement holds up the whole process, so requests get a turn after each table. */
  async function vacuumEachTable(): Promise<void> {
    const { rows } = await client.query<{ name: string }>(
      "select oid::regclass::text as name from pg_class where relkind = 'r'",
    );
    for (const { name } of rows) {
      await run(`vacuum (analyze) ${name}`);
      await setImmediate();
    }
  }
  return {
    db,
    // PGlite runs no autovacuum and no checkpointer.
    maintain: () => vacuumEachTable().finally(() => run("checkpoint")),
    snapshot: (read, unreadable) => withHeldSnapshot(db, read, unreadable),
    close() {
      clearInterval(mending);
      return postgres.close();
    },
  };
}
