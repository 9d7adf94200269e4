// The flags that the `identity` commands share, and what those of `identity set` say.
import { basename } from "node:path";
import {
  chooseAccount,
  IDENTITY_FIELDS,
  type Identity,
  type IdentityField,
  requireMailFolder,
} from "@agentmail/bridge/admin";
import { refuse } from "@agentmail/keystore/refuse";
import { WARNINGS } from "@agentmail/reader/warnings";
import { describeSource, readSmall } from "../../input/read-input.ts";
import { bridgeCommandOf, type Command, type CommonOptions } from "../kinds.ts";
import { commandFor, openBridge } from "./open.ts";

/** False is the flag's --no form. */
export type IdentityFlags = Partial<
  Record<IdentityField, string | false> & Record<`${IdentityField}File`, string>
>;

/** By the readers of knowledge files, so in any encoding, and from DOCX or HTML too. */
async function readFile(path: string): Promise<string> {
  const file = { name: basename(path), contentType: "text/plain", content: await readSmall(path) };
  const { inThreadReader } = await import("@agentmail/reader/reader");
  const { text, warnings } = await inThreadReader().text(file);
  if (text === null || text.startsWith("{\\rtf") || warnings.includes(WARNINGS.undecodable))
    throw refuse(`${describeSource(path)} cannot be read as text. Save it as plain text.`);
  return text;
}

function tidy(field: IdentityField, text: string): string {
  const lines = text.split(/\r\n?|\n/).map((line) => line.trimEnd());
  const joined = lines.join("\n").normalize();
  // The bridge adds the line that sets a signature off.
  return field === "signature" ? joined.replace(/^\n*(--(\n+|$))?/, "").trimEnd() : joined.trim();
}

export async function readIdentityFlags(flags: IdentityFlags & CommonOptions): Promise<Partial<Identity>> {
  const changes: Partial<Identity> = {};
  for (const field of IDENTITY_FIELDS) {
    const path = flags[`${field}File`];
    const given = path === undefined ? flags[field] : await readFile(path);
    if (given === undefined) continue;
    changes[field] = given === false ? "" : tidy(field, given);
    if (given !== false && !changes[field])
      throw refuse(
        `${path === undefined ? `--${field}` : describeSource(path)} is empty. To take it away: ${commandFor(flags, `identity clear ${field}`)}`,
      );
  }
  if (Object.keys(changes).length > 0) return changes;
  throw refuse(
    "Nothing to set. Give --name, --about, --tone or --signature, or a file such as --about-file.",
  );
}

export type IdentityOptions = CommonOptions & { account?: string; folder?: string };

export async function openIdentity(options: IdentityOptions) {
  if (options.folder?.trim() === "")
    throw refuse("--folder is empty. For the whole mail account, leave it out.");
  const bridge = await openBridge(options);
  const account = chooseAccount(bridge, options.account);
  return {
    bridge,
    db: bridge.db,
    account,
    /** For what adds. What removes needs no provider, and works for a folder that is gone. */
    checkedFolder: async () => options.folder && requireMailFolder(bridge, account, options.folder),
  };
}

export const withAccount = (command: Command) =>
  command.option("--account <address>", "which mail account, if there are several");

export const folderCommand = (parent: Command, usage: string, description: string, help = "") =>
  withAccount(bridgeCommandOf(parent, usage, description, help)).option(
    "--folder <path>",
    "for this mail folder and those in it (default: the whole account)",
  );
