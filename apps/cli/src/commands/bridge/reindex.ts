import { chooseAccount, reindex } from "@agentmail/bridge/admin";
import { counted } from "@agentmail/protocol";
import { keepHeapLean } from "../../process/lean-heap.ts";
import { printResult } from "../../terminal/print.ts";
import { withProgress } from "../../terminal/progress.ts";
import { bridgeCommandOf, type Command, type CommonOptions } from "../kinds.ts";
import { commandFor, openBridge, withReader } from "./open.ts";

const PAUSED =
  "That is today's share of what Gmail lets a program download. The running bridge does the rest.";

async function reindexCommand(options: CommonOptions & { account?: string }): Promise<void> {
  keepHeapLean();
  const bridge = await openBridge(options);
  const only = options.account === undefined ? undefined : chooseAccount(bridge, options.account);
  const { rebuilt } = await withProgress((report) =>
    withReader((reader) =>
      reindex(bridge, only, reader, ({ address, indexed, remaining }) =>
        report(
          `${address}: ${counted(indexed, "message")} indexed${remaining > 0 ? `, about ${remaining} to go` : ""}`,
        ),
      ),
    ),
  );
  if (!rebuilt) {
    const line = `Emptied the index, and the running bridge rebuilds it. Follow that with: ${commandFor(options, "status")}`;
    return printResult(options, { rebuilt_by: "bridge", accounts: [] }, line);
  }
  const none = `No folder is indexed. Choose one with: ${commandFor(options, "accounts add ADDRESS --index INBOX")}`;
  printResult(
    options,
    { rebuilt_by: "command", accounts: rebuilt.map(({ address, indexed }) => ({ address, indexed })) },
    ...(rebuilt.length > 0
      ? rebuilt.map(
          ({ address, indexed, isPaused }) =>
            `Indexed ${counted(indexed, "message")} of ${address}.${isPaused ? ` ${PAUSED}` : ""}`,
        )
      : [none]),
  );
}

export default function declare(parent: Command): void {
  bridgeCommandOf(parent, "reindex", "empty the search index, and have it rebuilt")
    .option("--account <address>", "only this mail account's")
    .action(reindexCommand);
}
