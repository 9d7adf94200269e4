import { sql } from "drizzle-orm";

const COUNTED = sql`select count(*) filter (where standing = 'mine'), count(*) filter (where unheard)
  from agentmail.task_parties where handle = m.handle`;

/** A party on another relay has its copy there. */
const LIVE_COPY = sql`select where strpos(p.handle, '@') > 0 union all select from agentmail.copies c
  where (c.message_id, c.handle, c.outgoing) = (p.message_id, p.handle, p.outgoing) and c.deleted_at is null`;

/** The standing that follows from the task `t`, or without one from the question, for the party `p`. */
const DUE_STANDING = sql`case
  when t.state in ('open', 'claimed') then case when p.outgoing then 'asked' when p.handle <> t.holder then 'standby' else 'mine' end
  when t.state is not null then case when not p.outgoing and p.handle <> t.holder then 'passed' else 'finished' end
  when exists (select from agentmail.copies where message_id = p.message_id and strpos(sender, '@') > 0) then p.standing
  when exists (select from agentmail.copies where message_id = p.message_id and deleted_at is null
    and awaits <> '{}' and (p.outgoing or p.handle = any (awaits))) then case when p.outgoing then 'asked' else 'mine' end
  else 'finished' end`;

/** The task `t` is unfinished, and lacks its sender, its holder or any candidate. */
const IS_STUCK = sql`t.state in ('open', 'claimed') and strpos(t.sender, '@') = 0 and (
  select count(distinct outgoing) from agentmail.task_parties p
  where p.message_id = t.message_id and (p.outgoing or p.handle = coalesce(t.holder, p.handle))) < 2`;

export const TASK_PROBLEMS = sql`
  select 'the task counters of ' || handle || ' differ from its tasks'
  from agentmail.mailboxes m
  where (tasks, unheard_tasks) <> (${COUNTED}) or task_seq > last_seq
    or task_seq < (select max(change_seq) from agentmail.task_parties where handle = m.handle)
  union all
  select 'the task or question ' || message_id || ' is listed wrongly for ' || handle
  from agentmail.task_parties p left join agentmail.tasks t using (message_id)
  where standing <> ${DUE_STANDING} or not exists (${LIVE_COPY})
  union all
  select 'the task ' || message_id || ' has a holder that its state or its candidates rule out'
  from agentmail.tasks
  where holder <> all (candidates) or (state = 'open' and holder is not null) or (state in ('claimed', 'done') and holder is null)
  union all
  select 'the task ' || message_id || ' is unfinished, and lacks an agent that it needs'
  from agentmail.tasks t where ${IS_STUCK}`;

/** For a store that has lost rows. A task that has lost an agent fails. */
export const TASK_REPAIRS = [
  sql`delete from agentmail.task_parties p where not exists (${LIVE_COPY})`,
  sql`update agentmail.tasks t set state = 'failed' where ${IS_STUCK}`,
  sql`update agentmail.task_parties p set standing = (
    select ${DUE_STANDING} from (select) as one left join agentmail.tasks t on t.message_id = p.message_id)`,
  sql`update agentmail.mailboxes m set (tasks, unheard_tasks) = (${COUNTED}),
    task_seq = greatest(task_seq, (select max(change_seq) from agentmail.task_parties where handle = m.handle))`,
  sql`update agentmail.mailboxes set last_seq = task_seq where last_seq < task_seq`,
];
