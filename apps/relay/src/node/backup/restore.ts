import type { FileHandle } from "node:fs/promises";
import { nodePrimitives } from "@agentmail/crypto/node";
import type { Database } from "@agentmail/db";
import { type Occupancy, restoreSnapshot } from "@agentmail/db/restore";
import { faultCode } from "@agentmail/protocol";
import { heldKeyIds } from "../../identity/custody/encryption-keys.ts";
import { summarise } from "../../operator/store-checks.ts";
import { type Environment, StartupError } from "../../platform/environment.ts";
import { readSettings, type Settings } from "../../platform/settings.ts";
import { dataDirOf } from "../running-relay.ts";
import { findEncryptionKeys, secretsPath } from "../secrets.ts";
import { claimStorage } from "../storage.ts";
import { damaged, readBackup } from "./read.ts";
import { onScratchDatabase } from "./scratch.ts";

export interface RestoreOptions {
  migrationsFolder: string;
  /** Restores into a scratch database, and leaves the one that the settings name alone. */
  checkOnly: boolean;
  /** Takes a backup of a damaged store, leaves out what is broken, and counts the rest again. */
  salvage: boolean;
  /** Allows a database that has accounts, but no mail. */
  replace: boolean;
  onProgress(phase: "Checking" | "Trying" | "Restoring", bytesRead: number): void;
}

const ofDamagedStore = (damage: string) =>
  new StartupError(
    `The backup was made from a damaged store (${damage}), and nothing was restored, so use an earlier backup, or add --salvage to take what is left.`,
  );

/** Postgres's classes 22 and 23, a bad value and a broken constraint, are faults of the rows and not of the database. */
function blameRows(error: unknown): never {
  const code = faultCode(error);
  if (code === "23503") throw ofDamagedStore("some rows refer to others that are gone");
  if (code === "23505") throw ofDamagedStore("some rows are in it twice");
  throw /^2[23]/.test(code) ? damaged() : error;
}

function refuseOccupied({ hasMail, hasAccounts, hasRunningRelay }: Occupancy, replace: boolean): void {
  if (hasMail)
    throw new StartupError(
      "The database holds mail, which is never overwritten, so restore into an empty one; docs/reference/operation.md says how to empty it.",
    );
  if (hasRunningRelay) {
    throw new StartupError(
      "A relay is running on the database, so stop it first; one that has crashed is forgotten within 3 minutes, or 13 hours if it was idle, and a Worker within 15 minutes.",
    );
  }
  if (hasAccounts && !replace) {
    throw new StartupError(
      "The database has accounts but no mail, so add --replace to destroy them, or restore into an empty one.",
    );
  }
}

function onNamedDatabase(settings: Settings, dataDir: string): typeof onScratchDatabase {
  return async (work) => {
    const storage = await claimStorage(settings, dataDir);
    return storage.use(({ db }) => work(db)).finally(storage.release);
  };
}

/** Into the database that the settings name. The file is read through once before that is even opened. */
export async function restoreBackup(env: Environment, file: FileHandle, options: RestoreOptions) {
  const { migrationsFolder, checkOnly, salvage, replace, onProgress } = options;
  const settings = readSettings(env, { keyless: true });
  const dataDir = dataDirOf(env);
  const encryptionKeys = await findEncryptionKeys(dataDir, settings);
  if (!encryptionKeys) {
    const orFile = settings.databaseUrl ? "" : `, or put its secrets.json at ${secretsPath(dataDir)}`;
    throw new StartupError(
      `A backup opens only with the key of its relay, so set that ENCRYPTION_KEY${orFile}.`,
    );
  }

  const { header, batches } = await readBackup(file, encryptionKeys, (bytes) =>
    onProgress("Checking", bytes),
  );
  for await (const _ of batches);
  const held = heldKeyIds({ primitives: nodePrimitives, encryptionKeys });
  if (!header.keys.retiring.every((id) => held.includes(id))) {
    throw new StartupError(
      "The backup was made during a rotation, so put the key before it in PREVIOUS_ENCRYPTION_KEYS.",
    );
  }
  if (header.damage && !salvage) throw ofDamagedStore(header.damage);

  async function restoreInto(db: Database, keys: readonly Uint8Array[]) {
    const again = await readBackup(file, keys, (bytes) =>
      onProgress(checkOnly ? "Trying" : "Restoring", bytes),
    );
    return restoreSnapshot(db, {
      migrationsFolder,
      migrations: again.header.migrations,
      batches: again.batches,
      salvage,
      checkTarget: (occupancy) => refuseOccupied(occupancy, replace),
      checkResult(problems) {
        if (problems.length > 0 && !salvage) throw ofDamagedStore(summarise(problems));
      },
    }).catch(blameRows);
  }
  const onTarget = checkOnly ? onScratchDatabase : onNamedDatabase(settings, dataDir);
  const { messages, lostFiles, leftOutRows, problems } = await onTarget((db) =>
    restoreInto(db, encryptionKeys),
  );
  return {
    created_at: header.created_at,
    messages,
    under_previous_key: header.keys.current !== held[0] || header.keys.retiring.length > 0,
    restored: !checkOnly,
    salvage: salvage
      ? {
          damage: header.damage ?? null,
          left_out_rows: leftOutRows,
          lost_files: lostFiles,
          remaining: problems.length > 0 ? summarise(problems) : null,
        }
      : undefined,
  };
}
