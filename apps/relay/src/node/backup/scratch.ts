import { rmSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Database, DatabaseSetupError } from "@agentmail/db";
import { faultCode } from "@agentmail/protocol";
import { StartupError } from "../../platform/environment.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

async function inScratchFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), "agentmail-check-"));
  const remove = () => rmSync(folder, { recursive: true, force: true });
  function removeAndEnd(signal: NodeJS.Signals): void {
    remove();
    process.kill(process.pid, signal);
  }
  for (const signal of SIGNALS) process.once(signal, removeAndEnd);
  return work(folder).finally(() => {
    for (const signal of SIGNALS) process.off(signal, removeAndEnd);
    remove();
  });
}

/** An embedded database that lasts as long as the work. */
export function onScratchDatabase<Result>(work: (db: Database) => Promise<Result>): Promise<Result> {
  return inScratchFolder(async (folder) => {
    const { openEmbedded } = await import("@agentmail/db/embedded");
    const { db, close } = await openEmbedded(join(folder, "database"), { durable: false });
    return work(db).finally(close);
  }).catch((error) => {
    if (error instanceof StartupError) throw error;
    throw new StartupError(
      error instanceof DatabaseSetupError
        ? error.message
        : `The backup was not checked, because its trial restore in ${tmpdir()} failed (${faultCode(error)}), so set TMPDIR to a folder with room for the whole database.`,
      { cause: error },
    );
  });
}
