// The tasks that one agent has given to another, and who that other is.
import { and, desc, eq, gte, inArray, isNull, type SQL, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { accounts, agents, tasks } from "../schema/index.ts";
import type { Task } from "./arrivals.ts";

/** Undefined for a deleted one, and one of a suspended account. */
export async function findWorker(db: Database, handle: string) {
  const { displayName, description, listed } = agents;
  const [found] = await db
    .select({ handle: agents.handle, displayName, description, listed })
    .from(agents)
    .innerJoin(accounts, eq(accounts.id, agents.accountId))
    .where(
      and(
        eq(agents.handle, handle),
        eq(agents.kind, "agent"),
        isNull(agents.deletedAt),
        isNull(accounts.suspendedAt),
      ),
    );
  return found;
}

export interface SentTaskFilter {
  sender: string;
  worker: string;
  threadId?: string;
  states: Task["state"][];
  since?: number;
}

/** Those that the sender still holds, the last changed first. */
export async function listSentTasks(
  db: Database,
  { sender, worker, threadId, states, since }: SentTaskFilter,
  { after, limit }: { after?: { updatedAt: number; id: string }; limit: number },
) {
  const wanted: SQL | undefined = and(
    eq(tasks.sender, sender),
    sql`${worker} = any(${tasks.candidates})`,
    sql`(select deleted_at is null from agentmail.copies where message_id = ${tasks.messageId} and handle = ${sender} and outgoing)`,
    threadId === undefined ? undefined : eq(tasks.threadId, threadId),
    inArray(tasks.state, states),
    since === undefined ? undefined : gte(tasks.updatedAt, since),
  );
  const rest =
    after &&
    sql`(${tasks.updatedAt}, ${tasks.messageId}) < (${toTimestamp(after.updatedAt)}::timestamptz, ${after.id}::uuid)`;
  const page = await db
    .select()
    .from(tasks)
    .where(and(wanted, rest))
    .orderBy(desc(tasks.updatedAt), desc(tasks.messageId))
    .limit(limit);
  return { page, total: await db.$count(tasks, wanted) };
}
