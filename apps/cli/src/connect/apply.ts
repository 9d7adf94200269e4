import { constants, existsSync } from "node:fs";
import { access, rm, rmdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { configFolder, makePrivateFolder } from "@agentmail/keystore/own-files";
import { refuse } from "@agentmail/keystore/refuse";
import { codeOf, readTextFile } from "@agentmail/keystore/text-file";
import { withLock } from "@agentmail/keystore/with-lock";
import { createFile, replaceFile, syncFolder } from "@agentmail/protocol/durable-file";
import { type Difference, differences } from "../config-formats/format.ts";
import { revise } from "../config-formats/revise.ts";
import { excludeFromGit } from "./git.ts";
import type { FilePlan } from "./plan.ts";

export interface Outcome {
  path: string;
  action: "created" | "changed" | "removed" | "unchanged";
  backup?: string;
}

async function draft({ path, edits }: FilePlan) {
  const file = await readTextFile(path);
  const changes: Difference[] = [];
  let text = file.original && file.text;
  for (const edit of edits) {
    if ("text" in edit) {
      text = edit.text;
      continue;
    }
    const before = text ?? "";
    const after = revise(path, before, edit.format, edit.change);
    if (after === before) continue;
    changes.push(...differences(edit.format.parse(before), edit.format.parse(after)));
    text = after;
  }
  let action: Outcome["action"] = file.original ? "changed" : "created";
  if (text === undefined) action = "removed";
  if (text === (file.original && file.text)) action = "unchanged";
  return { file, text, action, changes };
}

/** Finds, while nothing has changed yet, what would stop the write. */
export async function preview(plan: FilePlan): Promise<Outcome & { changes: Difference[] }> {
  const { action, changes } = await draft(plan);
  // The lock and the new copy are made beside the file.
  if (action !== "unchanged") for (const path of [plan.path, dirname(plan.path)]) await checkWritable(path);
  return { path: plan.path, action, changes };
}

export async function checkWritable(path: string): Promise<void> {
  if (!existsSync(path)) return checkWritable(dirname(path));
  await access(path, constants.W_OK).catch((error) => {
    throw refuse(
      `${path} cannot be written (${codeOf(error)}), so nothing was changed. Check its permissions.`,
    );
  });
}

/** Never beside the original, where git might take it with the keys that it holds. */
async function backUp(path: string, bytes: Buffer): Promise<string> {
  const folder = join(configFolder(), "backups");
  await makePrivateFolder(folder);
  const time = new Date().toISOString().replace(/[-:.]/g, "");
  const backup = join(folder, `${time}-${process.pid}-${basename(dirname(path))}-${basename(path)}`);
  await createFile(backup, bytes, 0o600);
  return backup;
}

async function write(plan: FilePlan): Promise<Outcome> {
  const { path } = plan;
  // Read again under the lock: the client, or another run, may have written since the preview.
  const { file, text, action } = await draft(plan);
  if (action === "unchanged") return { path, action };
  const backup = file.original && (await backUp(path, file.original.bytes));
  if (text === undefined) await rm(path).then(() => syncFolder(dirname(path)));
  else await replaceFile(path, file.encode(text), plan.holdsKey ? 0o600 : file.original?.mode);
  // It names this machine's paths, which are of no use to anyone else.
  if (plan.inProject && action === "created") await excludeFromGit(path);
  return { path, action, backup };
}

export async function apply(plan: FilePlan): Promise<Outcome> {
  const { path } = plan;
  if ((await draft(plan)).action === "unchanged") return { path, action: "unchanged" };
  const outcome = await withLock(path, () => write(plan));
  // This fails unless the folder is now empty.
  if (outcome.action === "removed") await rmdir(dirname(path)).catch(() => {});
  return outcome;
}
