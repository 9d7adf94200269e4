import { readRecord } from "@agentmail/bridge/store/record";
import { formatTime } from "@agentmail/protocol";
import { parseCount, parseLimit } from "../numbers.ts";
import { printJson, printLines, printTable, shortTime } from "../terminal.ts";
import { type BridgeOptions, commandFor, openBridge } from "./open.ts";

const describeDetail = (detail: Record<string, unknown>) =>
  Object.entries(detail)
    .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
    .join(" ");

export async function log(options: BridgeOptions & { limit?: string; before?: string }): Promise<void> {
  const limit = parseLimit(options.limit);
  const before = options.before === undefined ? undefined : parseCount("--before", options.before);
  const found = readRecord((await openBridge(options)).db, limit + 1, before);
  const entries = found.slice(-limit).map((entry) => ({ ...entry, at: formatTime(entry.at) }));
  const next_before = found.length > limit ? (entries[0]?.id ?? null) : null;
  if (options.json) return printJson({ entries, has_more: next_before !== null, next_before });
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
