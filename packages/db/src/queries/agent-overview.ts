// Agents as their account, and the relay's owner, see them.
import { and, desc, eq, gt, isNull, type SQL, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import { type Database, onlyRow } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { agents, apiKeys, copies, loopStops, mailboxes } from "../schema/index.ts";
import { refusalColumns } from "./inbox-state.ts";
import { mentions, type Search } from "./search.ts";

function selectOverviews(db: Database, now: number, condition: SQL | undefined) {
  const { handle, displayName, description, custody, keyId, createdAt, accepts, listed, paused } = agents;
  const { lastSeq, unread, receivedBytes, sentBytes, quotaBytes, dailyLimit, sendDay, sends } = mailboxes;
  const today = toTimestamp(now).slice(0, 10);
  return db
    .select({
      ...{ handle, displayName, description, custody, keyId, createdAt, accepts, listed, paused },
      ...{ lastSeq, unread, receivedBytes, sentBytes, quotaBytes, dailyLimit },
      ...{ strangerBytes: mailboxes.strangerBytes, keptBytes: mailboxes.keptBytes, ...refusalColumns },
      sendPolicy: agents.sendPolicy,
      loop: { peer: loopStops.peer, at: loopStops.at },
      sentToday: sql`case when ${sendDay} = ${today} then ${sends} else 0 end`.mapWith(Number),
      lastSeenAt:
        sql`(select max(${apiKeys.lastUsedAt}) from ${apiKeys} where ${apiKeys.handle} = ${handle})`.mapWith(
          apiKeys.lastUsedAt,
        ) as SQL<number | null>,
    })
    .from(agents)
    .innerJoin(mailboxes, eq(mailboxes.handle, handle))
    .leftJoin(loopStops, eq(loopStops.handle, handle))
    .where(and(isNull(agents.deletedAt), condition))
    .orderBy(handle);
}

export type AgentOverview = Awaited<ReturnType<typeof selectOverviews>>[number];

export function listAgentsOf(db: Database, now: number, accountId: string, { query, after, limit }: Search) {
  const { handle, displayName, description } = agents;
  return selectOverviews(
    db,
    now,
    and(
      eq(agents.accountId, accountId),
      gt(handle, after),
      mentions(query, handle, displayName, description),
    ),
  ).limit(limit);
}

export async function findAgentOverview(db: Database, now: number, handle: string) {
  return (await selectOverviews(db, now, eq(agents.handle, handle)))[0];
}

const theirs = alias(copies, "theirs");

/** How many recipients have read or dropped the agent's latest sent messages. A receipt changes no counter of its own. */
export async function countRecentReceipts(db: Database, handle: string, messages: number): Promise<number> {
  const recent = db
    .select({ id: copies.messageId })
    .from(copies)
    .where(and(eq(copies.handle, handle), sql`${copies.outgoing}`, isNull(copies.deletedAt)))
    .orderBy(desc(copies.seq))
    .limit(messages)
    .as("recent");
  return onlyRow(
    await db
      .select({ read: sql`count(coalesce(${theirs.readAt}, ${theirs.deletedAt}))`.mapWith(Number) })
      .from(recent)
      .innerJoin(theirs, eq(theirs.messageId, recent.id)),
  ).read;
}
