// The places that are never knowledge. They can move, so they are looked up at each use.
import { readdir } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { holds, isAmongSettings, withoutLinks } from "@agentmail/keystore/disk-paths";
import { configFolder, readOwnFile } from "@agentmail/keystore/own-files";
import { keysPath } from "@agentmail/keystore/profile";
import * as z from "zod";
import { readSetting } from "../store/settings.ts";
import type { Sqlite } from "../store/sqlite.ts";

/** Both take a path without links. */
export interface Bounds {
  /** Why it cannot be registered, or no longer counts, as the rest of a sentence about it. */
  objection(path: string): string | undefined;
  isKeyFile(path: string): boolean;
}

const protectedByFile = z.object({ guard: z.object({ path: z.string() }) });

/** Those of this bridge, and of the other bridges and the agents that are configured beside it. */
async function keyFiles(ownFolders: string[]): Promise<string[]> {
  const folders = [...ownFolders];
  for (const parent of ["bridges", "profiles"].map((name) => join(configFolder(), name)))
    folders.push(...(await readdir(parent).catch(() => [])).map((name) => join(parent, name)));
  const lockers = await Promise.all(
    folders.map((folder) => readOwnFile(keysPath(folder), protectedByFile).catch(() => undefined)),
  );
  return [process.env.AGENTMAIL_KEY_FILE?.trim(), ...lockers.map((locker) => locker?.guard.path)].flatMap(
    (path) => (path ? withoutLinks(resolve(path)) : []),
  );
}

export async function boundsOf(db: Sqlite): Promise<Bounds> {
  const stores = db.all<{ file: string }>("select file from pragma_database_list where name = 'main'");
  const bridgeFolders = stores.map(({ file }) => dirname(file));
  const ownFolders = [...bridgeFolders, configFolder()].map(withoutLinks);
  const keys = new Set(await keyFiles(bridgeFolders));
  const downloads = readSetting(db, "downloads");
  return {
    isKeyFile: (path) => keys.has(path),
    objection(path) {
      const meets = (folder: string) => holds(folder, path) || holds(path, folder);
      if (holds(path, withoutLinks(homedir()))) return "is or holds your whole home folder";
      const own = ownFolders.find(meets);
      if (own) return `holds or lies in ${own}, which is for agentmail's keys and settings`;
      if (keys.has(path)) return "is a key file";
      if (isAmongSettings(path)) return "is among your programs' hidden settings";
      if (downloads && meets(withoutLinks(downloads)))
        return `holds or lies in the download folder ${downloads}, where strangers' files are saved`;
      return undefined;
    },
  };
}
