import { statusOf } from "@agentmail/bridge/admin";
import { counted } from "@agentmail/protocol";
import { io } from "../../process/io.ts";
import { printJson, printLines, printTable, shortTime } from "../../terminal/print.ts";
import { bridgeCommandOf, type Command, type CommonOptions } from "../kinds.ts";
import { commandFor, openBridge } from "./open.ts";

/** As `systemctl status` gives for a unit that is not running. */
const UNWELL = 3;

type Status = Awaited<ReturnType<typeof statusOf>>;

function describeIndex({ folder, indexed, remaining }: Status["accounts"][number]["index"][number]): string {
  const rest = remaining === null ? "still being counted" : remaining > 0 ? `${remaining} to go` : "complete";
  return `${folder}: ${counted(indexed, "message")}, ${rest}`;
}

async function status(options: CommonOptions): Promise<void> {
  const found = await statusOf(await openBridge(options), Date.now());
  if (!found.ok) io.status = UNWELL;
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
        .map(({ agent, toolsets, address }) => [
          "  Grant",
          `${agent}${address ? `, only as ${address}` : ""}: ${toolsets.join(", ")}`,
        ]),
    ]),
    ["Queued", `${found.queued} to deliver`],
    ["Withheld", withheld > 0 ? `${withheld}; see ${commandFor(options, "guard list")}` : "0"],
    ["Downloads", found.downloads ?? "off"],
    ["Telegram", telegram ? `@${telegram.bot}, approving ${telegram.approving ? "on" : "off"}` : "off"],
  ]);
  printLines("", ...(found.ok ? ["All is well."] : found.problems));
}

const STATUS_HELP = `
Exit status: 0 all is well, 3 the bridge is not running or has a problem, 1 a failure.`;

export default function declare(parent: Command): void {
  bridgeCommandOf(parent, "status", "say whether all is well", STATUS_HELP).action(status);
}
