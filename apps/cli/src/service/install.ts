import { existsSync } from "node:fs";
import { readFile, rename } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { refuse } from "@agentmail/keystore/refuse";
import { makeFolder, replaceFile } from "@agentmail/protocol/durable-file";
import { ASSETS } from "../process/assets.ts";
import { printResult } from "../terminal/print.ts";
import { launchd, type Service, systemd } from "./units.ts";

const MANAGERS = { systemd, launchd };
const NATIVE: Partial<Record<NodeJS.Platform, keyof typeof MANAGERS>> = {
  linux: "systemd",
  darwin: "launchd",
};

export interface ServiceOptions {
  manager?: keyof typeof MANAGERS;
  force?: boolean;
  json?: boolean;
}

interface Order extends Omit<Service, "command" | "home" | "configHome"> {
  /** The command's own arguments. */
  args: string[];
  /** Settings that an earlier unit must not lose. */
  vital: string[];
  /** Printed before the steps. */
  advice: string[];
}

/** Writes the files, and prints the steps. It starts nothing. */
export async function installService(
  { args, settings, vital, advice, ...names }: Order,
  options: ServiceOptions,
) {
  const manager = options.manager ?? NATIVE[process.platform];
  if (!manager)
    throw refuse(
      `This system has neither systemd nor launchd. Have its scheduler run: agentmail ${args.join(" ")}`,
    );
  const home = homedir();
  const configHome = process.env.XDG_CONFIG_HOME || join(home, ".config");
  const command = [process.execPath, ASSETS.command, ...args];
  if ([...command, ...Object.values(settings), configHome].some((text) => /\p{Cc}/u.test(text))) {
    throw refuse("A setting or a path holds a line break or another control character. Remove it.");
  }

  const { files, steps } = MANAGERS[manager]({ ...names, command, settings, home, configHome });
  const existing = files.filter(({ path }) => existsSync(path));
  if (existing[0] && !options.force) {
    throw refuse(`${existing[0].path} exists. Add --force to replace it with this shell's settings.`);
  }
  for (const { path } of existing) {
    const earlier = await readFile(path, "utf8");
    const lost = vital.find((name) => !settings[name] && new RegExp(`\\b${name}\\b`).test(earlier));
    if (lost)
      throw refuse(`${path} has ${lost}, and this shell does not. Set it as it is there, or edit that file.`);
  }
  // The old settings may hold the only copy of a key.
  for (const { path } of existing) await rename(path, `${path}.${Date.now()}.old`);
  for (const { path, text } of files) {
    await makeFolder(dirname(path));
    await replaceFile(path, text, 0o600);
  }
  const [paths, given] = [files.map(({ path }) => path), Object.keys(settings)];
  printResult(
    options,
    { files: paths, settings: given, steps },
    ...paths.map((path) => `Wrote ${path}`),
    ...(given.length > 0 ? [`It has these settings from this shell: ${given.join(", ")}.`] : []),
    ...advice,
    "",
    ...steps.map((step) => `  ${step}`),
  );
}
