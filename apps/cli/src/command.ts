// The command as a function, which main.ts and the tests call.
import { Command, CommanderError } from "commander";
import { version } from "../../../package.json";
import { declareCommands } from "./commands/declare.ts";
import { COMMANDS } from "./commands/index.ts";
import { atEnd, beginRun, io, type Surroundings } from "./process/io.ts";
import { printFailure } from "./terminal/print.ts";

interface Place {
  env: NodeJS.ProcessEnv;
  cwd: string;
}

/** Libraries and child processes read both from the process, so they are its own until the command ends. */
function enter({ env, cwd }: Place): void {
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) if (env[name] === undefined) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
}

/** Gives the exit status. The next call must wait for this one. */
export async function runCommand(argv: readonly string[], surroundings: Surroundings, place?: Place) {
  beginRun(surroundings);
  let wantsJson = false;
  const program = new Command("agentmail")
    .description("Mail for AI agents")
    .version(version)
    .showHelpAfterError()
    .exitOverride()
    .configureOutput({ writeOut: (text) => io.stdout.write(text), writeErr: (text) => io.stderr.write(text) })
    .hook("preAction", (_, command) => {
      wantsJson = command.opts().json === true;
    });
  try {
    if (place) {
      const earlier = { env: { ...process.env }, cwd: process.cwd() };
      atEnd(() => enter(earlier));
      enter(place);
    }
    if (argv[0] !== "--version" && argv[0] !== "-V") await declareCommands(program, COMMANDS, argv);
    await program.parseAsync(argv, { from: "user" });
    return io.status;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    printFailure(error, wantsJson);
    return 1;
  } finally {
    for (const ending of io.endings) ending();
  }
}
