import { runBridge } from "@agentmail/bridge/run";
import { nodeFetchPublic } from "@agentmail/outbound/node";
import { createLog } from "@agentmail/protocol";
import { isolatedReader } from "@agentmail/reader/isolated-reader";
import { ASSETS } from "../../process/assets.ts";
import { printAside } from "../../terminal/print.ts";
import type { CommonOptions } from "../kinds.ts";
import { openBridge } from "./open.ts";
import { readOutboundHosts } from "./outbound-hosts.ts";

/** Opens the bridge, which may ask for a passphrase, and gives what runs it until a signal. */
export async function prepareBridge(options: CommonOptions & { dryRun?: boolean }) {
  const outboundHosts = await readOutboundHosts();
  const profile = await openBridge(options);
  const parts = {
    outboundHosts,
    fetchPublic: nodeFetchPublic(outboundHosts),
    clock: Date.now,
    log: createLog(printAside, Date.now),
    isDryRun: options.dryRun === true,
  };
  return (signal: AbortSignal) =>
    runBridge(profile, parts, () => isolatedReader(ASSETS.readerWorker), signal);
}
