// The other relays that this one knows: their pinned keys, and how they have behaved.
import { and, type Column, eq, gt, lt, ne, not, sql } from "drizzle-orm";
import { type Database, onlyRow, selectOne } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { federation, peerNonces, peers } from "../schema/index.ts";
import { type Author, appendAudit } from "./audit.ts";
import { deleteSome } from "./delete-some.ts";
import { mentions, type Search } from "./search.ts";

export type Peer = typeof peers.$inferSelect;

/** No wait is longer. A later time was stamped by a wrong clock. */
export const LONGEST_WAIT_MS = 2 * 3_600_000;

export const isOver = (time: Column, now: number) =>
  sql`(${time} > ${toTimestamp(now)} and ${time} <= ${toTimestamp(now + LONGEST_WAIT_MS)}) is not true`;

export const findOwnRelay = async (db: Database) => (await db.select().from(federation))[0];

/** Of several that ask at once, all get the winner's. */
export async function rememberOwnUrl(db: Database, url: string): Promise<string | null> {
  const set = { url: sql`coalesce(${federation.url}, ${url})` };
  return onlyRow(
    await db
      .insert(federation)
      .values({ url })
      .onConflictDoUpdate({ target: federation.single, set })
      .returning(),
  ).url;
}

export function addSigningKey(db: Database, author: Author, accountId: string, salt: Uint8Array) {
  return db.transaction(async (tx) => {
    const set = { salts: sql`${federation.salts} || excluded.salts` };
    await tx
      .insert(federation)
      .values({ salts: salt })
      .onConflictDoUpdate({ target: federation.single, set });
    await appendAudit(tx, author, { action: "peer.rotate_key", accountId });
  });
}

/** Every relay that the domain has named, the present one first. */
export const findPeersOf = (db: Database, domain: string) =>
  db.select().from(peers).where(eq(peers.domain, domain)).orderBy(peers.replaced);

export const findPeer = async (db: Database, id: string) =>
  (await db.select().from(peers).where(eq(peers.id, id)))[0];

export async function updatePeer(db: Database, id: string, change: Partial<Peer>): Promise<void> {
  await db.update(peers).set(change).where(eq(peers.id, id));
}

/** What the domain's document says now. Any other relay that it has named is replaced, and a block stays with the domain. */
export function savePeer(
  db: Database,
  now: number,
  found: Pick<Peer, "domain" | "relayId" | "url" | "keys">,
) {
  return db.transaction(async (tx) => {
    const others = and(eq(peers.domain, found.domain), ne(peers.relayId, found.relayId));
    const former = await tx.update(peers).set({ replaced: true, checkedAt: now }).where(others).returning();
    const set = { ...found, replaced: false, checkedAt: now, confirmedAt: now };
    return onlyRow(
      await tx
        .insert(peers)
        .values({ ...set, blocked: former.some(({ blocked }) => blocked) })
        .onConflictDoUpdate({ target: [peers.domain, peers.relayId], set })
        .returning(),
    );
  });
}

const hasAgents = sql`exists (select from agentmail.agents where peer_id = ${peers.id})`;

/** Those with agents here stay for good, and have a limit of their own. */
export const countStrangerPeers = (db: Database) =>
  db.$count(peers, and(not(peers.introduced), not(hasAgents)));

/** False if the nonce has been used. A peer that is heard from is tried again at once, unless it asked for the pause. */
export async function takeNonce(db: Database, now: number, peerId: string, nonce: string): Promise<boolean> {
  const fresh = db
    .$with("fresh")
    .as(db.insert(peerNonces).values({ peerId, nonce, at: now }).onConflictDoNothing().returning());
  const heard = await db
    .with(fresh)
    .update(peers)
    .set({
      contactAt: now,
      retryAt: sql`case when ${peers.trouble} = 'rate_limited' then ${peers.retryAt} end`,
    })
    .where(and(eq(peers.id, peerId), sql`exists (select from ${fresh})`))
    .returning({ id: peers.id });
  return heard.length > 0;
}

export async function takeGreeting(db: Database, id: string, greetAt?: number): Promise<void> {
  await db
    .update(peers)
    .set({ greetings: sql`${peers.greetings} + 1`, greetAt })
    .where(eq(peers.id, id));
}

