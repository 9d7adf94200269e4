// Files that survive a power cut once these functions return (Node only). A new name is durable only after its
// folder is synced. The libraries for atomic writes skip that, and take a short write on a full disk for success.
import { randomBytes } from "node:crypto";
import type { Dirent } from "node:fs";
import { type FileHandle, mkdir, open, readdir, realpath, rm, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import stubborn from "stubborn-fs";

/** On Windows a virus scanner may hold a new file for a moment. */
const rename = stubborn.retry.rename({ timeout: 5_000 });

async function sync(path: string, flags: "r" | "r+"): Promise<void> {
  const handle = await open(path, flags);
  await handle.sync().finally(() => handle.close());
}

/** Makes the names in a folder durable: those added, changed and removed. */
export async function syncFolder(path: string): Promise<void> {
  // Windows cannot sync a folder.
  if (process.platform === "win32") return;
  await sync(path, "r").catch((error: NodeJS.ErrnoException) => {
    // Nor can some shared file systems, or a user who may write to a folder but not list it.
    if (error.code !== "EINVAL" && error.code !== "EACCES") throw error;
  });
}

/** Syncs a folder and everything in it. */
export async function syncTree(folder: string): Promise<void> {
  const entries = await readdir(folder, { withFileTypes: true });
  const pathOf = ({ name }: Dirent) => join(folder, name);
  // Together they share the disk's flushes, and take a tenth of the time.
  await Promise.all(entries.filter((entry) => entry.isFile()).map((entry) => sync(pathOf(entry), "r+")));
  for (const entry of entries) if (entry.isDirectory()) await syncTree(pathOf(entry));
  await syncFolder(folder);
}

/** Makes a folder and any missing parents. */
export async function makeFolder(path: string, mode?: number): Promise<void> {
  const first = await mkdir(resolve(path), { recursive: true, mode });
  if (first === undefined) return;
  for (let made = resolve(path); made.length >= first.length; made = dirname(made))
    await syncFolder(dirname(made));
}

/** The caller has synced what it moves. */
export async function moveIntoPlace(from: string, to: string): Promise<void> {
  await rename(from, to);
  await syncFolder(dirname(to));
}

/** Leaves no file behind if it fails. */
async function writeNew(path: string, mode: number | undefined, fill: (file: FileHandle) => Promise<void>) {
  const file = await open(path, "wx", mode);
  try {
    await fill(file)
      .then(() => file.sync())
      .finally(() => file.close());
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  }
}

/** Fails with EEXIST where the name is taken, even by a link. */
export async function createFile(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
  await writeNew(path, mode, (file) => file.writeFile(content));
  await syncFolder(dirname(path));
}

/** Leaves the old file or the new one, whole. It follows a link, and keeps the owner and, unless given one, the mode. */
export async function replaceFile(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const old = await stat(target).catch(() => undefined);
  const wantedMode = mode ?? old?.mode;
  const draft = `${target}.${randomBytes(6).toString("hex")}.new`;
  await writeNew(draft, wantedMode, async (file) => {
    await file.writeFile(content);
    // Only root may give a file away, and some file systems have no owners or modes.
    if (old) await file.chown(old.uid, old.gid).catch(() => {});
    if (wantedMode !== undefined) await file.chmod(wantedMode).catch(() => {});
  });
  await moveIntoPlace(draft, target).finally(() => rm(draft, { force: true }));
}
