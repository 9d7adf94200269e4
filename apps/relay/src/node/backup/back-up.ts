import { setImmediate } from "node:timers/promises";
import { type Connection, examineStore, rebuildIndexes } from "@agentmail/db";
import { summarise } from "../../operator/store-checks.ts";
import { writeBackup } from "./write.ts";

export interface BackupPlan {
  /** What is wrong with the store. The backup then holds what can still be read, and says so. */
  damage: string | undefined;
  /** The connection need not be the one that made the plan. */
  run(connection: Connection, write: (chunk: Uint8Array) => Promise<unknown>): Promise<void>;
}

/** Reads the store through, because a table that has lost rows can be copied without any error. */
export async function planBackup({ db }: Connection, isEmbedded: boolean): Promise<BackupPlan> {
  const pause = () => setImmediate();
  const found = await examineStore(db, pause);
  const damage = found.problems.length > 0 ? summarise(found.problems) : undefined;
  // On Postgres that would hold up mail, and its operator can do it in SQL.
  const unreadable = isEmbedded ? await rebuildIndexes(db, found.unreadable, pause) : found.unreadable;
  return {
    damage,
    run: ({ snapshot }, write) => snapshot((rows) => writeBackup(rows, write, damage), unreadable),
  };
}
