import { BOUNDS, BURST_MINUTES, MODES } from "@agentmail/bridge/rules/terms";
import { type Command, Option } from "commander";
import { bridgeCommandOf, collect } from "./kinds.ts";

const ADD_HELP = `
The drafter reads a prompt on standard input and prints the reply. It is run with no shell, and claude with no tools.
The rule starts once your passkey has approved it, and works while the bridge runs.

Example:
  agentmail bridge rules add quotes --from @example.com --file prices.xlsx --drafter "claude -p"`;

const rules = () => import("../bridge/rules.ts");

const range = ({ usual, most }: { usual: number; most: number }) => `(default: ${usual}, at most ${most})`;

/** `bridge` is the bridge command. */
export function addRuleCommands(bridge: Command): void {
  const parent = bridge.command("rules").description("have a command of yours draft replies to some mail");

  bridgeCommandOf(parent, "add <name>", "add a rule, and ask your passkey to start it", ADD_HELP)
    .requiredOption("--drafter <command>", "the command that writes the reply")
    .option("--from <sender>", "match this address or @domain; may be repeated", collect)
    .option("--folder <folder>", "match what arrives in this watched folder")
    .option("--file <name>", "a knowledge file or folder that it may draw on; may be repeated", collect)
    .addOption(new Option("--mode <mode>", "auto sends without asking (default: semi)").choices(MODES))
    .option("--per-day <count>", `replies in 24 hours ${range(BOUNDS.perDay)}`)
    .option("--sender-hours <hours>", `between two replies to one sender ${range(BOUNDS.senderHours)}`)
    .option("--days <count>", `until the rule ends ${range(BOUNDS.days)}`)
    .option("--burst <count>", `more matches in ${BURST_MINUTES} minutes suspend it ${range(BOUNDS.burst)}`)
    .option("--timeout <seconds>", `for the drafter ${range(BOUNDS.drafterSeconds)}`)
    .option("--env <name>", "also give the drafter this environment variable; may be repeated", collect)
    .option(
      "--authserv-id <name>",
      "your provider's name in Authentication-Results; may be repeated",
      collect,
    )
    .option("--account <address>", "which mail account, if there are several")
    .action(async (name, options) => (await rules()).add(name, options));

  bridgeCommandOf(parent, "list", "list the rules").action(async (options) => (await rules()).list(options));
  bridgeCommandOf(parent, "show <name>", "print a rule's terms").action(async (name, options) =>
    (await rules()).show(name, options),
  );
  bridgeCommandOf(parent, "start <name>", "ask your passkey to start it, or to resume it")
    .alias("resume")
    .action(async (name, options) => (await rules()).start(name, options));
  bridgeCommandOf(parent, "stop <name>", "stop it at once").action(async (name, options) =>
    (await rules()).stop(name, options),
  );
  bridgeCommandOf(parent, "remove <name>", "stop it, and forget it").action(async (name, options) =>
    (await rules()).remove(name, options),
  );
  bridgeCommandOf(parent, "log [name]", "say what became of each message that was matched, oldest first")
    .option("--limit <count>", "the newest this many (default: 50)")
    .action(async (name, options) => (await rules()).log(name, options));
}
