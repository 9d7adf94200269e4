// All that index.db holds can be fetched again, so a damaged one is replaced and never mended.
import { rmSync, statSync } from "node:fs";
import { refuse } from "@agentmail/keystore/refuse";
import { faultCode } from "@agentmail/protocol";
import { type BridgeProfile, indexPath, openIndex } from "../store/profile.ts";
import type { Sqlite } from "../store/sqlite.ts";

/** It changes when the file is replaced, which tells a running bridge that it holds the old one. */
export const indexIdentity = (folder: string) =>
  statSync(indexPath(folder), { bigint: true, throwIfNoEntry: false })?.ino;

export function renewIndex(profile: BridgeProfile): Promise<Sqlite> {
  const path = indexPath(profile.folder);
  try {
    // The journal goes first, or a new file could be given the old one's pages.
    for (const ending of ["-wal", "-shm", ""]) rmSync(`${path}${ending}`, { force: true });
  } catch (error) {
    throw refuse(
      `${path} is damaged, and cannot be replaced (${faultCode(error)}). Stop the bridge, and try again.`,
    );
  }
  return openIndex(profile);
}

export const openOrRenewIndex = (profile: BridgeProfile) =>
  openIndex(profile).catch(() => renewIndex(profile));
