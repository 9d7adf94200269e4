// Working through what waits for other relays.
import { and, eq, inArray, isNotNull, isNull, lt, ne, notInArray, type SQL, sql } from "drizzle-orm";
import { type Database, onlyRow, selectOne } from "../database.ts";
import { evenWhenFull } from "../reserve.ts";
import { toTimestamp } from "../schema/columns.ts";
import { attachments, lanes, messages, outbox, peers } from "../schema/index.ts";
import { callFunction } from "./call-function.ts";
import { deleteSome } from "./delete-some.ts";
import { isOver, type Peer } from "./peers.ts";

export type OutboxRow = typeof outbox.$inferSelect;
export type Lane = Pick<OutboxRow, "handle" | "remote">;

const hasPending = sql`${lanes.pending} > 0`;
const isDue = (now: number, greetings: SQL | number) =>
  sql`${hasPending} and (${isOver(lanes.dueAt, now)} or ${lanes.greeting} <> ${greetings})`;
const hasWork = sql`${peers.id} in (select peer_id from ${lanes} where ${hasPending}
  union select id from ${peers} where greet_at is not null)`;
const ofLane = ({ handle, remote }: Lane) => and(eq(lanes.handle, handle), eq(lanes.remote, remote));

export interface PeerFilter {
  busy: string[];
  /** Leaves out those whose last request failed. */
  onlySound: boolean;
  /** Where no other relay can hold one. */
  ignoresLeases: boolean;
}

const isFree = ({ busy, onlySound }: PeerFilter) =>
  and(hasWork, notInArray(peers.id, busy), onlySound ? eq(peers.failures, 0) : undefined);

/** Takes a peer that has something due. Should its taker die, it is free again at `until`. */
export async function claimPeer(
  db: Database,
  now: number,
  until: number,
  filter: PeerFilter,
): Promise<Peer | undefined> {
  const hasDue = sql`(${peers.greetAt} is not null or exists (select from ${lanes}
    where ${lanes.peerId} = ${peers.id} and ${isDue(now, sql`${peers.greetings}`)}))`;
  const next = db
    .select({ id: peers.id })
    .from(peers)
    .where(
      and(
        isFree(filter),
        isOver(peers.retryAt, now),
        filter.ignoresLeases ? undefined : isOver(peers.leasedUntil, now),
        hasDue,
      ),
    )
    .orderBy(peers.failures, sql`${peers.contactAt} nulls first`)
    .limit(1)
    .for("no key update");
  const [claimed] = await db
    .update(peers)
    .set({ leasedUntil: until })
    .where(sql`${peers.id} = ${next}`)
    .returning();
  return claimed;
}

export async function nextPeerTime(db: Database, now: number, filter: PeerFilter): Promise<number | null> {
  const present = sql`${toTimestamp(now)}::timestamptz`;
  const laneTime = sql`case when ${peers.greetAt} is null then (
    select min(case when ${isDue(now, sql`${peers.greetings}`)} then ${present} else ${lanes.dueAt} end)
    from ${lanes} where ${lanes.peerId} = ${peers.id} and ${hasPending}) end`;
  const lease = filter.ignoresLeases ? present : peers.leasedUntil;
  const at = sql`(select min(greatest(${present}, ${peers.retryAt}, ${lease}, ${laneTime})) from ${peers} where ${isFree(filter)})`;
  return (await selectOne(db, { at: sql`${at}`.mapWith(peers.retryAt) })).at;
}

/** After a request that went through. A greeting that was asked for since `greeted` is still owed. */
export async function recordContact(
  db: Database,
  { id, greetAt: greeted }: Peer,
  change: Partial<Pick<Peer, "contactAt" | "leasedUntil" | "theirMark">>,
): Promise<Peer> {
  const greetAt = greeted === null ? undefined : sql`nullif(${peers.greetAt}, ${toTimestamp(greeted)})`;
  return onlyRow(
    await db
      .update(peers)
      .set({ ...change, failures: 0, retryAt: null, greetAt })
      .where(eq(peers.id, id))
      .returning(),
  );
}

/** The first rows of the lanes that have waited longest, in order within each lane. */
export function listDueItems(db: Database, now: number, peer: Peer, limit: number) {
  const due = sql`(select handle, remote, state, served_at, count(*) over () as lanes,
      agentmail.remote_standing(handle, remote) in ('added', 'domain', 'known')
        or (select deleted_at is not null from agentmail.agents where agents.handle = chosen.handle) as crosses
    from (select * from ${lanes} where ${lanes.peerId} = ${peer.id} and ${isDue(now, peer.greetings)}
      order by served_at nulls first limit ${limit}) chosen) lane
    cross join lateral (select * from ${outbox} where handle = lane.handle and remote = lane.remote and done_at is null
      order by position limit ${limit}::integer / lane.lanes) item`;
  const column = <Name extends keyof OutboxRow>(name: Name) =>
    sql`item.${sql.identifier(outbox[name].name)}`.mapWith(outbox[name]) as SQL<OutboxRow[Name]>;
  return db
    .select({
      position: column("position"),
      handle: column("handle"),
      remote: column("remote"),
      kind: column("kind"),
      messageId: column("messageId"),
      sealedKey: column("sealedKey"),
      expectsReply: column("expectsReply"),
      action: column("action"),
      taskId: column("taskId"),
      size: column("size"),
      queuedAt: column("queuedAt"),
      laneState: sql<typeof lanes.$inferSelect.state>`lane.state`,
      /** Whether this side still lets mail pass. A deleted agent's last mail does. */
      crosses: sql<boolean>`lane.crosses`,
    })
    .from(due)
    .orderBy(sql`lane.served_at nulls first, item.position`);
}

