// Takes the outbox to the other relays. Each has one request under way, and a back-off of its own.

import {
  claimPeer,
  listDueItems,
  nextPeerTime,
  type Peer,
  type PeerFilter,
  recordContact,
  requeueAfter,
  updatePeer,
} from "@agentmail/db";
import { LIMITS } from "@agentmail/protocol";
import { QueueWorker } from "../../../platform/queues/queue-worker.ts";
import type { Relay } from "../../../platform/relay.ts";
import { backOffFrom, callPeer } from "../call-peer.ts";
import { PeerError } from "../peer-error.ts";
import { saveProfile } from "../profiles.ts";
import { strike } from "../strikes.ts";
import { composeBatch } from "./batch.ts";
import { sendFiles } from "./send-files.ts";
import { failPending, finish, givingUpTime, settingAside, settleBatch } from "./settle.ts";

/** It only spares double work: a peer takes the same request twice without harm. */
const LEASE_MS = 20_000;
/** After this long, other peers get their turn. */
const TURN_MS = 5_000;
/** A laptop that wakes after days, with no network yet, must not give up at its first try. */
const FEWEST_TRIES = 10;
const PAUSE_AFTER_FAULT_MS = 2_000;

/** The peer has less than it once confirmed, so it has been restored from a backup. */
async function sendAgainAfter(relay: Relay, peer: Peer, mark: number): Promise<Peer> {
  // Or it could have everything sent again without end.
  if (relay.settings.callsPerMinute > 0 && !(await strike(relay, peer, "restore")))
    throw new PeerError("bad_answer");
  relay.log.info("peer.restored");
  while ((await requeueAfter(relay.db, relay.clock(), peer.id, mark)) > 0) await relay.pause?.();
  return recordContact(relay.db, { ...peer, greetAt: null }, { theirMark: mark });
}

/** One request, and what follows from its answer. Gives the peer as it is now, or nothing if nothing was due. */
async function exchange(relay: Relay, peer: Peer): Promise<Peer | undefined> {
  const { db, clock } = relay;
  // After a failure one item goes alone, in case it is the cause.
  const due = await listDueItems(db, clock(), peer, peer.failures > 0 ? 1 : LIMITS.itemsAtOnce);
  const greeting = peer.greetAt === null ? null : { mark: peer.mark };
  if (due.length === 0 && !greeting) return undefined;
  const { batch, ended, profiles } = await composeBatch(relay, due);
  await finish(relay, ended);
  if (batch.length === 0 && !greeting) return peer;

  const items = batch.map(({ item }) => item);
  const calling = callPeer(relay, peer, "deliver", { mark: peer.theirMark, greeting, profiles, items });
  const alone = batch.length === 1 ? batch[0] : undefined;
  const { mark, results, ...reply } = await calling.catch(alone && settingAside(relay, peer, alone.row));
  if (mark < peer.theirMark) return sendAgainAfter(relay, peer, mark);
  const answered = batch.flatMap((sent, at) => (results[at] ? { ...sent, result: results[at] } : []));
  if (answered.length < batch.length) throw new PeerError("bad_answer");

  for (const profile of reply.profiles)
    if (items.some(({ to }) => to === profile.handle)) await saveProfile(relay, peer, profile);
  // Before the rows are finished, or a crash between the two could hide a later restore.
  const contacted = await recordContact(db, peer, {
    contactAt: clock(),
    leasedUntil: clock() + LEASE_MS,
    theirMark: mark,
  });
  const [withFiles] = await settleBatch(relay, peer, answered, mark);
  if (withFiles)
    await sendFiles(relay, contacted, withFiles).catch(settingAside(relay, contacted, withFiles.row));
  return contacted;
}

export class Courier extends QueueWorker<Peer> {
  private readonly mostFailing: number;

  constructor(relay: Relay, atOnce: number) {
    super("courier", relay, atOnce);
    // Dead relays take their time, and must leave places for the others.
    this.mostFailing = Math.ceil(atOnce / 2);
  }

  private filter(underWay: Peer[]): PeerFilter {
    const onlySound = underWay.filter(({ failures }) => failures > 0).length >= this.mostFailing;
    return { busy: underWay.map(({ id }) => id), onlySound, ignoresLeases: this.relay.isEmbedded };
  }

  protected claim(underWay: Peer[]) {
    const now = this.relay.clock();
    return claimPeer(this.relay.db, now, now + LEASE_MS, this.filter(underWay));
  }

  nextDue(underWay: Peer[] = []) {
    return nextPeerTime(this.relay.db, this.relay.clock(), this.filter(underWay));
  }

  protected async perform(claimed: Peer, signal?: AbortSignal): Promise<void> {
    const { relay } = this;
    const until = performance.now() + TURN_MS;
    let peer = claimed;
    const release = (change: Partial<Peer> = {}) =>
      updatePeer(relay.db, peer.id, { leasedUntil: null, ...change });
    try {
      while (!peer.blocked && !signal?.aborted && performance.now() < until) {
        const next = await exchange(relay, peer);
        if (!next) break;
        peer = next;
      }
      if (peer.blocked) await failPending(relay, peer, {}, "withdrawn", "blocked_here");
    } catch (error) {
      if (!(error instanceof PeerError)) {
        await release({ retryAt: relay.clock() + PAUSE_AFTER_FAULT_MS });
        throw error;
      }
      if ((await backOffFrom(relay, peer, error)) < FEWEST_TRIES) return release();
      const before = givingUpTime(relay);
      await failPending(relay, peer, { before }, "given_up", error.trouble);
      return release(peer.greetAt !== null && peer.greetAt < before ? { greetAt: null } : {});
    }
    await release(peer.blocked ? { greetAt: null } : {});
  }
}
