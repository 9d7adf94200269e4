// From the command that the owner types to the one that is run.
import { access, constants, stat } from "node:fs/promises";
import { basename, delimiter, resolve } from "node:path";
import { refuse } from "@agentmail/keystore/refuse";
import { quote } from "@agentmail/protocol";

const SHELL_SIGN = /^(?:[|&;]+|\d?[<>].*)$/;
/** Without --strict-mcp-config it would still have the tools of every MCP server, this relay's among them. */
const CLAUDE_FENCE = [
  "--print",
  "--tools",
  "",
  "--strict-mcp-config",
  "--safe-mode",
  "--disable-slash-commands",
  "--no-session-persistence",
];
const CLAUDE_CHOICES = ["--model", "--fallback-model", "--effort", "--max-budget-usd"];

const isProgram = (path: string) =>
  access(path, constants.X_OK).then(
    async () => (await stat(path)).isFile(),
    () => false,
  );

/** A service has another PATH. A link stays a link, because an update may point it elsewhere. */
async function findProgram(name: string): Promise<string> {
  const folders = name === basename(name) ? (process.env.PATH ?? "").split(delimiter).filter(Boolean) : ["."];
  const endings = process.platform === "win32" ? [".exe", ""] : [""];
  for (const path of folders.flatMap((folder) => endings.map((ending) => resolve(folder, name + ending))))
    if (await isProgram(path)) return path;
  throw refuse(`${quote(name)} is no program that can be run here. Give its whole path in --drafter.`);
}

function fencedClaude(words: string[]): string[] {
  const given = words
    .filter((word) => word !== "-p" && word !== "--print")
    .flatMap((word) => /^(--[^=]+)=(.*)$/s.exec(word)?.slice(1) ?? word);
  const stray = given.find((word, at) =>
    at % 2 === 0 ? !CLAUDE_CHOICES.includes(word) || at === given.length - 1 : word.startsWith("-"),
  );
  if (stray === undefined) return [...CLAUDE_FENCE, ...given];
  throw refuse(
    `claude is run without tools, so it takes only ${CLAUDE_CHOICES.join(", ")}, each with a value. Leave out ${quote(stray)}.`,
  );
}

/** It will run in an empty folder, where a relative path names nothing. */
async function wholePath(word: string): Promise<string> {
  const isPath = /[/\\]|^[^-].*\.\w+$/.test(word) && (await stat(word).catch(() => undefined))?.isFile();
  return isPath ? resolve(word) : word;
}

export async function prepareCommand([name, ...words]: string[]): Promise<string[]> {
  if (!name) throw refuse('--drafter is empty. Give the command that writes a reply, such as "claude -p".');
  const sign = words.find((word) => SHELL_SIGN.test(word));
  if (sign)
    throw refuse(
      `The drafter is run with no shell, so ${quote(sign)} would mean nothing. Put that in a script.`,
    );
  const program = await findProgram(name);
  const isClaude = /^claude(?:\.exe)?$/i.test(basename(program));
  return [program, ...(isClaude ? fencedClaude(words) : await Promise.all(words.map(wholePath)))];
}
