// An agent's keyring in its profile.
import { statSync } from "node:fs";
import { rm } from "node:fs/promises";
import { decodeKeyring, encodeKeyring, type Keyring } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { makePrivateFolder, readOwnFile } from "./files/own-files.ts";
import type { Protection } from "./guards.ts";
import { createLockerFile, lock, lockerSchema, unlock } from "./locker.ts";
import { findProfile, keysPath, missingFile, refuseStrayKeys, trustPath } from "./profile.ts";
import { refuse } from "./refuse.ts";
import { forgetSecret } from "./system-keyring.ts";

export interface LocalKeys {
  protectedBy: Protection["kind"];
  open(passphrase?: string): Promise<Keyring>;
  /** Differs once the keys have been rotated, so that a running program follows the command. */
  revision(): string;
}

export async function readLocker(folder: string) {
  const locker = await readOwnFile(keysPath(folder), lockerSchema);
  if (locker) return locker;
  throw missingFile(keysPath(folder));
}

export async function loadKeys(folder: string): Promise<LocalKeys> {
  return {
    protectedBy: (await readLocker(folder)).guard.kind,
    open: async (passphrase) =>
      decodeKeyring(nodePrimitives, await unlock(await readLocker(folder), passphrase)),
    // Each key pair makes the file longer.
    revision: () => String(statSync(keysPath(folder), { throwIfNoEntry: false })?.size),
  };
}

export async function requireUnused(folder: string): Promise<void> {
  await refuseStrayKeys(folder);
  if (!(await findProfile(folder))) return;
  throw refuse(
    `The profile in ${folder} is in use, and keys are never replaced. Name another with --profile NAME, or move it away.`,
  );
}

/** Returns the way to take them out again. */
export async function storeKeys(folder: string, keyring: Keyring, protection: Protection) {
  const locker = await lock("keyring", encodeKeyring(keyring), protection);
  await makePrivateFolder(folder);
  await createLockerFile(keysPath(folder), locker);
  return async () => {
    await rm(keysPath(folder));
    await rm(trustPath(folder), { force: true });
    if (locker.guard.kind === "system") await forgetSecret(locker.guard.id);
  };
}
