import { sql } from "drizzle-orm";
import { type Database, rowsOf } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { AUDIT_BLOCK_IDS, agents, auditBlockOf } from "../schema/index.ts";

/** Who is writing, and when. Every write takes one, for the audit log. */
export interface Author {
  actor: string;
  now: number;
}

/** The one time that a batch of writes is recorded at. */
export function latestTime(writes: readonly { author: Author }[]): string {
  return toTimestamp(Math.max(...writes.map(({ author }) => author.now)));
}

/** `name` is for a target whose row does not last. It is stored behind the target and a space. */
export type AuditEvent = { action: string; target?: string; name?: string | null; peers?: string[] } & (
  | { handle: string }
  | { accountId: string | null }
);

/** Call it in the transaction of the write that it records. */
export async function appendAudit(db: Database, { actor, now }: Author, event: AuditEvent): Promise<void> {
  const accountId =
    "handle" in event
      ? sql`(select ${agents.accountId} from ${agents} where ${agents.handle} = ${event.handle})`
      : event.accountId;
  const { action, name, peers = null } = event;
  const target = name ? `${event.target} ${name}` : (event.target ?? null);
  await db.execute(sql`insert into agentmail.audit_log (at, account_id, handle, actor, action, target, peers)
    values (${toTimestamp(now)}, ${accountId}, ${"handle" in event ? event.handle : null}, ${actor}, ${action},
      ${target}, ${sql.param(peers)})`);
}

/** Makes a change, and records it if it returns a row. Gives whether it did. */
export function auditIfChanged(
  db: Database,
  author: Author,
  event: AuditEvent,
  change: (tx: Database) => Promise<unknown[]>,
) {
  return db.transaction(async (tx) => {
    const isChanged = (await change(tx)).length > 0;
    if (isChanged) await appendAudit(tx, author, event);
    return isChanged;
  });
}

/** A place in the index of events. */
export interface AuditPosition {
  tag: number;
  block: number;
}

/**
 * Looks at the events from one place on, and removes those about single messages from before a time. Returns where
 * to go on, or nothing at the end. A step is longer than a block, so it always gets ahead.
 */
export async function forgetMessageEvents(
  db: Database,
  before: number,
  { tag, block }: AuditPosition = { tag: -(2 ** 31), block: 0 },
): Promise<AuditPosition | undefined> {
  const step = AUDIT_BLOCK_IDS + 1;
  const eventBlock = auditBlockOf(sql`id`);
  const [next] = await rowsOf<AuditPosition>(
    db,
    sql`with seen as (
        select ctid, account_tag as tag, ${eventBlock} as block,
          message_id is not null and at < ${toTimestamp(before)} as expired
        from agentmail.audit_events where (account_tag, ${eventBlock}) >= (${tag}, ${block})
        order by tag, block limit ${step}
      ), removed as (
        delete from agentmail.audit_events where ctid = any(array(select ctid from seen where expired))
      )
      select tag, block from seen order by tag, block offset ${step - 1}`,
  );
  return next;
}
