import { mkdtemp, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { type Protection, storeKeys } from "@agentmail/keystore";
import { withoutLinks } from "@agentmail/keystore/disk-paths";
import { keysPath } from "@agentmail/keystore/profile";
import { refuse } from "@agentmail/keystore/refuse";
import { moveIntoPlace } from "@agentmail/protocol/durable-file";
import { configure } from "../store/audit-log.ts";
import type { BridgeProfile } from "../store/profile.ts";

/** The same keys under another guard. One rename puts them in place, so a crash leaves the old file or the new. */
export async function protectKeys({ db, folder, keyring }: BridgeProfile, protection: Protection) {
  // The files there change, and keys under one of them would never open again.
  if (
    protection.kind === "key_file" &&
    dirname(withoutLinks(resolve(protection.path))) === withoutLinks(folder)
  )
    throw refuse(
      `${protection.path} is in the bridge's own folder. Name a key file elsewhere: a missing one is made.`,
    );
  const beside = await mkdtemp(join(folder, "keys-"));
  try {
    await storeKeys(beside, keyring, protection);
    await moveIntoPlace(keysPath(beside), keysPath(folder));
  } finally {
    await rm(beside, { recursive: true, force: true });
  }
  configure(db, { action: "protect_keys", detail: { guarded_by: protection.kind } }, () => {});
}
