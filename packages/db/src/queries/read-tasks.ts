import { and, desc, eq, gt, lt, lte, type SQL, sql } from "drizzle-orm";
import { type Database, perDatabase } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { agents, apiKeys, copies, taskParties as parties, tasks } from "../schema/index.ts";
import { selectCopies } from "./read-copies.ts";

const { placeholder } = sql;
const ofCaller = eq(parties.handle, placeholder("handle"));

const accountOf = (handle: SQL) =>
  sql`(select its.account_id from ${agents} its where its.handle = ${handle})`;

const listing = {
  // A question is cancelled if its asker deleted it before this agent answered.
  state: sql<typeof tasks.$inferSelect.state>`coalesce(${tasks.state}, case
    when ${parties.standing} <> 'finished' then 'open'
    when ${parties.change} = 'cancelled' then 'cancelled'
    when not ${parties.outgoing} and (select ${parties.handle} = any(sent.awaits) from ${copies} sent
      where sent.message_id = ${parties.messageId} and sent.outgoing) then 'cancelled'
    else 'done' end)`,
  holder: sql<string | null>`${tasks.holder}`,
  holderLastSeenAt: sql`case when ${accountOf(sql`${tasks.holder}`)} = ${accountOf(sql`${parties.handle}`)}
    then (select max(${apiKeys.lastUsedAt}) from ${apiKeys} where ${apiKeys.handle} = ${tasks.holder} and scope <> 'read') end`.mapWith(
    apiKeys.lastUsedAt,
  ) as SQL<number | null>,
  updatedAt: sql`coalesce(${tasks.updatedAt}, ${parties.updatedAt})`.mapWith(parties.updatedAt),
  unheardSeq: sql`case when ${parties.unheard} then ${parties.changeSeq} end`.mapWith(Number) as SQL<
    number | null
  >,
};

const pageOf = (name: string, standing: SQL) =>
  perDatabase((db) =>
    selectCopies(
      db,
      and(
        ofCaller,
        standing,
        lt(parties.seq, placeholder("seq")),
        sql`${copies.receivedAt} < ${placeholder("time")}`,
      ),
      { listing },
    )
      .innerJoin(parties, and(eq(parties.messageId, copies.messageId), eq(parties.outgoing, copies.outgoing)))
      .orderBy(desc(parties.seq))
      .limit(placeholder("limit"))
      .prepare(name),
  );

const unfinishedPage = pageOf("unfinished_tasks", sql`${parties.standing} in ('mine', 'asked')`);
const finishedPage = pageOf("finished_tasks", sql`${parties.standing} = 'finished'`);

type Listing = { [Name in keyof typeof listing]: (typeof listing)[Name]["_"]["type"] };

/** The copies that are tasks or questions to this agent, newest first. */
export async function listTasks(
  db: Database,
  handle: string,
  page: { finished: boolean; limit: number; before?: { seq?: number; time?: number } },
) {
  const { seq = Number.MAX_SAFE_INTEGER, time } = page.before ?? {};
  const rows = await (page.finished ? finishedPage : unfinishedPage)(db).execute({
    handle,
    limit: page.limit,
    seq,
    time: time === undefined ? "infinity" : toTimestamp(time),
  });
  return rows as ((typeof rows)[number] & { listing: Listing })[];
}

const changesBetween = perDatabase((db) => {
  const [from, threadId] = [placeholder("from"), placeholder("threadId")];
  return db
    .select({
      id: tasks.messageId,
      threadId: tasks.threadId,
      state: tasks.state,
      holder: tasks.holder,
      seq: sql`${parties.changeSeq}`.mapWith(Number),
      change: sql<
        "done" | "failed" | "cancelled" | "released" | "claimed"
      >`replace(${parties.change}, 'offered', 'released')`,
      by: parties.changeBy,
      role: sql<"sender" | "candidate">`case when ${parties.outgoing} then 'sender' else 'candidate' end`,
    })
    .from(parties)
    .innerJoin(tasks, eq(tasks.messageId, parties.messageId))
    .where(
      and(
        ofCaller,
        gt(parties.changeSeq, placeholder("after")),
        lte(parties.changeSeq, placeholder("upTo")),
        sql`(${parties.unheard} or not ${placeholder("unheardOnly")})`,
        sql`(${threadId}::uuid is null or ${tasks.threadId} = ${threadId})`,
        // Whoever waits for an agent's word must also learn that none will come.
        sql`(${from}::text is null or ${from} in (${parties.changeBy}, ${parties.changeHolder}, ${tasks.sender})
          or (${parties.changeBy} is null and ${parties.changeHolder} is null and ${from} = any(${tasks.candidates})))`,
      ),
    )
    .orderBy(parties.changeSeq)
    .limit(placeholder("limit"))
    .prepare("task_changes");
});

interface ChangeFilter {
  unheardOnly: boolean;
  after: number;
  upTo: number;
  from?: string;
  threadId?: string;
  limit: number;
}

/** The changes that concerned this agent between two delivery numbers, oldest first. */
export function listTaskChanges(db: Database, handle: string, { from, threadId, ...range }: ChangeFilter) {
  return changesBetween(db).execute({ handle, from: from ?? null, threadId: threadId ?? null, ...range });
}
