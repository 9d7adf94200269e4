import { statusOf } from "@agentmail/bridge/setup/status";
import { printJson, printLines, printTable, shortTime } from "../terminal.ts";
import { type BridgeOptions, commandFor, openBridge } from "./open.ts";

/** As `systemctl status` gives for a unit that is not running. */
const UNWELL = 3;

type Status = Awaited<ReturnType<typeof statusOf>>;

function describeIndex({ folder, indexed, remaining }: Status["accounts"][number]["index"][number]): string {
  const rest = remaining === null ? "still being counted" : remaining > 0 ? `${remaining} to go` : "complete";
  return `${folder}: ${indexed} messages, ${rest}`;
}

export async function status(options: BridgeOptions): Promise<void> {
  const found = await statusOf(await openBridge(options), Date.now());
  if (!found.ok) process.exitCode = UNWELL;
  if (options.json) return printJson(found);
  const { relay, withheld, telegram } = found;
  const activity = found.dry_run
    ? "running as a dry run: it records writes, and carries out none"
    : "running";
  printTable([
    ["Bridge", `${found.handle}, ${found.running ? activity : "not running"}`],
    ["Fingerprint", found.fingerprint],
    [
      "Relay",
      `${relay.url}, ${relay.contact_at ? `last reached ${shortTime(relay.contact_at)}` : "not reached yet"}`,
    ],
    ["Passkeys", `${found.passkeys} pinned`],
    ...found.accounts.flatMap(({ address, watched, index }) => [
      ["Account", `${address}, watching ${watched.join(", ") || "no folder"}`],
      ...index.map((folder) => ["  Index", describeIndex(folder)]),
      ...found.grants
        .filter(({ account }) => account === address)
        .map(({ agent, toolsets }) => ["  Grant", `${agent}: ${toolsets.join(", ")}`]),
    ]),
    ["Queued", `${found.queued} to deliver`],
    ["Withheld", withheld > 0 ? `${withheld}; see ${commandFor(options, "guard list")}` : "0"],
    ["Downloads", found.downloads ?? "off"],
    ["Telegram", telegram ? `@${telegram.bot}, approving ${telegram.approving ? "on" : "off"}` : "off"],
  ]);
  printLines("", ...(found.ok ? ["All is well."] : found.problems));
}
