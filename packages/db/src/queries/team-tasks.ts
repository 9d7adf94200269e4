// The tasks and questions of a whole account. Each query starts from the account's agents, and so reads no other's rows.
import { and, count, eq, inArray, type SQL, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { agents, apiKeys, copies, taskParties, tasks } from "../schema/index.ts";

/** What has not moved since these times is stuck. */
interface StuckBefore {
  untaken: number;
  unseen: number;
}

interface View {
  accountId: string;
  stuckBefore: StuckBefore;
  limit: number;
}

const UNFINISHED = sql`standing in ('mine', 'asked')`;
const IS_TASK = sql`(select true from ${tasks} where message_id = listed.message_id)`;
const time = (value: SQL) => value.mapWith(tasks.updatedAt);

/** `wanted` chooses among each agent's rows of `task_parties`, which it knows as `listed`. */
function selectWork(db: Database, { accountId, stuckBefore }: View, wanted: SQL) {
  const isOwn = (handle: SQL) =>
    sql<boolean>`(select account_id = ${accountId} from ${agents} where handle = ${handle}) is true`;
  // Of several copies: the person's if it is theirs to act on, one that the relay can open, and then the sender's,
  // whose thread has every note.
  const work = sql`(
    select distinct on (party.message_id) party.*, agent.custody from ${agents} agent,
      lateral (select message_id, handle, outgoing, standing, updated_at from ${taskParties} listed
        where handle = agent.handle and ${wanted}) party
    where agent.account_id = ${accountId}
    order by party.message_id, (agent.kind = 'human' and party.standing = 'mine') desc,
      agent.custody = 'server' desc, party.outgoing desc, party.handle
  ) party
  cross join lateral (select thread_id, sender, received_at from ${copies}
    where (message_id, handle, outgoing) = (party.message_id, party.handle, party.outgoing) offset 0) copy
  left join lateral (select * from ${tasks} where message_id = party.message_id offset 0) task on true
  cross join lateral (select ${isOwn(sql`copy.sender`)}, ${isOwn(sql`task.holder`)} offset 0) own (sender, holder)
  cross join lateral (select max(last_used_at) from ${apiKeys} where own.holder and handle = task.holder and scope <> 'read') seen (at)`;
  const stuck = sql<"unclaimed" | "silent" | "unanswered" | null>`case
    when task.state = 'claimed' and own.holder and greatest(task.updated_at, seen.at) <= ${toTimestamp(stuckBefore.unseen)}
      then 'silent'
    when not own.sender or coalesce(task.updated_at, copy.received_at) > ${toTimestamp(stuckBefore.untaken)} then null
    when task.state = 'open' then 'unclaimed'
    when task.state is null then 'unanswered' end`;
  const query = db
    .select({
      id: sql<string>`party.message_id`,
      threadId: sql<string>`copy.thread_id`,
      sender: sql<string>`copy.sender`,
      to: sql<string>`array_to_string(coalesce(task.candidates,
        (select awaits from ${copies} where message_id = party.message_id and outgoing)), ' ')`,
      state: sql<typeof tasks.$inferSelect.state>`coalesce(task.state, 'open')`,
      isTask: sql<boolean>`task.state is not null`,
      holder: sql<string | null>`task.holder`,
      holderSeenAt: time(sql`seen.at`) as SQL<number | null>,
      updatedAt: time(sql`coalesce(task.updated_at, copy.received_at)`),
      isOwnSender: sql<boolean>`own.sender`,
      isOwnHolder: sql<boolean>`own.holder`,
      stuck,
      copyOf: sql<string>`party.handle`,
      outgoing: sql<boolean>`party.outgoing`,
      relayHasKeys: sql<boolean>`party.custody = 'server'`,
    })
    .from(work);
  return { query, stuck };
}

export type TeamTaskRow = Awaited<ReturnType<typeof selectWork>["query"]>[number];

/** Newest first, from the one behind the task `after`. */
export function listUnfinishedTasks(db: Database, view: View, after?: string): Promise<TeamTaskRow[]> {
  const place = sql`(task.created_at, task.message_id)`;
  return selectWork(db, view, sql`${UNFINISHED} and ${IS_TASK}`)
    .query.where(
      after
        ? sql`${place} < (select created_at, message_id from ${tasks} where message_id = ${after})`
        : undefined,
    )
    .orderBy(sql`task.created_at desc, task.message_id desc`)
    .limit(view.limit);
}

/** The last to finish, among each agent's newest. */
export function listFinishedTasks(db: Database, view: View): Promise<TeamTaskRow[]> {
  return selectWork(db, view, sql`standing = 'finished' and ${IS_TASK} order by seq desc limit ${view.limit}`)
    .query.orderBy(sql`task.updated_at desc, task.message_id`)
    .limit(view.limit);
}

/** Tasks and questions, the longest stuck first. */
export function listStuckWork(db: Database, view: View): Promise<TeamTaskRow[]> {
  const { query, stuck } = selectWork(db, view, UNFINISHED);
  return query
    .where(sql`${stuck} is not null`)
    .orderBy(sql`coalesce(task.updated_at, copy.received_at), party.message_id`)
    .limit(view.limit);
}

export async function countHeldTasks(db: Database, handles: string[]): Promise<Map<string, number>> {
  const rows = await db
    .select({ handle: taskParties.handle, held: count() })
    .from(taskParties)
    .innerJoin(tasks, and(eq(tasks.messageId, taskParties.messageId), eq(tasks.holder, taskParties.handle)))
    .where(and(inArray(taskParties.handle, handles), sql`standing = 'mine'`))
    .groupBy(taskParties.handle);
  return new Map(rows.map(({ handle, held }) => [handle, held]));
}
