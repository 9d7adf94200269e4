import {
  changeIdentity,
  clearIdentity,
  describeIdentity,
  IDENTITY_FIELDS,
  type IdentityField,
  type Sqlite,
  type StoredAccount,
} from "@agentmail/bridge/admin";
import { refuse } from "@agentmail/keystore/refuse";
import { quote } from "@agentmail/protocol";
import { type Command, Option } from "commander";
import { printResult } from "../../terminal/print.ts";
import {
  folderCommand,
  type IdentityFlags,
  type IdentityOptions,
  openIdentity,
  readIdentityFlags,
} from "./identity-flags.ts";
import { declareFiles } from "./knowledge-files.ts";
import { declarePatterns } from "./patterns.ts";

const LABEL_WIDTH = 12;

function printIdentity(options: IdentityOptions, db: Sqlite, account: StoredAccount): void {
  const identity = describeIdentity(db, account, options.folder);
  const { folder, inherited, folders } = identity;
  const rows: [string, string][] = [
    ["Account", account.address],
    ["Folder", folder ?? ""],
    ["Name", identity.name ?? "-"],
    ["About", identity.about ?? "-"],
    ["Tone", identity.tone ?? "-"],
    ["Signature", identity.signature ?? "-"],
    ["Inherited", inherited.join(", ")],
    ["Folders", folder ? "" : folders.join("\n")],
  ];
  const lines = rows
    .filter(([, text]) => text)
    .flatMap(([label, text]) =>
      text.split("\n").map((line, at) => (at === 0 ? `${label}:` : "").padEnd(LABEL_WIDTH) + line),
    );
  printResult(options, identity, ...lines);
}

async function showIdentity(options: IdentityOptions): Promise<void> {
  const { db, account } = await openIdentity(options);
  printIdentity(options, db, account);
}

async function setIdentity(options: IdentityOptions & IdentityFlags): Promise<void> {
  const changes = await readIdentityFlags(options);
  const { db, account, checkedFolder } = await openIdentity(options);
  printIdentity(options, db, changeIdentity(db, account, changes, await checkedFolder()));
}

function parseField(given: string): IdentityField {
  const field = IDENTITY_FIELDS.find((known) => known === given);
  if (field) return field;
  throw refuse(`An identity has no ${quote(given)}. Name any of ${IDENTITY_FIELDS.join(", ")}.`);
}

async function clear(named: string[], options: IdentityOptions): Promise<void> {
  const fields = named.length > 0 ? named.map(parseField) : IDENTITY_FIELDS;
  const { bridge, db, account } = await openIdentity(options);
  printIdentity(options, db, clearIdentity(bridge, account, fields, options.folder));
}

const SET_HELP = `
What you leave out stays. A folder takes what it does not set from the folder above it, and then from the account.
A file may be text in any encoding, HTML or DOCX.`;

export default function declare(parent: Command): void {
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
  set.option("--no-signature", "put nothing there, not even an inherited one").action(setIdentity);

  folderCommand(command, "show", "print the identity that applies").action(showIdentity);
  folderCommand(
    command,
    "clear [fields...]",
    "take away name, about, tone or signature (default: all four)",
  ).action(clear);

  declareFiles(command);
  declarePatterns(command);
}
