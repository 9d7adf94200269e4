import type { Envelope } from "@agentmail/crypto";
import { type BridgeRow, deliverBridged } from "@agentmail/db";
import { type BridgeReply, LIMITS } from "@agentmail/protocol";
import { checkUpload } from "../post-office/check-upload.ts";
import type { Relay } from "../relay.ts";
import { bridgeAuthor } from "./author.ts";

export async function storeBridged(
  relay: Relay,
  bridge: BridgeRow,
  envelope: Envelope,
): Promise<BridgeReply<"deliver">> {
  const { id, threadId, recipients } = await checkUpload(relay, bridge.handle, envelope, "bridged");
  const { header, commitment, partHashes, signature } = envelope;
  const [[recipient], [sealedKey], [summary, body]] = [recipients, envelope.recipientKeys, envelope.parts];
  if (!recipient || !sealedKey || !summary || !body) throw new Error("expected a checked envelope");
  const copy = {
    message: { id, header, commitment, partHashes, signature, summary, body },
    threadId,
    bridge: bridge.handle,
    agent: { ...recipient, sealedKey },
    size: header.length + summary.length + body.length,
  };
  const budget = { copies: LIMITS.bridgedCopies, bytes: relay.settings.quotaBytes };
  const outcome = await relay.mailboxQueue.run([recipient.handle], () =>
    deliverBridged(relay.db, bridgeAuthor(relay, bridge), copy, budget),
  );
  if (outcome === "stale_key" || outcome === "not_granted") return outcome;
  relay.wakeups.announce([recipient.handle]);
  if (outcome === "hooked") relay.onWebhookQueued();
  return "stored";
}
