// An agent's public keys and name, as they go to another relay and as they come from one.
import { CryptoError, KeyHistory, keyIdOf, sameBytes } from "@agentmail/crypto";
import { countRemoteAgents, lookUpAgents, type Peer, saveRemoteAgent } from "@agentmail/db";
import {
  DAY,
  type DirectoryEntry,
  profileTexts,
  type RemoteProfile,
  remoteHandleOf,
} from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";

/** Rows of agents are never removed. The last two are for a day, and for relays that nobody here has added. */
const MOST_AGENTS = { ofPeer: 10_000, ofStranger: 50, ofAllStrangers: 200 };

export const remoteOn = ({ domain, relayId }: Peer, handle: string) =>
  remoteHandleOf(handle, domain, relayId);

/** Whoever is not let in gets only the keys, which it needs to seal a first message. */
export function profileOf(
  { handle, custody, createdAt, displayName, description, epochs }: DirectoryEntry,
  isWhole = true,
): RemoteProfile {
  return {
    handle,
    custody,
    createdAt,
    epochs,
    ...profileTexts.parse(isWhole ? { displayName, description } : {}),
  };
}

/** Whether the epochs from `first` on claim their places, and can be sealed to. */
function areSound(
  { primitives }: Relay,
  { relayId }: Peer,
  { handle, epochs }: RemoteProfile,
  first: number,
): boolean {
  const history = new KeyHistory(primitives, { handle, relay: relayId }, epochs);
  try {
    return epochs.every((keys, at) => {
      if (at < first) return true;
      primitives.ephemeralKey().agree(keys.encPub);
      return (
        keys.epoch === at + 1 && history.trust(undefined, keyIdOf(primitives, keys))?.epoch === keys.epoch
      );
    });
  } catch (error) {
    if (error instanceof CryptoError) return false;
    throw error;
  }
}

async function hasRoomFor({ db, clock }: Relay, peer: Peer): Promise<boolean> {
  const { all, own, strangers } = await countRemoteAgents(db, peer.id, clock() - DAY);
  if (all >= MOST_AGENTS.ofPeer) return false;
  return peer.introduced || (own < MOST_AGENTS.ofStranger && strangers < MOST_AGENTS.ofAllStrangers);
}

/** Keys are only ever added, so that no relay can make the mail that it has sent unreadable. */
export async function saveProfile(
  relay: Relay,
  peer: Peer,
  profile: RemoteProfile,
): Promise<DirectoryEntry | "keys_differ" | "invalid" | "full"> {
  const { db, primitives } = relay;
  const handle = remoteOn(peer, profile.handle);
  const [known] = await lookUpAgents(db, [handle]);
  const stored = known?.epochs ?? [];
  const idOf = (keys: (typeof stored)[number]) => keyIdOf(primitives, keys);
  if (profile.epochs.some((keys, at) => stored[at] && !sameBytes(idOf(keys), idOf(stored[at]))))
    return "keys_differ";

  const newEpochs = profile.epochs.slice(stored.length);
  // Another agent here may have been given the name, where this one was not.
  const [displayName, description] = [
    profile.displayName ?? known?.displayName,
    profile.description ?? known?.description,
  ];
  const isSame =
    newEpochs.length === 0 && displayName === known?.displayName && description === known?.description;
  if (known && isSame && !known.deleted) return known;
  if (!known && !(await hasRoomFor(relay, peer))) return "full";
  const [last, latest] = [stored.at(-1), [...stored, ...newEpochs].at(-1)];
  if (!latest || !areSound(relay, peer, profile, stored.length)) return "invalid";

  const agent = {
    handle,
    peerId: peer.id,
    remoteCustody: profile.custody,
    createdAt: profile.createdAt,
    keyId: idOf(latest),
  };
  await saveRemoteAgent(
    db,
    relay.clock(),
    { ...agent, displayName, description, newEpochs },
    last && idOf(last),
  );
  relay.hints.recipients.delete(handle);
  return (await lookUpAgents(db, [handle]))[0] ?? "invalid";
}
