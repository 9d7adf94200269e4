// What an identity or a registered file is for: a whole mail account, or one mail folder with its subfolders.
import { isInside, normalPath } from "../providers/folder-paths.ts";
import type { Sqlite } from "./sqlite.ts";

export const WHOLE_ACCOUNT = "";

/** A mail folder as it is stored. */
export const scopeOf = (folder = WHOLE_ACCOUNT) => normalPath(folder);

export const appliesIn = (scope: string, folder?: string) =>
  scope === WHOLE_ACCOUNT || isInside(scopeOf(folder), scope);

/** What a folder of the new name once left behind gives way. */
export function renameScopes(db: Sqlite, account: number, path: string, newPath: string): void {
  for (const table of ["identities", "knowledge"])
    db.run(
      `update or replace ${table} set folder = ?3 || substr(folder, length(?2) + 1)
        where account = ?1 and (folder = ?2 or substr(folder, 1, length(?2) + 1) = ?2 || '/')`,
      ...[account, scopeOf(path), scopeOf(newPath)],
    );
}