export type DueItem = Awaited<ReturnType<typeof listDueItems>>[number];

/** By id, those that are still whole. */
export async function fetchWholeMessages(db: Database, ids: string[]) {
  const found =
    ids.length > 0
      ? await db
          .select()
          .from(messages)
          .where(and(inArray(messages.id, ids), isNull(messages.trimmed)))
      : [];
  // A hash of 32 bytes each for the summary and the body.
  const withFiles = found.flatMap(({ id, partHashes }) => (partHashes.length > 64 ? id : []));
  const files =
    withFiles.length > 0
      ? await db
          .select()
          .from(attachments)
          .where(inArray(attachments.messageId, withFiles))
          .orderBy(attachments.position)
      : [];
  return new Map(
    found.map(({ id, header, commitment, partHashes, signature, summary, body }) => {
      const own = files.flatMap(({ messageId, content }) => (messageId === id ? [content] : []));
      return [id, { header, commitment, partHashes, signature, parts: [summary, body, ...own] }];
    }),
  );
}

/** Returns the agents that are to hear of a failure. */
export function settleItems(
  db: Database,
  now: number,
  items: readonly { position: number; failure: string | null }[],
  { mark = null, trouble = null }: { mark?: number | null; trouble?: string | null },
) {
  const [positions, failures] = [items.map(({ position }) => position), items.map(({ failure }) => failure)];
  return evenWhenFull(db, (on) =>
    callFunction<string[]>(on, "settle_outbox", {
      now: toTimestamp(now),
      positions,
      failures,
      mark,
      trouble,
    }),
  );
}

export async function updateLane(
  db: Database,
  lane: Lane,
  change: Partial<typeof lanes.$inferSelect>,
): Promise<void> {
  await db.update(lanes).set(change).where(ofLane(lane));
}

/** Unfinished rows of a peer, or of one of its lanes. */
export function listPending(
  db: Database,
  peerId: string,
  { lane, before }: { lane?: Lane; before?: number },
  limit: number,
) {
  return db
    .select({ position: outbox.position })
    .from(lanes)
    .innerJoin(
      outbox,
      and(eq(outbox.handle, lanes.handle), eq(outbox.remote, lanes.remote), isNull(outbox.doneAt)),
    )
    .where(
      and(
        eq(lanes.peerId, peerId),
        hasPending,
        lane && ofLane(lane),
        before === undefined ? undefined : lt(outbox.queuedAt, before),
      ),
    )
    .orderBy(outbox.position)
    .limit(limit);
}

export function listStopped(db: Database, handle: string, limit: number) {
  const isStopped = sql`${outbox.remote} in (select remote from ${lanes} where handle = ${handle} and ${hasPending}
    and agentmail.remote_standing(handle, remote) not in ('added', 'domain', 'known'))`;
  return db
    .select({ position: outbox.position })
    .from(outbox)
    .where(
      and(eq(outbox.handle, handle), isNull(outbox.doneAt), inArray(outbox.kind, ["mail", "ask"]), isStopped),
    )
    .limit(limit);
}

/** Returns how many rows it looked at. Call it until that is 0. */
export const requeueAfter = (db: Database, now: number, peerId: string, mark: number) =>
  callFunction<number>(db, "requeue_outbox", { now: toTimestamp(now), peerId, mark });

export async function measureOutbox(db: Database) {
  const [row] = await db
    .select({
      queued: sql`count(*) filter (where ${lanes.state} <> 'awaiting')`.mapWith(Number),
      awaiting: sql`count(*) filter (where ${lanes.state} = 'awaiting')`.mapWith(Number),
      oldestAt: sql`min(${outbox.queuedAt}) filter (where ${lanes.state} <> 'awaiting')`.mapWith(
        outbox.queuedAt,
      ) as SQL<number | null>,
    })
    .from(lanes)
    .innerJoin(
      outbox,
      and(eq(outbox.handle, lanes.handle), eq(outbox.remote, lanes.remote), isNull(outbox.doneAt)),
    )
    .where(and(hasPending, eq(outbox.kind, "mail")));
  const failing = await db.$count(peers, and(hasWork, ne(peers.failures, 0)));
  return { queued: 0, awaiting: 0, oldestAt: null, ...row, peers: await db.$count(peers), failing };
}

export const forgetItems = (db: Database, before: number, limit: number) =>
  deleteSome(
    db,
    outbox,
    and(sql`${outbox.kind} <> 'mail'`, isNotNull(outbox.doneAt), lt(outbox.doneAt, before)),
    limit,
  );
