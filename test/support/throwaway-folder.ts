import { existsSync, mkdtempSync, readFileSync, statfsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const MEMORY = "/dev/shm";
/** Several times what a run leaves there, so that a small machine keeps its memory for the processes. */
const ROOM_BYTES = 7 * 1024 ** 3;

function isMemoryUsable(): boolean {
  if (process.platform !== "linux" || process.env.TMPDIR || !existsSync(MEMORY)) return false;
  const { bavail, bsize } = statfsSync(MEMORY);
  // Some tests write programs.
  return bavail * bsize > ROOM_BYTES && !/ \/dev\/shm .*noexec/.test(readFileSync("/proc/mounts", "utf8"));
}

/** In memory where there is room, because the bridge, the embedded relay and Radicale wait for the disk at each commit. */
export const throwawayFolder = (prefix: string) =>
  mkdtempSync(join(isMemoryUsable() ? MEMORY : tmpdir(), prefix));
