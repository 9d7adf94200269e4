// The door for the command that runs a bridge.
import type { Reader } from "@agentmail/reader";
import { indexIdentity, openOrRenewIndex } from "./admin/index-file.ts";
import { type BridgeParts, startBridge } from "./admin/run.ts";
import { pause } from "./platform/loop.ts";
import type { BridgeProfile } from "./store/profile.ts";

const LOOK_MS = 250;

/** Until the signal. It starts anew when `reindex` has replaced a damaged index. */
export async function runBridge(
  profile: BridgeProfile,
  parts: Omit<BridgeParts, "reader">,
  newReader: () => Reader,
  signal: AbortSignal,
) {
  const { log, isDryRun } = parts;
  while (!signal.aborted) {
    (await openOrRenewIndex(profile)).close();
    const index = indexIdentity(profile.folder);
    const { bridge, stop } = await startBridge(profile, { ...parts, reader: newReader() });
    log.info(isDryRun ? "bridge.started_dry_run" : "bridge.started", { accounts: bridge.accounts.size });
    let wasConnected = false;
    while ((await pause(LOOK_MS, signal)) && indexIdentity(profile.folder) === index) {
      const isConnected = bridge.condition.contactAt !== null && bridge.condition.relayProblem === null;
      if (isConnected && !wasConnected) log.info("relay.connected");
      wasConnected = isConnected;
    }
    await stop();
    log.info("bridge.stopped");
  }
}
