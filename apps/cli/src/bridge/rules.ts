import { ruleFields } from "@agentmail/bridge/rules/describe";
import { BOUNDS, type Bounds, type Terms } from "@agentmail/bridge/rules/terms";
import { chooseAccount } from "@agentmail/bridge/setup/accounts";
import {
  addRule,
  askToStart,
  describeRules,
  type Owner,
  ruleNamed,
  withdrawRule,
} from "@agentmail/bridge/setup/rules";
import { isRunning } from "@agentmail/bridge/setup/status";
import { recentReplies } from "@agentmail/bridge/store/replies";
import { refuse } from "@agentmail/keystore/refuse";
import { formatTime, MailError } from "@agentmail/protocol";
import { split } from "shlex";
import { parseCount, parseLimit } from "../numbers.ts";
import { printJson, printLines, printResult, printTable, shortTime } from "../terminal.ts";
import { type BridgeOptions, commandFor, openBridge } from "./open.ts";

type AddOptions = BridgeOptions & { drafter: string; mode?: Terms["mode"] } & Partial<
    Record<"from" | "file" | "env" | "authservId", string[]> &
      Record<"account" | "folder" | "perDay" | "senderHours" | "days" | "burst" | "timeout", string>
  >;

const asOwner = async (options: BridgeOptions): Promise<Owner> => ({
  ...(await openBridge(options)),
  clock: Date.now,
});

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

function present({ rule, account, consent }: ReturnType<typeof ruleNamed>) {
  const { name, state, reason, terms, endsAt } = rule;
  return {
    ...{ name, account: account.address, state, reason },
    ends_at: formatTime(state === "active" ? endsAt : null),
    approval_url: consent && consent.expiresAt > Date.now() ? consent.url : null,
    ...{ mode: terms.mode, senders: terms.senders, folder: terms.folder, files: terms.files },
    ...{
      drafter: terms.command,
      timeout: terms.drafterSeconds,
      env: terms.environment,
      authserv_ids: terms.authservIds,
    },
    ...{ per_day: terms.perDay, sender_hours: terms.senderHours, days: terms.days, burst: terms.burst },
  };
}

function standing({ state, reason, ends_at, approval_url }: ReturnType<typeof present>): string {
  const words = [
    ends_at ? `${state} until ${shortTime(ends_at)}` : state,
    reason,
    approval_url && `approve at ${approval_url}`,
  ];
  return words.filter(Boolean).join(": ");
}

async function askAndPrint(owner: Owner, name: string, options: BridgeOptions): Promise<void> {
  const { url, expiresAt } = await askToStart(owner, name);
  printResult(
    options,
    present(ruleNamed(owner, name)),
    `To start ${name}, approve it with your passkey before ${shortTime(formatTime(expiresAt))}:`,
    url,
    ...((await isRunning(owner.folder))
      ? []
      : [`It works while the bridge runs: ${commandFor(options, "run")}`]),
  );
}

export async function add(name: string, options: AddOptions): Promise<void> {
  const wish = wishOf(options);
  const owner = await asOwner(options);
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

export const start = async (name: string, options: BridgeOptions) =>
  askAndPrint(await asOwner(options), name, options);

export async function stop(name: string, options: BridgeOptions): Promise<void> {
  await withdrawRule(await asOwner(options), name, "stop_rule");
  printResult(
    options,
    { name, state: "stopped" },
    `Stopped ${name}. To resume it: ${commandFor(options, `rules start ${name}`)}`,
  );
}

export async function remove(name: string, options: BridgeOptions): Promise<void> {
  await withdrawRule(await asOwner(options), name, "remove_rule");
  printResult(options, { name, removed: true }, `Removed ${name}.`);
}

export async function list(options: BridgeOptions): Promise<void> {
  const rules = describeRules(await asOwner(options)).map(present);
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

export async function show(name: string, options: BridgeOptions): Promise<void> {
  const found = ruleNamed(await asOwner(options), name);
  if (options.json) return printJson(present(found));
  const fields = ruleFields(name, found.account.address, found.rule.terms);
  printTable([
    ...fields.flatMap(([label, values]) => values.map((value, at) => [at === 0 ? label : "", value])),
    ["State", standing(present(found))],
  ]);
}

export async function log(
  name: string | undefined,
  options: BridgeOptions & { limit?: string },
): Promise<void> {
  const limit = parseLimit(options.limit);
  const owner = await asOwner(options);
  const found = recentReplies(owner.db, limit, name);
  // A removed rule keeps its log.
  if (name !== undefined && found.length === 0) ruleNamed(owner, name);
  const matches = found.reverse().map(({ ruleName, receivedAt, sender, folder, state, reason }) => ({
    ...{ rule: ruleName, received_at: formatTime(receivedAt), from: sender, folder, state, reason },
  }));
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
