// Agents as their account, and the relay's owner, see them.

import { and, desc, eq, gt, isNull, type SQL, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import { type Database, onlyRow } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { accounts, agents, apiKeys, copies, loopStops, mailboxes } from "../schema/index.ts";
import { isAgent } from "./agents.ts";
import { refusalColumns } from "./inbox-state.ts";
import { type Domains, mentionsAgent, type Search } from "./search.ts";

function selectOverviews(db: Database, now: number, condition: SQL | undefined) {
  const { handle, displayName, description, custody, keyId, createdAt, accepts, listed, paused } = agents;
  const { lastSeq, unread, receivedBytes, sentBytes, quotaBytes, dailyLimit, sendDay, sends } = mailboxes;
  const today = toTimestamp(now).slice(0, 10);
  return db
    .select({
      ...{ handle, displayName, description, custody, keyId, createdAt, accepts, listed, paused },
      ...{ lastSeq, unread, receivedBytes, sentBytes, quotaBytes, dailyLimit },
      ...{ strangerBytes: mailboxes.strangerBytes, keptBytes: mailboxes.keptBytes, ...refusalColumns },
      accountId: accounts.id,
      ofRelayOwner: accounts.isOwner,
      sendPolicy: agents.sendPolicy,
      acceptsRemote: agents.acceptsRemote,
      isolated: agents.isolated,
      loop: { peer: loopStops.peer, at: loopStops.at },
      sentToday: sql`case when ${sendDay} = ${today} then ${sends} else 0 end`.mapWith(Number),
      lastSeenAt:
        sql`(select max(${apiKeys.lastUsedAt}) from ${apiKeys} where ${apiKeys.handle} = ${handle} and scope <> 'read')`.mapWith(
          apiKeys.lastUsedAt,
        ) as SQL<number | null>,
    })
    .from(agents)
    .innerJoin(mailboxes, eq(mailboxes.handle, handle))
    .innerJoin(accounts, eq(accounts.id, agents.accountId))
    .leftJoin(loopStops, eq(loopStops.handle, handle))
    .where(and(isNull(agents.deletedAt), condition))
    .orderBy(handle);
}

export type AgentOverview = Awaited<ReturnType<typeof selectOverviews>>[number];

export function listAgentsOf(
  db: Database,
  domains: Domains,
  now: number,
  accountId: string,
  { query, after, limit }: Search,
) {
  return selectOverviews(
    db,
    now,
    and(eq(agents.accountId, accountId), isAgent, gt(agents.handle, after), mentionsAgent(query, domains)),
  ).limit(limit);
}

/** Those that refuse mail for lack of room, or that the loop brake stopped. */
export function listStoppedAgents(db: Database, now: number, accountId: string, limit: number) {
  const isStopped = sql`${agents.handle} = any(array(select handle from ${mailboxes} where refused_seq is not null
    union select handle from ${loopStops}))`;
  return selectOverviews(db, now, and(eq(agents.accountId, accountId), isAgent, isStopped)).limit(limit);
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
      .select({
        // Each step of a message at another relay adds one.
        read: sql`count(coalesce(${theirs.firstReadAt}, ${theirs.readAt}, ${theirs.deletedAt})) + (
          select coalesce(sum(num_nonnulls(o.done_at, o.done_at, o.read_at, nullif(o.dropped, false))
            + (o.done_at is null and lane.state = 'awaiting')::integer), 0)
          from agentmail.outbox o join agentmail.lanes lane using (handle, remote)
          where o.message_id = any(array_agg(${recent.id})) and o.kind = 'mail')`.mapWith(Number),
      })
      .from(recent)
      .innerJoin(theirs, eq(theirs.messageId, recent.id)),
  ).read;
}
