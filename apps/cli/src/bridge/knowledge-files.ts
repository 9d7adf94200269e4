import {
  describeKnowledge,
  LIST_LIMITS,
  registerKnowledge,
  unregisterKnowledge,
} from "@agentmail/bridge/knowledge/registry";
import type { Survey } from "@agentmail/bridge/knowledge/walk";
import { counted } from "@agentmail/protocol";
import { printJson, printLines, printResult, printTable } from "../terminal.ts";
import { type IdentityOptions, openIdentity } from "./identity.ts";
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

export async function addFiles(paths: string[], options: IdentityOptions & { as?: string }): Promise<void> {
  const { db, account, checkedFolder } = await openIdentity(options);
  const folder = await checkedFolder();
  const added = await registerKnowledge(db, account, paths, options.as, folder);
  printResult(
    options,
    { account: account.address, added: added.map((found) => describe({ ...found, folder })) },
    ...added.map((found) => addedLine(found, folder)),
  );
}

export async function listFiles(options: IdentityOptions): Promise<void> {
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

export async function removeFile(given: string, options: IdentityOptions): Promise<void> {
  const { bridge, account } = await openIdentity(options);
  const { name, path } = unregisterKnowledge(bridge, account, given, options.folder);
  printResult(
    options,
    { account: account.address, name, path, removed: true },
    `Removed ${name} from the knowledge files of ${account.address}${inFolder(options.folder)}. ${path} stays as it is.`,
  );
}
