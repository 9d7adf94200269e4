// What the operator's commands do straight on a database, with no relay between.
import { existsSync } from "node:fs";
import { nodePrimitives } from "@agentmail/crypto/node";
import type { Connection } from "@agentmail/db";
import { migrate } from "@agentmail/db/migrate";
import type { Finding } from "@agentmail/protocol";
import { diagnose } from "../operator/doctor.ts";
import { type Environment, StartupError } from "../platform/environment.ts";
import { readSettings } from "../platform/settings.ts";
import { planBackup } from "./backup/back-up.ts";
import { dataDirOf, findRunningRelays } from "./running-relay.ts";
import { findEncryptionKeys } from "./secrets.ts";
import { claimStorage, embeddedFolder } from "./storage.ts";

export { StartupError } from "../platform/environment.ts";
export { readSettings, settingNames } from "../platform/settings.ts";
export { DAMAGE_HEADER } from "./backup/format.ts";
export { restoreBackup } from "./backup/restore.ts";

/** An embedded database is not made here, because only a relay's first start makes its secrets. */
async function onDatabase<Result>(env: Environment, work: (connection: Connection) => Promise<Result>) {
  const settings = readSettings(env, { keyless: true });
  const dataDir = dataDirOf(env);
  if (!settings.databaseUrl && !existsSync(embeddedFolder(dataDir))) {
    // It throws if the folder is only out of this user's reach.
    await findRunningRelays(dataDir);
    throw new StartupError(
      `There is no database in ${dataDir}, so set DATABASE_URL or DATA_DIR as the relay has it.`,
    );
  }
  const storage = await claimStorage(settings, dataDir);
  return storage.use(work).finally(storage.release);
}

export function migrateDatabase(env: Environment, migrationsFolder: string): Promise<number> {
  return onDatabase(env, ({ db }) => migrate(db, migrationsFolder));
}

/** Returns what is wrong with the store, if anything is. */
export function backUpDatabase(env: Environment, write: (chunk: Uint8Array) => Promise<unknown>) {
  return onDatabase(env, async (connection) => {
    const { damage, run } = await planBackup(connection, !readSettings(env, { keyless: true }).databaseUrl);
    await run(connection, write);
    return damage;
  });
}

export function diagnoseDatabase(env: Environment): Promise<Finding[]> {
  return onDatabase(env, async ({ db }) => {
    const settings = readSettings(env, { keyless: true });
    const encryptionKeys = await findEncryptionKeys(dataDirOf(env), settings);
    const isEmbedded = !settings.databaseUrl;
    return diagnose({
      db,
      settings,
      encryptionKeys,
      isEmbedded,
      primitives: nodePrimitives,
      clock: Date.now,
    });
  });
}
