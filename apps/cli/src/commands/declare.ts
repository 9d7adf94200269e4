import type { Command } from "commander";

/** `words` follow the command's name. There are none if the file is loaded only to be listed. */
type Declare = (parent: Command, words?: readonly string[]) => unknown;

/** The names that each file declares, in the order of the help. */
export type Commands = Record<string, () => Promise<{ default: Declare }>>;

/** Loads only the named command's file. Help and an unknown name need all, so a file imports what is heavy on use. */
export async function declareCommands(parent: Command, commands: Commands, words: readonly string[]) {
  // Commander also takes a command's name after either of these.
  const [name = "", ...rest] = words[0] === "help" || words[0] === "--" ? words.slice(1) : words;
  const named = Object.entries(commands).find(([names]) => names.split(" ").includes(name))?.[1];
  if (named) await (await named()).default(parent, rest);
  else for (const load of Object.values(commands)) await (await load()).default(parent);
}
