// A data folder on a disk that can lose power, and the cuts during its first start.
import { existsSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BUILT_COMMAND, launch, startRelay } from "../support/processes.ts";
import { mountLoopDisk } from "../support/small-disk.ts";
import { clientOf } from "./client.ts";
import type { Run } from "./run.ts";

export const POWER_NEEDS = "root on Linux, mkfs.ext4 and a loop device";

export function openPower(run: Run) {
  const disk = mountLoopDisk();
  if (!disk) throw new Error(`This mode needs ${POWER_NEEDS}.`);
  run.undo.push(disk.remove);
  const dataDir = join(disk.path, "home", "data");
  const tripwire = join(disk.scratch, "tripwire");
  return {
    dataDir,
    settings: {
      DATA_DIR: dataDir,
      TRIPWIRE: tripwire,
      NODE_OPTIONS: `--import=${new URL("tripwire.mjs", import.meta.url)}`,
    },
    adminToken: (): string => JSON.parse(readFileSync(join(dataDir, "secrets.json"), "utf8")).admin_token,
    /** The relay kills itself when its next checkpoint has synced some tables, and not the others. */
    dieInCheckpoint(tablesSynced: number): void {
      writeFileSync(tripwire, String(tablesSynced + 1));
      // The relay answers a short reserve with a checkpoint.
      truncateSync(join(dataDir, "database", "reserve"));
    },
    ignoreSyncs: () => writeFileSync(tripwire, "ignore"),
    /** Once the relay is dead. Another program's sync saves the names and sizes of files, but not their contents. */
    cut({ afterAnotherSync = false } = {}): void {
      if (afterAnotherSync) writeFileSync(join(disk.path, "other"), "other", { flush: true });
      disk.cutPower();
      rmSync(tripwire, { force: true });
    },
  };
}

export type Power = ReturnType<typeof openPower>;

/** Each cut comes as soon as its file exists. */
const STAGES = {
  "as the secrets are saved": "secrets.json",
  "as the database is written": "database.new/global/pg_control",
  "as the database gets its name": "database",
  "as the tables are made": "database/reserve",
};

/** Every start has to get on from what the last cut left. A short run has only the cuts that repeat no work. */
export async function cutDuringCreation(run: Run, power: Power): Promise<void> {
  const dice = run.dice("creation");
  function cut(stage: string): void {
    power.cut({ afterAnotherSync: dice.chance(0.5) });
    run.tell(`power cut ${stage}`);
    run.ledger.count("power cut during creation");
  }

  for (const [stage, name] of Object.entries(STAGES).slice(run.seconds < 30 ? 2 : 0)) {
    const { child, finished } = launch([...BUILT_COMMAND, "serve"], {
      env: { ...power.settings, PORT: "0" },
    });
    try {
      while (child.exitCode === null && !existsSync(join(power.dataDir, name))) await run.pause(2);
      await run.pause(dice.between(0, 50));
    } finally {
      child.kill("SIGKILL");
      await finished;
    }
    const { status, stderr } = await finished;
    if (status !== null) throw new Error(`The relay did not start after a power cut: ${stderr}`);
    cut(stage);
  }

  const first = await startRelay(power.settings);
  await first.stop("SIGKILL");
  cut("as the first key is shown");
  const second = await startRelay(power.settings);
  const agent = clientOf([second.url], run.signal).caller(first.firstKey ?? "");
  await agent
    .once("check_inbox", {})
    .catch(() => run.ledger.problems.push("The first agent's key is lost."))
    .finally(second.stop);
}
