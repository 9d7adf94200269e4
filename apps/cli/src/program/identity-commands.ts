import { type Command, Option } from "commander";
import { bridgeCommandOf, PROFILE } from "./kinds.ts";

const ADD_HELP = `
PDF, DOCX, XLSX, CSV, Markdown and text files count. A folder gives those that are in it at the time of use,
without hidden files and without links.`;

const SET_HELP = `
What you leave out stays. A folder takes what it does not set from the folder above it, and then from the account.
A file may be text in any encoding, HTML or DOCX.`;

const identity = () => import("../bridge/identity.ts");
const files = () => import("../bridge/knowledge-files.ts");
const patterns = () => import("../bridge/patterns.ts");

const withAccount = (command: Command) =>
  command.option("--account <address>", "which mail account, if there are several");

const folderCommand = (parent: Command, usage: string, description: string, help = "") =>
  withAccount(bridgeCommandOf(parent, usage, description, help)).option(
    "--folder <path>",
    "for this mail folder and those in it (default: the whole account)",
  );

function addFileCommands(parent: Command): void {
  folderCommand(parent, "add <paths...>", "register files and folders", ADD_HELP)
    .option("--as <name>", "the name that agents see (default: its own)")
    .action(async (paths, options) => (await files()).addFiles(paths, options));
  folderCommand(parent, "list", "list what is registered, and the files that it gives").action(
    async (options) => (await files()).listFiles(options),
  );
  folderCommand(parent, "remove <name>", "withdraw a file or a folder; it stays on the disk").action(
    async (name, options) => (await files()).removeFile(name, options),
  );
}

function addPatternCommands(parent: Command): void {
  withAccount(parent.command("list", { isDefault: true }).description("list them, newest first"))
    .option("--json", "print JSON")
    .option(...PROFILE)
    .action(async (options) => (await patterns()).listPatterns(options));
  withAccount(bridgeCommandOf(parent, "forget [ids...]", "forget some of them"))
    .option("--all", "forget all")
    .action(async (ids, options) => (await patterns()).forgetPatterns(ids, options));
}

/** `parent` is the bridge command. */
export function addIdentityCommands(parent: Command): void {
  const command = parent
    .command("identity")
    .description("say who agents write as, and what they may draw on");

  const set = folderCommand(command, "set", "set who you are, your tone and your signature", SET_HELP);
  set.option("--name <name>", "the sender's name, in From");
  const texts = { about: "who you are", tone: "how to write", signature: "what to put under each message" };
  for (const [field, meaning] of Object.entries(texts))
    set
      .option(`--${field} <text>`, meaning)
      .addOption(new Option(`--${field}-file <path>`, "the same, from a file").conflicts(field));
  set
    .option("--no-signature", "put nothing there, not even an inherited one")
    .action(async (options) => (await identity()).setIdentity(options));

  folderCommand(command, "show", "print the identity that applies").action(async (options) =>
    (await identity()).showIdentity(options),
  );
  folderCommand(
    command,
    "clear [fields...]",
    "take away name, about, tone or signature (default: all four)",
  ).action(async (fields, options) => (await identity()).clearIdentity(fields, options));

  addFileCommands(command.command("files").description("register, list and remove knowledge files"));
  addPatternCommands(
    command.command("patterns").description("see or forget what your edits and notes have taught"),
  );
}
