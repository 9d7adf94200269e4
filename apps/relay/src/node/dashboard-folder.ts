import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { getMimeType } from "hono/utils/mime";
import type { DashboardFile, DashboardFiles } from "../platform/dashboard-files.ts";

/** No dot comes first or beside another, so a name cannot lead out of the folder. */
const BUILT_FILE = /^(assets\/)?[\w-]+(\.[\w-]+)+$/;

/** Reads and compresses each file when it is first asked for. */
export function dashboardFolder(folder: string): DashboardFiles {
  const loaded = new Map<string, DashboardFile>();
  return async (path) => {
    const type = getMimeType(path);
    if (loaded.has(path) || !type || !BUILT_FILE.test(path)) return loaded.get(path);
    const body = await readFile(join(folder, path)).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ENOENT" && error.code !== "ENAMETOOLONG") throw error;
    });
    if (!body) return undefined;
    const gzipped = type.startsWith("font/") ? undefined : await promisify(gzip)(body, { level: 9 });
    const file = { type, body: new Uint8Array(body), gzipped: gzipped && new Uint8Array(gzipped) };
    loaded.set(path, file);
    return file;
  };
}
