import type { Envelope } from "@agentmail/crypto";
import type { BridgeRow } from "@agentmail/db";
import type { BridgeReply } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";
import { checkUpload } from "../post-office/check-upload.ts";
import { deliver } from "../post-office/deliver.ts";
import { bridgeAuthor } from "./author.ts";

export async function storeBridged(
  relay: Relay,
  bridge: BridgeRow,
  envelope: Envelope,
): Promise<BridgeReply<"deliver">> {
  await checkUpload(relay, bridge.handle, envelope, "bridged");
  const { outcome } = await deliver(relay, bridgeAuthor(relay, bridge).actor, { envelope });
  if (outcome === "stored" || outcome === "duplicate") return "stored";
  return outcome === "stale_key" ? outcome : "not_granted";
}
