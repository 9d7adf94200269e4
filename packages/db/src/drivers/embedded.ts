import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { PGlite } from "@electric-sql/pglite";
import { drizzle } from "drizzle-orm/pglite";
import { type Connection, DatabaseSetupError } from "../database.ts";
import { withHeldSnapshot } from "../snapshot/cursors.ts";

/** Made aside and then renamed, so that an interrupted first start leaves no half-made database. */
async function create(folder: string): Promise<void> {
  const draft = `${folder}.new`;
  await rm(draft, { recursive: true, force: true });
  // PGlite makes its files writable by everyone, so the folder has to keep others out.
  await mkdir(draft, { mode: 0o700 });
  const client = await PGlite.create(draft);
  await client.close();
  await rename(draft, folder);
}

/** The caller holds the folder's lock: PGlite has none, and two processes on one folder lose rows. */
export async function openEmbedded(folder: string): Promise<Connection> {
  // By default V8 also optimises what Postgres runs only to start, which makes that take half as long again.
  setFlagsFromString("--wasm-tiering-budget=100000000");
  if (!existsSync(folder)) await create(folder);
  // Without this file PGlite would make a new database on top of the old one.
  if (!existsSync(join(folder, "PG_VERSION"))) {
    throw new DatabaseSetupError(
      `The embedded database in ${folder} is incomplete (it has no PG_VERSION), so restore the folder from a backup, or move it away to start afresh.`,
    );
  }
  const client = await PGlite.create(folder);
  // Statistics are stale between two runs of maintain, and these scans then read a whole mailbox for one page.
  await client.exec("set enable_bitmapscan = off; set enable_seqscan = off");
  const db = drizzle(client);
  return {
    db,
    // PGlite runs no autovacuum and no checkpointer.
    async maintain() {
      await client.exec("vacuum (analyze)");
      await client.exec("checkpoint");
    },
    snapshot: (read) => withHeldSnapshot(db, read),
    close: () => client.close(),
  };
}
