// An account's events, in an order that a reader can resume.
import { and, eq, gt, isNull, sql } from "drizzle-orm";
import { type Database, rowsOf } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { eventLogs, events } from "../schema/index.ts";

export type StoredEvent = typeof events.$inferSelect;

/** Numbers keep up with the clock, so that those given after a restore still lie beyond every reader's cursor. */
const floorAt = (now: number) => now * 1000;
const NUMBERED_AT_ONCE = 1_000;

export const findEventLog = async (db: Database, accountId: string) =>
  (await db.select().from(eventLogs).where(eq(eventLogs.accountId, accountId)))[0];

/** From now on, the account's events are kept. */
export async function startEventLog(db: Database, now: number, accountId: string): Promise<void> {
  await db
    .insert(eventLogs)
    .values({ accountId, lastSeq: floorAt(now), forgottenSeq: floorAt(now) })
    .onConflictDoNothing();
}

/** Numbers a batch of those that have committed since the last call. Returns whether more may be left. */
export async function numberEvents(db: Database, now: number, accountId: string): Promise<boolean> {
  const unnumbered = and(eq(events.accountId, accountId), isNull(events.seq));
  const batch = (on: Database, limit: number) =>
    on
      .select({ position: events.position })
      .from(events)
      .where(unnumbered)
      .orderBy(events.seq, events.position)
      .limit(limit);
  if ((await batch(db, 1)).length === 0) return false;
  return db.transaction(async (tx) => {
    const ofAccount = eq(eventLogs.accountId, accountId);
    const [log] = await tx.select().from(eventLogs).where(ofAccount).for("no key update");
    const base = Math.max(log?.lastSeq ?? 0, floorAt(now));
    const { length } = await rowsOf(
      tx,
      sql`update ${events} set seq = ${base}::bigint + n
        from (select position, row_number() over (order by position) as n from ${batch(tx, NUMBERED_AT_ONCE)} batch) fresh
        where fresh.position = ${events.position} returning 1`,
    );
    await tx
      .update(eventLogs)
      .set({ lastSeq: base + length })
      .where(ofAccount);
    return length === NUMBERED_AT_ONCE;
  });
}

export const listEvents = (db: Database, accountId: string, after: number, limit: number) =>
  db
    .select()
    .from(events)
    .where(and(eq(events.accountId, accountId), gt(events.seq, after)))
    .orderBy(events.seq)
    .limit(limit);

/** One batch of the purge. An event that nobody has numbered takes a number as it goes, so that every earlier cursor sees the gap. */
export async function forgetEvents(db: Database, before: number, limit: number): Promise<number> {
  const [{ count = 0 } = {}] = await rowsOf<{ count: number }>(
    db,
    sql`with gone as (
        delete from ${events} where position = any(array(
          select position from ${events} where created_at < ${toTimestamp(before)} order by created_at limit ${limit}))
        returning account_id, seq
      ), noted as (
        update ${eventLogs} log set last_seq = last_seq + unseen::integer,
            forgotten_seq = greatest(forgotten_seq, newest, case when unseen then last_seq + 1 end)
          from (select account_id, max(seq) as newest, bool_or(seq is null) as unseen from gone group by account_id) lost
          where lost.account_id = log.account_id)
      select count(*)::integer from gone`,
  );
  return count;
}
