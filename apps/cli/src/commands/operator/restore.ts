import { type FileHandle, open } from "node:fs/promises";
import { refuse } from "@agentmail/keystore/refuse";
import { counted } from "@agentmail/protocol";
import type { restoreBackup } from "@agentmail/relay/offline";
import { describeDatabase } from "@agentmail/relay/running-relay";
import { ASSETS } from "../../process/assets.ts";
import { printJson, printLines } from "../../terminal/print.ts";
import { megabytes, withProgress } from "../../terminal/progress.ts";
import { type Command, DATABASE_HELP, dataCommand } from "../kinds.ts";
import { fileFault } from "./backup.ts";

async function openBackup(path: string): Promise<{ file: FileHandle; size: number }> {
  const file = await open(path).catch(fileFault("read", path));
  const stats = await file.stat();
  if (stats.isFile()) return { file, size: stats.size };
  await file.close();
  throw refuse(`${path} is not a plain file, and a backup is read twice. Save it to one first.`);
}

type Salvage = NonNullable<Awaited<ReturnType<typeof restoreBackup>>["salvage"]>;

function describeLosses({ damage, left_out_rows, lost_files, remaining }: Salvage): string[] {
  return [
    damage && `Its store was damaged, and what could not be read is not in it: ${damage}.`,
    `Rows left out, such as the copies of lost messages: ${left_out_rows}. Files missing from the saved messages: ${lost_files}.`,
    remaining && `This could not be mended: ${remaining}.`,
  ].flatMap((line) => line || []);
}

async function restore(
  path: string,
  options: { check?: boolean; salvage?: boolean; replace?: boolean; json?: boolean },
) {
  const { restoreBackup } = await import("@agentmail/relay/offline");
  const { file, size } = await openBackup(path);
  const summary = await withProgress((report) =>
    restoreBackup(process.env, file, {
      migrationsFolder: ASSETS.migrationsFolder,
      checkOnly: options.check === true,
      salvage: options.salvage === true,
      replace: options.replace === true,
      onProgress: (phase, bytes) =>
        report(`${phase}: ${Math.floor((bytes / size) * 100)}% of ${megabytes(size)}`),
    }),
  ).finally(() => file.close());
  if (options.json) return printJson(summary);
  const contents = `the backup of ${summary.created_at}, with ${counted(summary.messages, "message")}`;
  const losses = summary.salvage ? describeLosses(summary.salvage) : [];
  if (!summary.restored)
    return printLines(
      `Checked ${contents}: ${summary.salvage ? "it can be salvaged" : "it is whole"}.`,
      ...losses,
    );
  printLines(
    `${summary.salvage ? "Salvaged" : "Restored"} ${contents}, into ${describeDatabase(process.env)}.`,
    ...losses,
    summary.under_previous_key
      ? "It is under a previous key, so start the relay with that key too, and run agentmail rotate-kek."
      : "Start the relay with the same ENCRYPTION_KEY.",
  );
}

export default function declare(parent: Command): void {
  dataCommand(
    parent,
    "restore <file>",
    "load a backup into an empty database; needs its ENCRYPTION_KEY",
    DATABASE_HELP,
  )
    .option("--check", "only try it, in a scratch database")
    .option("--salvage", "take what is left in the backup of a damaged store")
    .option("--replace", "also into a database that has accounts, but no mail")
    .action(restore);
}
