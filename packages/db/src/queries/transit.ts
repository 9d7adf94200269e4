// What an agent is shown of its mail to other relays.
import { and, eq, gt, inArray, lte, type SQL, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { lanes, outbox, peers } from "../schema/index.ts";

/** Of those messages that this agent sent, one for each recipient on another relay. */
export function fetchTransit(db: Database, handle: string, ids: readonly string[]) {
  const isWaiting = sql`${outbox.doneAt} is null`;
  return db
    .select({
      id: sql<string>`${outbox.messageId}`,
      recipient: outbox.remote,
      readAt: outbox.readAt,
      dropped: outbox.dropped,
      status: sql<
        "queued" | "awaiting_acceptance" | "failed" | null
      >`case when ${outbox.failure} is not null then 'failed'
        when ${isWaiting} then case ${lanes.state} when 'awaiting' then 'awaiting_acceptance' else 'queued' end end`,
      failure: outbox.failure,
      trouble: sql<
        string | null
      >`case when not ${isWaiting} then ${outbox.trouble} when ${peers.failures} > 0 then ${peers.trouble} end`,
      unheardSeq: sql`case when ${outbox.unheard} then ${outbox.seq} end`.mapWith(Number) as SQL<
        number | null
      >,
    })
    .from(outbox)
    .innerJoin(lanes, and(eq(lanes.handle, outbox.handle), eq(lanes.remote, outbox.remote)))
    .innerJoin(peers, eq(peers.id, outbox.peerId))
    .where(
      and(inArray(outbox.messageId, ids), sql`${outbox.handle} || '' = ${handle}`, eq(outbox.kind, "mail")),
    );
}

/** An action on a task of another relay's: by its position, or by the id of its note. */
export async function findAction(db: Database, wanted: { position: number } | { noteId: string }) {
  const [found] = await db
    .select({
      position: outbox.position,
      doneAt: outbox.doneAt,
      failure: outbox.failure,
      trouble: outbox.trouble,
      seq: outbox.seq,
      taskId: outbox.taskId,
      remote: outbox.remote,
      retryAt: peers.retryAt,
    })
    .from(outbox)
    .innerJoin(peers, eq(peers.id, outbox.peerId))
    .where(
      "position" in wanted
        ? eq(outbox.position, wanted.position)
        : and(eq(outbox.messageId, wanted.noteId), sql`${outbox.action} is not null`),
    );
  return found;
}

/** False if the action has ended meanwhile. */
export async function leaveAction(db: Database, position: number): Promise<boolean> {
  const pending = and(eq(outbox.position, position), sql`${outbox.doneAt} is null`);
  return (
    (
      await db
        .update(outbox)
        .set({ unattended: true })
        .where(pending)
        .returning({ position: outbox.position })
    ).length > 0
  );
}

interface FailureFilter {
  unheardOnly: boolean;
  after: number;
  upTo: number;
  from?: string;
  threadId?: string;
  limit: number;
}

/** Between two delivery numbers, oldest first. Whoever waits for an agent's word must learn that none will come. */
export function listFailures(
  db: Database,
  handle: string,
  { unheardOnly, after, upTo, from, threadId, limit }: FailureFilter,
) {
  return db
    .select({
      id: sql<string>`case ${outbox.kind} when 'action' then ${outbox.taskId} else ${outbox.messageId} end`,
      threadId: sql<string>`${outbox.threadId}`,
      to: outbox.remote,
      action: outbox.action,
      failure: outbox.failure,
      trouble: outbox.trouble,
      seq: sql`${outbox.seq}`.mapWith(Number),
    })
    .from(outbox)
    .where(
      and(
        eq(outbox.handle, handle),
        gt(outbox.seq, after),
        lte(outbox.seq, upTo),
        unheardOnly ? sql`${outbox.unheard}` : undefined,
        from === undefined ? undefined : eq(outbox.remote, from),
        threadId === undefined ? undefined : eq(outbox.threadId, threadId),
      ),
    )
    .orderBy(outbox.seq)
    .limit(limit);
}

const unheardOf = (handle: string) => and(eq(outbox.handle, handle), sql`${outbox.unheard}`);

export const countUnheardFailures = (db: Database, handle: string) => db.$count(outbox, unheardOf(handle));

export async function hearFailures(db: Database, handle: string, seqs: readonly number[]): Promise<void> {
  await db
    .update(outbox)
    .set({ unheard: false })
    .where(and(unheardOf(handle), inArray(outbox.seq, seqs)));
}
