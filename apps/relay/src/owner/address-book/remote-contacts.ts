// Adding, removing and blocking an address or a domain on another relay.

import { fingerprintOf, KeyHistory, keyIdOf } from "@agentmail/crypto";
import {
  type Author,
  addContact,
  closeAnsweredRequests,
  findPeersOf,
  listContactsOn,
  type Peer,
  queueAsk,
  removeContact,
  setDomainContact,
  setRemoteBlocked,
  takeGreeting,
  updatePeer,
} from "@agentmail/db";
import {
  agentNotFound,
  type DirectoryEntry,
  fieldError,
  isOwnDomain,
  MailError,
  nameOf,
  parseAddress,
  parseRemoteDomain,
  reading,
  splitRemote,
} from "@agentmail/protocol";
import type { Caller } from "../../identity/authenticate.ts";
import { fetchEntry } from "../../mail/federation/directory.ts";
import { discover } from "../../mail/federation/discovery.ts";
import { withdrawStopped } from "../../mail/federation/outgoing/settle.ts";
import { asPeerError, PeerError } from "../../mail/federation/peer-error.ts";
import { remoteOn } from "../../mail/federation/profiles.ts";
import type { Relay } from "../../platform/relay.ts";

/** With no handle it is the whole domain. */
export interface RemoteTarget {
  domain: string;
  handle?: string;
}

/** Also on a relay that takes no part, so that it can say why, and so that old entries can be removed. */
export const parseAnyAddress = ({ domains }: Relay, text: string) =>
  reading("address", () =>
    parseAddress(text, { ...domains, public: domains.public ?? domains.current }, { remote: true }),
  );

/** Undefined for an address on this relay. */
export function parseRemoteTarget(relay: Relay, text: string): RemoteTarget | undefined {
  const domain = parseRemoteDomain(text);
  if (!domain) return splitRemote(parseAnyAddress(relay, text));
  if (isOwnDomain(domain, relay.domains))
    throw fieldError("address", "That is this relay's own domain. Name an agent on it.");
  return { domain };
}

/** The key that the owner compared, or one that it has signed since. */
function requireFingerprint(
  { primitives, id }: Relay,
  { handle, epochs }: DirectoryEntry,
  fingerprint: string,
): void {
  const history = new KeyHistory(primitives, nameOf(handle, id), epochs);
  const compared = epochs
    .map((keys) => ({ ...keys, keyId: keyIdOf(primitives, keys) }))
    .find(({ keyId }) => fingerprintOf(keyId) === fingerprint);
  if (compared && history.latest && history.trust(compared, history.latest.keyId)) return;
  throw new MailError(
    "KEY_CHANGED",
    "That agent's key has another fingerprint, so it was not added. Compare it with its owner.",
  ).about("fingerprint");
}

async function introduce(
  relay: Relay,
  from: string,
  { domain, handle }: RemoteTarget,
  fingerprint?: string,
): Promise<Peer> {
  if (relay.obstacle) throw new MailError("EXTERNAL_ADDRESS", relay.obstacle).about("address");
  try {
    if ((await findPeersOf(relay.db, domain)).some(({ blocked }) => blocked))
      throw new PeerError("blocked_here");
    const peer = await discover(relay, domain);
    if (handle === undefined) return peer;
    const entry = await fetchEntry(relay, { ...peer, introduced: true }, from, handle);
    if (!entry) throw agentNotFound(`${handle}@${domain}`).about("address");
    if (fingerprint) requireFingerprint(relay, entry, fingerprint);
    return peer;
  } catch (error) {
    throw asPeerError(error).forCaller(domain).about("address");
  }
}

interface Change {
  contact?: boolean;
  blocked?: boolean;
  fingerprint?: string;
}

/** Gives the remote handle of an address that it has added. */
export async function changeRemoteContact(
  relay: Relay,
  by: Author,
  agent: Caller,
  target: RemoteTarget,
  change: Change,
) {
  const { db } = relay;
  const { handle, accountId } = agent;
  const { domain } = target;
  const { contact, blocked = contact ? false : undefined } = change;
  const added = contact ? await introduce(relay, handle, target, change.fingerprint) : undefined;
  const remote = added && target.handle && remoteOn(added, target.handle);
  const peers = await findPeersOf(db, domain);
  await db.transaction(async (tx) => {
    if (contact !== undefined && !target.handle)
      await setDomainContact(tx, by, handle, domain, added?.id ?? null);
    // Those that the agent has only written to were contacts by way of the domain.
    if (!target.handle && (blocked || contact === false))
      for (const { peer, addedAt } of await listContactsOn(tx, handle, domain))
        if (blocked || addedAt === null) await removeContact(tx, by, { handle, peer }, accountId);
    // An earlier holder of the domain is a contact no longer.
    for (const peer of contact === undefined ? [] : peers)
      if (target.handle && peer.id !== added?.id)
        await removeContact(tx, by, { handle, peer: remoteOn(peer, target.handle) }, accountId);
    if (remote) {
      await addContact(tx, by, { handle, peer: remote });
      await queueAsk(tx, by.now, handle, remote);
    }
    if (blocked !== undefined)
      await setRemoteBlocked(tx, by, { handle, address: `${target.handle ?? ""}@${domain}` }, blocked);
    await closeAnsweredRequests(tx, by.now, handle);
    // What waits on either side is looked at again now.
    for (const peer of peers) await takeGreeting(tx, peer.id);
    if (added) await updatePeer(tx, added.id, { introduced: true, greetAt: by.now, retryAt: null });
  });
  await withdrawStopped(relay, handle);
  relay.onOutboxQueued();
  return remote || undefined;
}
