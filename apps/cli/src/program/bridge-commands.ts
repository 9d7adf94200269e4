import { type Command, Option } from "commander";
import { addAccountCommands, withAccountOptions } from "./account-commands.ts";
import { addIdentityCommands } from "./identity-commands.ts";
import { bridgeCommandOf, PROFILE, withKeyGuardOptions, withServiceOptions } from "./kinds.ts";
import { addRuleCommands } from "./rule-commands.ts";
import { addTelegramCommands } from "./telegram-commands.ts";

const SETUP_HELP = `
In a terminal it asks for what is not given, and can be run again to go on. With no terminal, or with --json,
it takes each step whose flags are there: --code pairs, --address adds a mail account, --agent grants.`;

const STATUS_HELP = `
Exit status: 0 all is well, 3 the bridge is not running or has a problem, 1 a failure.`;

const RUN_HELP = `
It logs one JSON object a line to standard error. Unsubscribing calls only public https addresses, and the
hosts in OUTBOUND_HOSTS.`;

const guard = () => import("../bridge/guard.ts");
const settings = () => import("../bridge/settings.ts");

function withGrantOptions(command: Command): Command {
  return command
    .option(
      "--toolsets <names>",
      "of read, draft, send, organize, knowledge, calendar and drive, with commas (default: those it has, or read)",
    )
    .option("--fingerprint <groups...>", "grant only if the agent's key has this fingerprint");
}

function addGuardCommands(parent: Command): void {
  parent
    .command("state", { isDefault: true })
    .description("say how the guard is set, and how much it withholds")
    .option("--json", "print JSON")
    .option(...PROFILE)
    .action(async (options) => (await guard()).state(options));
  bridgeCommandOf(parent, "list", "list what is withheld, newest first")
    .option("--limit <count>", "at most this many (default: 50)")
    .action(async (options) => (await guard()).list(options));
  bridgeCommandOf(
    parent,
    "show <id>",
    "fetch and print it, with its hidden text; for you, not for an agent",
  ).action(async (id, options) => (await guard()).show(id, options));
  bridgeCommandOf(parent, "release <id>", "let agents read it").action(async (id, options) =>
    (await guard()).release(id, options),
  );
  bridgeCommandOf(parent, "classifier", "also have a local model, such as Prompt Guard 2, check each text")
    .option("--runtime <folder>", "where you ran npm install @huggingface/transformers")
    .option("--model <model>", "a folder, or an id on the Hugging Face hub")
    .option("--threshold <probability>", "withhold from this on, up to 1 (default: 0.5)")
    .addOption(new Option("--off", "use none").conflicts(["runtime", "model", "threshold"]))
    .action(async (options) => (await guard()).classifier(options));
}

/** No command here reads AGENTMAIL_PROFILE, which names an agent. */
export function addBridgeCommands(program: Command): void {
  const parent = program.command("bridge").description("join real mail accounts to agents' mailboxes");

  const setup = bridgeCommandOf(
    parent,
    "setup",
    "pair, add a mail account, and grant it to an agent",
    SETUP_HELP,
  )
    .option("--code <code>", "from Bridges in the dashboard; a new one pairs again")
    .option("--url <address>", "the relay (default: the paired one, AGENTMAIL_URL, or the one running here)");
  withAccountOptions(withKeyGuardOptions(setup).option("--address <address>", "the mail account"));
  withGrantOptions(setup.option("--agent <handle>", "the agent to grant it to")).action(async (options) =>
    (await import("../bridge/setup.ts")).setup(options),
  );

  addAccountCommands(
    parent
      .command("accounts")
      .description("add, change, list and remove mail accounts, with their calendars and Drive"),
  );

  withGrantOptions(bridgeCommandOf(parent, "grant <agent>", "let an agent use a mail account"))
    .option("--account <address>", "which one, if there are several")
    .addOption(
      new Option("--remove", "withdraw it, or without --account all").conflicts(["toolsets", "fingerprint"]),
    )
    .action(async (agent, options) => (await import("../bridge/grant.ts")).grantCommand(agent, options));

  bridgeCommandOf(parent, "downloads [folder]", "set or print the one folder that save_attachment writes in")
    .option("--off", "let it save nothing")
    .action(async (folder, options) => (await settings()).downloads(folder, options));

  withKeyGuardOptions(bridgeCommandOf(parent, "protect", "change what guards the bridge's keys")).action(
    async (options) => (await settings()).protect(options),
  );

  parent
    .command("run")
    .description("run the bridge")
    .option(...PROFILE)
    .option("--dry-run", "record every write, and carry out none")
    .addHelpText("after", RUN_HELP)
    .action(async (options) => (await import("../bridge/run.ts")).run(options));

  withServiceOptions(
    bridgeCommandOf(parent, "service", "write a systemd or launchd unit that runs it"),
  ).action(async (options) => (await import("../bridge/service.ts")).service(options));

  bridgeCommandOf(parent, "status", "say whether all is well", STATUS_HELP).action(async (options) =>
    (await import("../bridge/status.ts")).status(options),
  );

  bridgeCommandOf(parent, "log", "print the record of writes, oldest first")
    .option("--limit <count>", "the newest this many (default: 50)")
    .option("--before <id>", "only entries before that one")
    .action(async (options) => (await import("../bridge/log.ts")).log(options));

  bridgeCommandOf(parent, "reindex", "empty the search index, and have it rebuilt")
    .option("--account <address>", "only this mail account's")
    .action(async (options) => (await import("../bridge/reindex.ts")).reindexCommand(options));

  addRuleCommands(parent);
  addIdentityCommands(parent);
  addTelegramCommands(parent);

  addGuardCommands(
    parent.command("guard").description("see and release mail that seems to give orders to an AI"),
  );

  bridgeCommandOf(
    parent,
    "inspect <file>",
    "print an .eml file as an agent would be shown it; - is standard input",
  ).action(async (file, options) => (await import("../bridge/inspect.ts")).inspect(file, options));
}
