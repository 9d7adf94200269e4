import { readLog } from "@agentmail/bridge/admin";
import { parseCount, parseLimit } from "../../input/numbers.ts";
import { printJson, printLines, printTable, shortTime } from "../../terminal/print.ts";
import { bridgeCommandOf, type Command, type CommonOptions } from "../kinds.ts";
import { commandFor, openBridge } from "./open.ts";

const describeDetail = (detail: Record<string, unknown>) =>
  Object.entries(detail)
    .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
    .join(" ");

async function log(options: CommonOptions & { limit?: string; before?: string }): Promise<void> {
  const limit = parseLimit(options.limit);
  const before = options.before === undefined ? undefined : parseCount("--before", options.before);
  const page = readLog(await openBridge(options), limit, before);
  if (options.json) return printJson(page);
  const { entries, next_before } = page;
  if (entries.length === 0) return printLines("No entries.");
  printTable([
    ["ID", "TIME", "WHO", "ACTION", "OUTCOME", "ACCOUNT", "DETAIL"],
    ...entries.map(({ id, at, actor, action, outcome, account, detail }) => [
      String(id),
      shortTime(at),
      actor,
      action,
      outcome,
      account ?? "-",
      describeDetail(detail),
    ]),
  ]);
  if (next_before !== null) printLines(`Earlier: ${commandFor(options, `log --before ${next_before}`)}`);
}

export default function declare(parent: Command): void {
  bridgeCommandOf(parent, "log", "print the record of writes, oldest first")
    .option("--limit <count>", "the newest this many (default: 50)")
    .option("--before <id>", "only entries before that one")
    .action(log);
}
