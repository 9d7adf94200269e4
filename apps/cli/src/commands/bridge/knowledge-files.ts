import {
  describeKnowledge,
  LIST_LIMITS,
  registerKnowledge,
  type Survey,
  unregisterKnowledge,
} from "@agentmail/bridge/admin";
import { counted } from "@agentmail/protocol";
import type { Command } from "commander";
import { printJson, printLines, printResult, printTable } from "../../terminal/print.ts";
import { folderCommand, type IdentityOptions, openIdentity } from "./identity-flags.ts";
import { commandFor } from "./open.ts";

const describe = ({ name, path, kind, files, folder }: Survey & { folder?: string }) => ({
  ...{ name, path, kind, folder: folder || undefined },
  files: files.map(({ name, size }) => ({ name, size })),
});

function warningsOf({ name, path, problem, isCut }: Survey): string[] {
  if (problem) return [`${name} gives nothing: ${path} ${problem}.`];
  return isCut ? [`${name} is not listed whole. ${LIST_LIMITS}`] : [];
}

const inFolder = (folder?: string) => (folder ? ` for mail in ${folder}` : "");

function addedLine({ name, path, kind, files: { length } }: Survey, folder?: string): string {
  const holding = `: ${counted(length, "file")} now, and those that are put there later`;
  return `Registered ${path} as ${name}${inFolder(folder)}${kind === "folder" ? holding : ""}.`;
}

async function addFiles(paths: string[], options: IdentityOptions & { as?: string }): Promise<void> {
  const { db, account, checkedFolder } = await openIdentity(options);
  const folder = await checkedFolder();
  const added = await registerKnowledge(db, account, paths, options.as, folder);
  printResult(
    options,
    { account: account.address, added: added.map((found) => describe({ ...found, folder })) },
    ...added.map((found) => addedLine(found, folder)),
  );
}

async function listFiles(options: IdentityOptions): Promise<void> {
  const { db, account } = await openIdentity(options);
  const surveys = await describeKnowledge(db, account, options.folder);
  const warnings = [...new Set(surveys.flatMap(warningsOf))];
  if (options.json)
    return printJson({ account: account.address, registered: surveys.map(describe), warnings });
  if (surveys.length === 0)
    return printLines(
      `No knowledge files. Add some with: ${commandFor(options, "identity files add PATH --account", account.address)}`,
    );
  const hasFolders = surveys.some(({ folder }) => folder);
  const scope = (text: string) => (hasFolders ? [text || "(all)"] : []);
  printTable([
    ["NAME", "BYTES", ...scope("MAIL FOLDER"), "PATH"],
    ...surveys.flatMap(({ name, path, kind, files, folder }) => [
      ...(kind === "file" && files.length > 0 ? [] : [[name, "-", ...scope(folder), path]]),
      ...files.map((file) => [file.name, String(file.size), ...scope(folder), file.path]),
    ]),
  ]);
  printLines(...warnings);
}

async function removeFile(given: string, options: IdentityOptions): Promise<void> {
  const { bridge, account } = await openIdentity(options);
  const { name, path } = unregisterKnowledge(bridge, account, given, options.folder);
  printResult(
    options,
    { account: account.address, name, path, removed: true },
    `Removed ${name} from the knowledge files of ${account.address}${inFolder(options.folder)}. ${path} stays as it is.`,
  );
}

const ADD_HELP = `
PDF, DOCX, XLSX, CSV, Markdown and text files count. A folder gives those that are in it at the time of use,
without hidden files and without links.`;

export function declareFiles(parent: Command): void {
  const files = parent.command("files").description("register, list and remove knowledge files");
  folderCommand(files, "add <paths...>", "register files and folders", ADD_HELP)
    .option("--as <name>", "the name that agents see (default: its own)")
    .action(addFiles);
  folderCommand(files, "list", "list what is registered, and the files that it gives").action(listFiles);
  folderCommand(files, "remove <name>", "withdraw a file or a folder; it stays on the disk").action(
    removeFile,
  );
}