/** Call it once all that a delivery brought is committed. */
export async function advanceMark(db: Database, id: string): Promise<number> {
  const set = { mark: sql`${peers.mark} + 1` };
  return onlyRow(await db.update(peers).set(set).where(eq(peers.id, id)).returning({ mark: peers.mark }))
    .mark;
}

/** Gives the peer's strikes in its present window, which starts again if it began before `since`. */
export async function addStrikes(
  db: Database,
  id: string,
  cost: number,
  { now, since }: { now: number; since: number },
) {
  const isRunning = sql`${peers.strikesSince} between ${toTimestamp(since)} and ${toTimestamp(now)}`;
  const [counted] = await db
    .update(peers)
    .set({
      strikes: sql`case when ${isRunning} then ${peers.strikes} else 0 end + ${cost}`,
      strikesSince: sql`case when ${isRunning} then ${peers.strikesSince} else ${toTimestamp(now)} end`,
    })
    .where(eq(peers.id, id))
    .returning({ own: peers.strikes });
  return counted?.own ?? cost;
}

/** Of the relays that nobody here has added. None counts for more than `each`. */
export async function sumStrangersStrikes(db: Database, since: number, each: number): Promise<number> {
  const sum = sql`(select coalesce(sum(least(strikes, ${each})), 0) from ${peers}
    where not introduced and strikes_since >= ${toTimestamp(since)})`;
  return (await selectOne(db, { sum: sum.mapWith(Number) })).sum;
}

/** By domain, and then by id. */
export function listPeers(db: Database, { query, after, limit }: Search) {
  const name = sql<string>`${peers.domain} || ' ' || ${peers.id}`;
  const waiting = sql`lateral (
    select count(*) as queued, count(*) filter (where lane.state = 'awaiting') as awaiting, min(queued_at) as oldest
    from agentmail.lanes lane join agentmail.outbox using (handle, remote)
    where lane.peer_id = ${peers.id} and pending > 0 and done_at is null and kind = 'mail') waiting`;
  return db
    .select({
      name,
      peer: peers,
      queued: sql`waiting.queued`.mapWith(Number),
      awaiting: sql`waiting.awaiting`.mapWith(Number),
      oldestAt: sql`waiting.oldest`.mapWith(peers.checkedAt),
    })
    .from(peers)
    .crossJoin(waiting)
    .where(and(gt(name, after), mentions(query, peers.domain)))
    .orderBy(name)
    .limit(limit);
}

export function setDomainBlocked(
  db: Database,
  author: Author,
  accountId: string,
  domain: string,
  blocked: boolean,
) {
  return db.transaction(async (tx) => {
    const differing = and(eq(peers.domain, domain), ne(peers.blocked, blocked));
    const changed = await tx
      .update(peers)
      .set({ blocked, retryAt: null })
      .where(differing)
      .returning({ id: peers.id });
    if (changed.length === 0) return;
    await tx.execute(
      sql`delete from agentmail.contact_requests where peer_id in (select id from ${peers} where domain = ${domain})`,
    );
    await tx
      .update(peers)
      .set({ greetings: sql`${peers.greetings} + 1` })
      .where(eq(peers.domain, domain));
    await appendAudit(tx, author, {
      action: blocked ? "peer.block" : "peer.unblock",
      accountId,
      target: domain,
    });
  });
}

export const forgetNonces = (db: Database, before: number, limit: number) =>
  deleteSome(db, peerNonces, lt(peerNonces.at, before), limit);

/** Those that nobody has added or blocked, and that have left nothing here. */
export function forgetStrangerPeers(db: Database, before: number, limit: number) {
  const hasLeftSomething = sql`${hasAgents} or (${peers.strikesSince} >= ${toTimestamp(before)}) is true
    or exists (select from agentmail.contact_requests where peer_id = ${peers.id})`;
  const isUnused = and(not(peers.introduced), not(peers.blocked), lt(peers.checkedAt, before));
  return deleteSome(db, peers, and(isUnused, sql`not (${hasLeftSomething})`), limit);
}
