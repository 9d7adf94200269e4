// A bridge's folder: its keys, under the same guards as an agent's, and the files that they encrypt.
import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { type Keyring, label } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { loadKeys } from "@agentmail/keystore";
import { configFolder } from "@agentmail/keystore/own-files";
import { keysPath, profileFolder } from "@agentmail/keystore/profile";
import { refuse } from "@agentmail/keystore/refuse";
import { faultCode } from "@agentmail/protocol";
import { BRIDGE_FORMAT } from "./format.ts";
import { INDEX_FORMAT } from "./search-index.ts";
import { type Pairing, readSetting } from "./settings.ts";
import { openNative, openSqlite, type Sqlite } from "./sqlite.ts";

export interface BridgeProfile {
  folder: string;
  keyring: Keyring;
  db: Sqlite;
}

export function bridgeFolder(nameOrPath = "default"): string {
  const checked = profileFolder(nameOrPath);
  return isAbsolute(nameOrPath) ? checked : join(configFolder(), "bridges", nameOrPath);
}

export const shellWord = (word: string) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** A command line to suggest, for the bridge in that folder. */
export function bridgeCommand(folder: string, command: string, ...words: string[]): string {
  const usual = bridgeFolder();
  const profile =
    folder === usual ? [] : ["--profile", dirname(folder) === dirname(usual) ? basename(folder) : folder];
  return ["agentmail bridge", command, ...[...words, ...profile].map(shellWord)].join(" ");
}

/** As `bridgeCommand`, for an agent's eyes: a profile that is given by its path stays unnamed. */
export function commandToPassOn(folder: string, command: string): string {
  const isNamed = dirname(folder) === dirname(bridgeFolder());
  return isNamed ? bridgeCommand(folder, command) : `agentmail bridge ${command} --profile PROFILE`;
}

export const hasKeys = (folder: string) => existsSync(keysPath(folder));

const storePath = (folder: string) => join(folder, "bridge.db");

export const hasStore = (folder: string) => existsSync(storePath(folder));

const notSetUp = (folder: string) =>
  refuse(`There is no paired bridge in ${folder}. Run: ${bridgeCommand(folder, "setup")}`);

const fileKey = ({ digestSecret }: Keyring, purpose: string) =>
  nodePrimitives.hmacSha256(digestSecret, label(purpose));

export async function openWithKeys(folder: string, keyring: Keyring): Promise<BridgeProfile> {
  const db = await openSqlite(storePath(folder), fileKey(keyring, "bridge-store"), BRIDGE_FORMAT);
  return { folder, keyring, db };
}

/** `passphrase` is called only where one protects the keys. */
export async function openProfile(folder: string, passphrase: () => Promise<string>): Promise<BridgeProfile> {
  if (!hasKeys(folder)) throw notSetUp(folder);
  const keys = await loadKeys(folder);
  return openWithKeys(
    folder,
    await keys.open(keys.protectedBy === "passphrase" ? await passphrase() : undefined),
  );
}

export function pairingOf({ db, folder }: BridgeProfile): Pairing {
  const pairing = readSetting(db, "pairing");
  if (!pairing) throw notSetUp(folder);
  return pairing;
}

export const indexPath = (folder: string) => join(folder, "index.db");

export const openIndex = ({ folder, keyring }: BridgeProfile) =>
  openSqlite(indexPath(folder), fileKey(keyring, "bridge-index"), INDEX_FORMAT);

/** Null while another process runs this bridge. The system lets go of SQLite's lock however its holder ends. */
export async function lockProfile(folder: string, timeoutMs: number): Promise<(() => void) | null> {
  const lock = await openNative(join(folder, "run.lock"));
  try {
    lock.exec(`pragma busy_timeout = ${timeoutMs}; begin exclusive`);
    return () => {
      lock.exec("rollback");
      lock.close();
    };
  } catch (error) {
    lock.close();
    if (faultCode(error).includes("BUSY")) return null;
    throw error;
  }
}
