import { KeyHistory, sameBytes } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { MailError } from "@agentmail/protocol";
import { findPinned, type PinnedAgent, savePinned } from "../../store/grants.ts";
import { bridgeCommand } from "../../store/profile.ts";
import type { Bridge } from "../bridge.ts";
import { askRelayId, type RelayLink } from "./link.ts";

export async function lookUpAgent(relay: RelayLink, handle: string) {
  const entry = (await relay("look_up", { handles: [handle] })).find((found) => found.handle === handle);
  const name = { handle, relay: await askRelayId(relay) };
  return entry && { entry, history: new KeyHistory(nodePrimitives, name, entry.epochs) };
}

export const agentKeyChanged = (folder: string, handle: string) =>
  new MailError(
    "KEY_CHANGED",
    `The key of ${handle} is not the one that the bridge pinned, and the old key did not sign the change. If its owner made the change, they accept it with: ${bridgeCommand(folder, "grant", handle, "--fingerprint", "FINGERPRINT")}`,
  );

/** Moves the pin to the agent's current key, if the pinned one has signed the way there. */
export async function followAgent(
  { db, folder, relay }: Pick<Bridge, "db" | "folder" | "relay">,
  handle: string,
): Promise<PinnedAgent> {
  const { history } = (await lookUpAgent(relay, handle)) ?? {};
  const [pinned, latest] = [findPinned(db, handle), history?.latest];
  const pin = pinned && latest && history?.trust(pinned, latest.keyId);
  if (!pin || !sameBytes(pin.keyId, latest.keyId)) throw agentKeyChanged(folder, handle);
  const followed = { ...pin, handle, encPub: latest.encPub, signPub: latest.signPub };
  savePinned(db, followed);
  return followed;
}
