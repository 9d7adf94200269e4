// The directory's entries for agents on other relays. No relay is asked unless the owner has added it or one of its agents.
import {
  findStandings,
  hasContactOn,
  LONGEST_WAIT_MS,
  lookUpAgents,
  markRemoteDeleted,
  type Peer,
  type RemoteStanding,
} from "@agentmail/db";
import {
  advising,
  causeOf,
  type DirectoryEntry,
  isUnexpired,
  LIMITS,
  MailError,
  notAdded,
  secondsUntil,
  shownHandle,
  splitRemote,
} from "@agentmail/protocol";
import type { Caller } from "../../identity/authenticate.ts";
import type { Relay } from "../../platform/relay.ts";
import { backOffFrom, callPeer } from "./call-peer.ts";
import { asPeerError, PeerError } from "./peer-error.ts";
import { remoteOn, saveProfile } from "./profiles.ts";

export const mayWriteTo = (standing: RemoteStanding) =>
  standing === "added" || standing === "domain" || standing === "known";

export const relayReplaced = (handle: string) =>
  new MailError(
    "KEY_CHANGED",
    advising(
      `The domain of ${shownHandle(handle)} now belongs to another relay than the one that was added, so nothing was sent.`,
      {
        agent: "Ask your user (write to human) to check with its owner, and to add it again under Contacts.",
        person: "Check with its owner, and add it again under Contacts.",
      },
    ),
  );

const notLookedUp = (address: string) =>
  new MailError(
    "EXTERNAL_ADDRESS",
    advising(
      `Only the domain of ${address} has been added, and an agent whose mail needs approval may not look up new addresses.`,
      {
        agent: "Ask your user (write to human) to add this address under Contacts.",
        person: "Add this address under Contacts.",
      },
    ),
  );

/** Undefined where that relay has no such agent. Throws a PeerError. */
export async function fetchEntry(
  relay: Relay,
  peer: Peer,
  from: string,
  handle: string,
): Promise<DirectoryEntry | undefined> {
  const { profile } = await callPeer(relay, peer, "look_up", { from, handle });
  if (!profile) return void (await markRemoteDeleted(relay.db, relay.clock(), remoteOn(peer, handle)));
  const saved = profile.handle === handle ? await saveProfile(relay, peer, profile) : "invalid";
  if (typeof saved === "string") throw new PeerError("bad_answer");
  return saved;
}

/** For an agent, which has to keep to the peer's back-off. */
async function fetchFor(relay: Relay, caller: Caller, peer: Peer, handle: string) {
  const now = relay.clock();
  if (peer.retryAt !== null && isUnexpired(peer.retryAt, now, LONGEST_WAIT_MS)) {
    const { trouble } = causeOf({ failure: null, trouble: peer.trouble });
    throw new PeerError(trouble ?? "unavailable", { retryAfter: secondsUntil(peer.retryAt, now) }).forCaller(
      peer.domain,
    );
  }
  const refusal = relay.remoteLookUps.count(caller.handle);
  if (refusal) throw refusal;
  try {
    return await fetchEntry(relay, peer, caller.handle, handle);
  } catch (fault) {
    const error = asPeerError(fault);
    // That limit is on look-ups alone, and must not hold up mail.
    if (error.trouble !== "rate_limited") await backOffFrom(relay, peer, error);
    throw error.forCaller(peer.domain);
  }
}

const orKnown = (known: DirectoryEntry | undefined) => (error: unknown) => {
  if (error instanceof MailError) return known;
  throw error;
};

async function byAddress(relay: Relay, caller: Caller, address: string, afresh: boolean) {
  const name = splitRemote(address);
  const standings = name && relay.domains.public ? await findStandings(relay.db, caller.handle, name) : [];
  const added = standings.find(({ standing }) => mayWriteTo(standing));
  if (!name || !added) throw notAdded(address);
  relay.hints.addresses.set(address, added.remote);
  const [known] = await lookUpAgents(relay.db, [added.remote]);
  if (known && ((!afresh && !known.deleted) || added.peer.replaced)) return known;
  if (added.peer.replaced) throw relayReplaced(address);
  // The look-up would carry words of the agent's own past its gate.
  if (!known && caller.sendPolicy !== "free") throw notLookedUp(address);
  const fetching = fetchFor(relay, caller, added.peer, name.handle);
  return known ? fetching.catch(orKnown(known)) : fetching;
}

/** One that a header names. With `afresh` it may be any agent of a relay that the caller writes to freely. */
async function byHandle(relay: Relay, caller: Caller, handle: string, afresh: boolean) {
  const name = splitRemote(handle);
  const found =
    name && (await findStandings(relay.db, caller.handle, name)).find(({ remote }) => remote === handle);
  if (!name || !found || found.peer.replaced || found.standing === "blocked") return undefined;
  const mayAsk =
    mayWriteTo(found.standing) ||
    (afresh && caller.sendPolicy === "free" && (await hasContactOn(relay.db, caller.handle, found.peer)));
  return mayAsk ? fetchFor(relay, caller, found.peer, name.handle).catch(orKnown(undefined)) : undefined;
}

/** `names` are addresses and remote handles. Only an address that the owner has not added is refused. */
export async function lookUpRemote(relay: Relay, caller: Caller, names: readonly string[], afresh = false) {
  const entries: DirectoryEntry[] = await lookUpAgents(relay.db, names);
  const missing = names.filter((name) => !entries.some(({ handle }) => handle === name));
  for (const name of missing.slice(0, LIMITS.teamRecipients)) {
    const entry = await (shownHandle(name) === name ? byAddress : byHandle)(relay, caller, name, afresh);
    if (entry) entries.push(entry);
  }
  return entries;
}
