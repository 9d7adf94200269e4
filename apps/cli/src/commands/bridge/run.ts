import { keepHeapLean } from "../../process/lean-heap.ts";
import { stopSignal } from "../../process/stop-signal.ts";
import { type Command, type CommonOptions, PROFILE } from "../kinds.ts";
import { prepareBridge } from "./prepare.ts";

async function run(options: CommonOptions & { dryRun?: boolean }): Promise<void> {
  keepHeapLean();
  const start = await prepareBridge(options);
  await start(stopSignal());
}

const RUN_HELP = `
It logs one JSON object a line to standard error. Unsubscribing calls only public https addresses, and the
hosts in OUTBOUND_HOSTS.`;

export default function declare(parent: Command): void {
  parent
    .command("run")
    .description("run the bridge")
    .option(...PROFILE)
    .option("--dry-run", "record every write, and carry out none")
    .addHelpText("after", RUN_HELP)
    .action(run);
}
