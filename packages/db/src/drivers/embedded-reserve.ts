// Space kept back for a full disk. Postgres crashes when its log cannot grow, and cannot start again until it can.
import { randomBytes } from "node:crypto";
import { appendFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";

const MIB = 1024 * 1024;
/** Little, or new mail and the program that filled the disk would take what one write left over. */
const STEP_BYTES = 32 * 1024;
/** Two of the log's 16 MiB files, and some small ones. */
const RESERVE_BYTES = 36 * MIB;

export function reserveIn(folder: string) {
  const path = join(folder, "reserve");
  const size = () => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  return {
    isShort: () => size() < RESERVE_BYTES,
    /** Takes as much as there is room for. */
    fill(): void {
      try {
        // Zeros would take no space on a disk that compresses.
        const filler = randomBytes(MIB);
        while (size() < RESERVE_BYTES) appendFileSync(path, filler.subarray(0, RESERVE_BYTES - size()));
      } catch {
        // It stays short, and is tried again.
      }
    },
    /** Frees one step. False once it is empty. */
    spend(): boolean {
      const left = size();
      if (left > 0) truncateSync(path, Math.max(left - STEP_BYTES, 0));
      return left > 0;
    },
  };
}

export type Reserve = ReturnType<typeof reserveIn>;
