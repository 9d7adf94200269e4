// Makes one migrated database on each driver. Tests clone them.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { openEmbedded } from "@agentmail/db/embedded";
import { migrate } from "@agentmail/db/migrate";
import { connectToPostgres } from "@agentmail/db/postgres";
import { findDovecot, INSTALL_DOVECOT } from "./dovecot.ts";
import { findChromium, INSTALL_CHROMIUM } from "./find-chromium.ts";
import { findPostgres, INSTALL_POSTGRES, startPostgres } from "./postgres-server.ts";
import { findRadicale, INSTALL_RADICALE } from "./radicale.ts";
import { throwawayFolder } from "./throwaway-folder.ts";
import { findVectors } from "./vectors.ts";

async function migrateAndClose(connection) {
  await migrate(connection.db, "migrations");
  await connection.close();
}

export default async function setUp(project) {
  // The tests reach only loopback, and reading these would double the time that each Node process takes to start.
  delete process.env.NODE_EXTRA_CA_CERTS;
  const scratch = throwawayFolder("agentmail-test-");
  // From Node 22 on, started processes then share the compiled command.
  process.env.NODE_COMPILE_CACHE ??= join(scratch, "compile-cache");
  project.provide("scratch", scratch);
  await migrateAndClose(await openEmbedded(join(scratch, "template"), { durable: false }));

  if (!findVectors()) console.warn('Skipping "the published vectors": set TEST_VECTORS_DIR to run them.');
  if (!findChromium())
    console.warn(`Skipping every suite "in Chromium". Install it with: ${INSTALL_CHROMIUM}`);
  if (!findDovecot()) {
    if (process.env.CI === "true") throw new Error(`CI needs Dovecot. Install it with: ${INSTALL_DOVECOT}`);
    console.warn(`Skipping the bridge's suites, which need Dovecot. Install it with: ${INSTALL_DOVECOT}`);
  }
  if (!findRadicale()) {
    if (process.env.CI === "true") throw new Error(`CI needs Radicale. Install it with: ${INSTALL_RADICALE}`);
    console.warn(`Skipping the CalDAV suites, which need Radicale. Install it with: ${INSTALL_RADICALE}`);
  }
  const bin = findPostgres();
  if (!bin) console.warn(`Skipping every suite "on Postgres". Install it with: ${INSTALL_POSTGRES}`);
  const postgres = bin && (await startPostgres(bin, { durable: false }));
  project.provide("postgresUrl", postgres?.baseUrl ?? null);
  // New databases are copies of template1.
  if (postgres) await migrateAndClose(connectToPostgres(`${postgres.baseUrl}template1`));

  return async () => {
    await postgres?.stop();
    rmSync(scratch, { recursive: true, force: true });
  };
}
