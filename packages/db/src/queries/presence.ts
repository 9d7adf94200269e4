// A wait's times are the database's, so that relays whose clocks differ still agree on who waits.
import { and, eq, isNull, not, type SQL, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { agents, apiKeys, waits } from "../schema/index.ts";

/** A row that lasts longer was stamped by a wrong clock. */
const isCurrent = sql`(${waits.expiresAt} > now() and ${waits.expiresAt} < now() + interval '1 minute')`;

interface WaitChanges {
  waiting: readonly string[];
  ended: readonly string[];
  lifeMs: number;
}

export async function recordWaits(db: Database, holder: string, { waiting, ended, lifeMs }: WaitChanges) {
  await db.execute(sql`with ended as (
      delete from ${waits} where holder = ${holder} and handle = any(${sql.param(ended)}::text[])
    ) insert into ${waits} (handle, holder, expires_at)
    select unnest(${sql.param(waiting)}::text[]), ${holder}::uuid, now() + ${lifeMs} * interval '1 millisecond'
    on conflict (handle, holder) do update set expires_at = excluded.expires_at`);
}

/** Those that a killed relay left behind. */
export async function forgetLapsedWaits(db: Database): Promise<void> {
  await db.delete(waits).where(not(isCurrent));
}

/** Of those among `handles` that are live agents of the account. It leaves out the waits of the holder `self`. */
export function listPresence(db: Database, accountId: string, handles: readonly string[], self: string) {
  const agent = sql`${agents}.handle`;
  return db
    .select({
      handle: agents.handle,
      lastSeenAt:
        sql`(select max(last_used_at) from ${apiKeys} where handle = ${agent} and scope <> 'read')`.mapWith(
          apiKeys.lastUsedAt,
        ) as SQL<number | null>,
      waiting: sql<boolean>`(select true from ${waits}
        where handle = ${agent} and holder <> ${self} and ${isCurrent} limit 1) is not null`,
    })
    .from(agents)
    .where(
      and(
        sql`${agents.handle} = any(${sql.param(handles)}::text[])`,
        eq(agents.accountId, accountId),
        eq(agents.kind, "agent"),
        isNull(agents.deletedAt),
      ),
    );
}
