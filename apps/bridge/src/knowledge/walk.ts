// Finds the files of a registered source. It follows no link.
import type { Dirent, Stats } from "node:fs";
import { lstat, opendir, realpath } from "node:fs/promises";
import { join } from "node:path";
import { faultCode } from "@agentmail/protocol";
import type { Source } from "../store/knowledge.ts";
import type { Bounds } from "./bounds.ts";
import { isFoundInFolders, isPlainName, KNOWLEDGE_LIMITS, mediaTypeOf } from "./kinds.ts";

export interface FoundFile {
  name: string;
  path: string;
  size: number;
  contentType: string;
  /** Changes whenever its content may have. */
  version: string;
}

export interface Survey extends Source {
  /** Null if there is a `problem`. */
  kind: "file" | "folder" | null;
  /** Why it gives nothing, as the rest of a sentence about its path. For the owner only. */
  problem: string | null;
  files: FoundFile[];
  /** Whether a limit left something out. */
  isCut: boolean;
}

/** What is left of the limits. The sources of one list share it. */
export const newRoom = (): { files: number; entries: number } => ({
  files: KNOWLEDGE_LIMITS.files,
  entries: KNOWLEDGE_LIMITS.entries,
});

/** Nothing tells where the other names of a hard link are. */
export const isLoneFile = (stats: Stats) => stats.isFile() && stats.nlink === 1;

async function problemOf(path: string, bounds: Bounds): Promise<string | undefined> {
  if ((await realpath(path)) !== path) return "now leads through a link";
  const [objection, stats] = [bounds.objection(path), await lstat(path)];
  if (objection || stats.isDirectory()) return objection;
  if (!stats.isFile()) return "is neither a plain file nor a folder";
  return isLoneFile(stats) ? undefined : "is a hard link, whose other names may be anywhere";
}

/** With `wanted`, the parts of a name after the source's own, it looks only along those, and below the last. */
export async function survey(source: Source, bounds: Bounds, room = newRoom(), wanted?: string[]) {
  const found: Survey = { ...source, kind: null, problem: null, files: [], isCut: false };

  /** By their names in NFC. Of two that differ only in that, the one that is written so counts. */
  async function entriesOf(folder: string, depth: number): Promise<[string, Dirent][]> {
    const entries = new Map<string, Dirent>();
    for await (const entry of await opendir(folder)) {
      if (room.entries-- <= 0) {
        found.isCut = true;
        break;
      }
      const name = entry.name.normalize();
      if (!isPlainName(name) || (wanted?.[depth] ?? name) !== name) continue;
      if (name === entry.name || !entries.has(name)) entries.set(name, entry);
    }
    return [...entries].sort(([one], [other]) => (one < other ? -1 : 1));
  }

  async function take(name: string, path: string): Promise<void> {
    const contentType = mediaTypeOf(path);
    if (!(path === source.path || isFoundInFolders(path)) || bounds.isKeyFile(path)) return;
    const stats = await lstat(path);
    if (!isLoneFile(stats)) return;
    const version = [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join();
    if (room.files-- > 0) found.files.push({ name, path, size: stats.size, contentType, version });
    else found.isCut = true;
  }

  async function enter(name: string, path: string, depth: number): Promise<void> {
    if (depth > KNOWLEDGE_LIMITS.depth) {
      found.isCut = true;
      return;
    }
    for (const [part, entry] of await entriesOf(path, depth)) {
      const inner = [`${name}/${part}`, join(path, entry.name)] as const;
      // What has vanished or is closed to us is left out, and the rest still counts.
      await (entry.isDirectory() ? enter(...inner, depth + 1) : take(...inner)).catch(() => {});
    }
  }

  try {
    found.problem = (await problemOf(source.path, bounds)) ?? null;
    if (found.problem) return found;
    const isFolder = (await lstat(source.path)).isDirectory();
    await (isFolder ? enter(source.name, source.path, 0) : take(source.name, source.path));
    found.kind = isFolder ? "folder" : "file";
  } catch (error) {
    found.problem = `cannot be read (${faultCode(error)})`;
  }
  return found;
}
