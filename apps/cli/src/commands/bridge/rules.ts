import {
  addRule,
  askToStart,
  chooseAccount,
  describeRule,
  describeRules,
  fieldsOfRule,
  isRunning,
  type Owner,
  recentMatches,
  ruleNamed,
  withdrawRule,
} from "@agentmail/bridge/admin";
import { BOUNDS, type Bounds, BURST_MINUTES, MODES, type Terms } from "@agentmail/bridge/rule-terms";
import { refuse } from "@agentmail/keystore/refuse";
import { formatTime, MailError } from "@agentmail/protocol";
import { type Command, Option } from "commander";
import { split } from "shlex";
import { parseCount, parseLimit } from "../../input/numbers.ts";
import { printJson, printLines, printResult, printTable, shortTime } from "../../terminal/print.ts";
import { bridgeCommandOf, type CommonOptions, collect } from "../kinds.ts";
import { commandFor, openBridge } from "./open.ts";

type AddOptions = CommonOptions & { drafter: string; mode?: Terms["mode"] } & Partial<
    Record<"from" | "file" | "env" | "authservId", string[]> &
      Record<"account" | "folder" | "perDay" | "senderHours" | "days" | "burst" | "timeout", string>
  >;

function wordsOf(command: string): string[] {
  try {
    return split(process.platform === "win32" ? command.replaceAll("\\", "\\\\") : command);
  } catch {
    throw refuse("--drafter has a quotation mark that is not closed, or ends in a backslash. Correct it.");
  }
}

function wishOf(options: AddOptions) {
  const bound = (flag: string, name: keyof Bounds, text?: string) =>
    text === undefined ? undefined : parseCount(flag, text, BOUNDS[name].most);
  return {
    senders: options.from?.flatMap((list) => list.split(",")),
    folder: options.folder,
    files: options.file,
    mode: options.mode,
    command: wordsOf(options.drafter),
    environment: options.env,
    authservIds: options.authservId,
    perDay: bound("--per-day", "perDay", options.perDay),
    senderHours: bound("--sender-hours", "senderHours", options.senderHours),
    days: bound("--days", "days", options.days),
    burst: bound("--burst", "burst", options.burst),
    drafterSeconds: bound("--timeout", "drafterSeconds", options.timeout),
  };
}

function standing({ state, reason, ends_at, approval_url }: ReturnType<typeof describeRule>): string {
  const words = [
    ends_at ? `${state} until ${shortTime(ends_at)}` : state,
    reason,
    approval_url && `approve at ${approval_url}`,
  ];
  return words.filter(Boolean).join(": ");
}

async function askAndPrint(owner: Owner, name: string, options: CommonOptions): Promise<void> {
  const { url, expiresAt } = await askToStart(owner, name);
  printResult(
    options,
    describeRule(ruleNamed(owner, name)),
    `To start ${name}, approve it with your passkey before ${shortTime(formatTime(expiresAt))}:`,
    url,
    !(await isRunning(owner.folder)) && `It works while the bridge runs: ${commandFor(options, "run")}`,
  );
}

async function add(name: string, options: AddOptions): Promise<void> {
  const wish = wishOf(options);
  const owner = await openBridge(options);
  await addRule(owner, name, chooseAccount(owner, options.account), wish);
  await askAndPrint(owner, name, options).catch((error) => {
    if (!(error instanceof MailError)) throw error;
    const next = commandFor(options, `rules start ${name}`);
    throw new MailError(
      error.code,
      `${error.message} The rule is added, and stopped. Afterwards, run: ${next}`,
    );
  });
}

const start = async (name: string, options: CommonOptions) =>
  askAndPrint(await openBridge(options), name, options);

async function stop(name: string, options: CommonOptions): Promise<void> {
  await withdrawRule(await openBridge(options), name, "stop_rule");
  printResult(
    options,
    { name, state: "stopped" },
    `Stopped ${name}. To resume it: ${commandFor(options, `rules start ${name}`)}`,
  );
}

async function remove(name: string, options: CommonOptions): Promise<void> {
  await withdrawRule(await openBridge(options), name, "remove_rule");
  printResult(options, { name, removed: true }, `Removed ${name}.`);
}

async function list(options: CommonOptions): Promise<void> {
  const rules = describeRules(await openBridge(options)).map(describeRule);
  if (options.json) return printJson({ rules });
  if (rules.length === 0) return printLines(`No rules. See: ${commandFor(options, "rules add --help")}`);
  printTable([
    ["NAME", "ACCOUNT", "MODE", "MATCHES", "STATE"],
    ...rules.map((rule) => [
      rule.name,
      rule.account,
      rule.mode,
      [rule.senders.join(", "), rule.folder].filter(Boolean).join(" in "),
      standing(rule),
    ]),
  ]);
}

async function show(name: string, options: CommonOptions): Promise<void> {
  const found = ruleNamed(await openBridge(options), name);
  if (options.json) return printJson(describeRule(found));
  const fields = fieldsOfRule(found);
  printTable([
    ...fields.flatMap(([label, values]) => values.map((value, at) => [at === 0 ? label : "", value])),
    ["State", standing(describeRule(found))],
  ]);
}

async function log(name: string | undefined, options: CommonOptions & { limit?: string }): Promise<void> {
  const limit = parseLimit(options.limit);
  const matches = recentMatches(await openBridge(options), limit, name);
  if (options.json) return printJson({ matches });
  if (matches.length === 0) return printLines("No message has been matched.");
  printTable([
    ["RECEIVED", "RULE", "FROM", "STATE", "WHY"],
    ...matches.map(({ received_at, rule, from, state, reason }) => [
      shortTime(received_at),
      rule,
      from,
      state,
      reason ?? "",
    ]),
  ]);
}

const ADD_HELP = `
The drafter reads a prompt on standard input and prints the reply. It is run with no shell, and claude with no tools.
The rule starts once your passkey has approved it, and works while the bridge runs.

Example:
  agentmail bridge rules add quotes --from @example.com --file prices.xlsx --drafter "claude -p"`;

const range = ({ usual, most }: { usual: number; most: number }) => `(default: ${usual}, at most ${most})`;

export default function declare(parent: Command): void {
  const rules = parent.command("rules").description("have a command of yours draft replies to some mail");

  bridgeCommandOf(rules, "add <name>", "add a rule, and ask your passkey to start it", ADD_HELP)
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
    .action(add);

  bridgeCommandOf(rules, "list", "list the rules").action(list);
  bridgeCommandOf(rules, "show <name>", "print a rule's terms").action(show);
  bridgeCommandOf(rules, "start <name>", "ask your passkey to start it, or to resume it")
    .alias("resume")
    .action(start);
  bridgeCommandOf(rules, "stop <name>", "stop it at once").action(stop);
  bridgeCommandOf(rules, "remove <name>", "stop it, and forget it").action(remove);
  bridgeCommandOf(rules, "log [name]", "say what became of each message that was matched, oldest first")
    .option("--limit <count>", "the newest this many (default: 50)")
    .action(log);
}
