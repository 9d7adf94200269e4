// The one folder that save_attachment writes in. Strangers choose the names and the bytes.
import { accessSync, constants, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { holds, isAmongSettings, withoutLinks } from "@agentmail/keystore/disk-paths";
import { configFolder } from "@agentmail/keystore/own-files";
import { refuse } from "@agentmail/keystore/refuse";
import { faultCode } from "@agentmail/protocol";
import { configure } from "../store/audit-log.ts";
import { everySource } from "../store/knowledge.ts";
import type { BridgeProfile } from "../store/profile.ts";
import { readSetting, writeSetting } from "../store/settings.ts";

function prepare({ db, folder: bridgeFolder }: BridgeProfile, wanted: string): string {
  if (wanted.trim() === "") throw refuse("The folder's name is empty. Name one, or add --off.");
  const folder = withoutLinks(resolve(wanted));
  const advice = "Name a folder of its own, such as ~/Downloads/agentmail.";
  if (holds(folder, withoutLinks(homedir())))
    throw refuse(
      `${folder} is or holds your home folder, where a new file can change how programs start. ${advice}`,
    );
  for (const own of [bridgeFolder, configFolder()].map(withoutLinks)) {
    if (holds(folder, own) || holds(own, folder))
      throw refuse(
        `${folder} holds or lies in ${own}, which is for agentmail's keys and settings. ${advice}`,
      );
  }
  if (isAmongSettings(folder))
    throw refuse(
      `${folder} is among your programs' settings, where a new file can change what they do. ${advice}`,
    );
  const known = everySource(db).find(({ path }) => holds(folder, path) || holds(path, folder));
  if (known)
    throw refuse(
      `${folder} holds or lies in ${known.path}, which is registered as knowledge, so a stranger's file could pass for yours. ${advice}`,
    );
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    accessSync(folder, constants.W_OK);
  } catch (error) {
    throw refuse(`${folder} is not a folder that can be written (${faultCode(error)}). Name another.`);
  }
  return folder;
}

export const downloadFolder = ({ db }: BridgeProfile) => readSetting(db, "downloads") ?? null;

/** It is made if missing. With null, nothing can be saved. */
export function setDownloadFolder(bridge: BridgeProfile, wanted: string | null): void {
  const { db } = bridge;
  const folder = wanted === null ? null : prepare(bridge, wanted);
  configure(db, { action: "set_downloads", detail: { folder } }, () => writeSetting(db, "downloads", folder));
}
