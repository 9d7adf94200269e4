// All of a paired profile in one file under a passphrase, for another machine or a rainy day.
import { statSync } from "node:fs";
import {
  decodeKeyring,
  encodeKeyring,
  fingerprintOf,
  fromUtf8,
  type Keyring,
  toUtf8,
} from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { base64Bytes } from "@agentmail/protocol";
import * as z from "zod";
import { readOwnFile } from "./files/own-files.ts";
import type { Protection } from "./guards.ts";
import { requireUnused, storeKeys } from "./local-keys.ts";
import { createLockerFile, lock, lockerSchema, unlock } from "./locker.ts";
import { credentialsFile, handleOf, type Profile, profileFolder, saveProfile } from "./profile.ts";
import { refuse } from "./refuse.ts";
import { readTrust, trustSchema, writeTrust } from "./trust.ts";

const LARGEST_BYTES = 16 * 1024 * 1024;

const backupSchema = z.object({ credentials: credentialsFile, keyring: base64Bytes, trust: trustSchema });

export async function exportKeys(
  { folder, ...credentials }: Profile,
  keyring: Keyring,
  path: string,
  passphrase: string,
) {
  const backup = {
    credentials: { version: 1 as const, ...credentials },
    keyring: encodeKeyring(keyring),
    trust: await readTrust(folder),
  };
  const locker = await lock("backup", toUtf8(JSON.stringify(z.encode(backupSchema, backup))), {
    kind: "passphrase",
    passphrase,
  });
  await createLockerFile(path, locker);
}

interface ImportOrder {
  profile?: string;
  passphrase(): Promise<string>;
  protection(): Promise<Protection>;
}

export async function importKeys(path: string, order: ImportOrder) {
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (size === undefined) throw refuse(`There is no file ${path}. Check the path.`);
  const locker = size <= LARGEST_BYTES ? await readOwnFile(path, lockerSchema) : undefined;
  if (locker?.holds !== "backup" || locker.guard.kind !== "passphrase") {
    throw refuse(`${path} was not written by agentmail keys export. Name a file that was.`);
  }
  const backup = backupSchema.parse(JSON.parse(fromUtf8(await unlock(locker, await order.passphrase()))));
  const { url, address, api_key } = backup.credentials;
  const profile = { folder: profileFolder(order.profile ?? handleOf({ address })), url, address, api_key };
  await requireUnused(profile.folder);
  const keyring = decodeKeyring(nodePrimitives, backup.keyring);
  const protection = await order.protection();
  const discardKeys = await storeKeys(profile.folder, keyring, protection);
  try {
    await writeTrust(profile.folder, backup.trust);
    await saveProfile(profile);
  } catch (error) {
    await discardKeys();
    throw error;
  }
  return { profile, fingerprint: fingerprintOf(keyring.current.keyId), protectedBy: protection.kind };
}
