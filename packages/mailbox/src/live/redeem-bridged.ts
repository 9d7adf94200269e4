// The second call for a request that a bridge holds.
import { type GatedBridgeTool, MailError, type ResultOf } from "@agentmail/protocol";
import { presentUnsent } from "../gate.ts";
import type { Mailbox } from "../mailbox.ts";
import { callBridge } from "./call-bridge.ts";

export async function redeemBridged<Tool extends GatedBridgeTool>(mailbox: Mailbox, tool: Tool, id: string) {
  // Asking the relay also tells it that the agent has heard.
  const askRelay = () => mailbox.postOffice.redeem({ id }).catch(() => undefined);
  try {
    const result = await callBridge(mailbox, tool, { request_id: id });
    await askRelay();
    return result;
  } catch (error) {
    const redeemed =
      error instanceof MailError && error.code !== "BRIDGE_OFFLINE" ? await askRelay() : undefined;
    if (redeemed?.state !== "rejected") throw error;
    // Its bridge has been revoked.
    return presentUnsent(id, redeemed) as ResultOf<Tool>;
  }
}
