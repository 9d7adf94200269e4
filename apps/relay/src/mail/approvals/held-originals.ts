import { KeyHistory } from "@agentmail/crypto";
import { lookUpAgents } from "@agentmail/db";
import { isSignedWith, type Original, sendersOf } from "@agentmail/mailbox";
import { type HeldMail, nameOf } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";

/** Says of each forwarded message whether the directory's key for its author signed it. */
export async function withSignatures(
  { db, primitives, id: relay }: Relay,
  { originals, ...mail }: HeldMail & { originals: Original[] },
): Promise<HeldMail> {
  const entries = originals.length > 0 ? await lookUpAgents(db, sendersOf(originals)) : [];
  const signed = originals.map((original) => {
    const sender = original.claimed?.header.sender;
    const entry = entries.find(({ handle }) => handle === sender?.handle);
    if (!sender || !entry) return false;
    const keys = new KeyHistory(primitives, nameOf(entry.handle, relay), entry.epochs).find(sender.keyId);
    return isSignedWith(keys, original, { primitives });
  });
  return {
    ...mail,
    forwarded: mail.forwarded.map((shown, at) => ({ ...shown, signature_valid: signed[at] })),
  };
}
