import { sql } from "drizzle-orm";
import { FILE_PROBLEMS } from "../damage/files.ts";
import type { Database } from "../database.ts";
import { TASK_PROBLEMS } from "./task-health.ts";

export async function ping(db: Database): Promise<void> {
  await db.execute(sql`select 1`);
}

/** What is wrong with the store, one line each. It reads every copy, so it is not for the request path. */
export function findInconsistencies(db: Database): Promise<string[]> {
  return db.transaction(async (tx) => {
    // Postgres would spend seconds compiling a query that takes a tenth of one.
    await tx.execute(sql`set local jit = off`);
    return listProblems(tx);
  });
}

async function listProblems(db: Database): Promise<string[]> {
  const rows = await db.select({ problem: sql<string>`problem` }).from(sql`(
    select 'the counters of ' || m.handle || ' differ from its copies' as problem
    from agentmail.mailboxes m,
    lateral (
      select count(*) filter (where c.unread) as unread,
        coalesce(sum(c.size) filter (where not c.outgoing), 0) as received,
        (select coalesce(sum(bytes), 0) from agentmail.strangers where handle = m.handle) as strangers,
        coalesce(sum(c.size) filter (where c.outgoing), 0) as sent,
        coalesce(sum(c.size) filter (where c.charge = 'question'), 0) as questions,
        coalesce(sum(c.size) filter (where c.charge in ('files', 'body')), 0) as kept,
        coalesce(sum(c.size) filter (where c.charge = 'stub'), 0) as stubs,
        coalesce(max(c.seq), 0) as seq,
        count(*) - count(distinct c.seq) as repeated
      from agentmail.copies c where c.handle = m.handle and c.deleted_at is null
    ) live
    where (m.unread, m.received_bytes, m.stranger_bytes, m.sent_bytes, m.question_bytes, m.kept_bytes, m.stub_bytes)
        <> (live.unread, live.received, live.strangers, live.sent, live.questions, live.kept, live.stubs)
      or m.last_seq < live.seq or live.repeated > 0
    union all
    select 'the decision on ' || id || ' has a number that its mailbox has not given it'
    from agentmail.approvals a join agentmail.mailboxes m using (handle)
    where a.seq > m.last_seq or exists (select from agentmail.copies c
      where c.handle = a.handle and c.outgoing in (true, false) and c.seq = a.seq and c.deleted_at is null)
    union all
    select 'the agent ' || handle || ' lacks its mailbox or its public keys'
    from agentmail.agents a
    where (account_id is not null and not exists (select from agentmail.mailboxes where handle = a.handle))
      or not exists (select from agentmail.key_epochs where handle = a.handle)
    union all
    select 'the copy of ' || message_id || ' for ' || handle || ' is in no mailbox'
    from agentmail.copies c
    where deleted_at is null and not exists (select from agentmail.mailboxes where handle = c.handle)
    union all
    select 'the copy of ' || message_id || ' for ' || handle || ' is counted as what it is not'
    from agentmail.copies
    where (unread and (outgoing or read_at is not null)) or (bridged_size is not null and size <> 0)
    union all
    select 'the copy of ' || message_id || ' for ' || handle || ' is neither live nor deleted'
    from agentmail.copies
    where case when deleted_at is null then sealed_key is null else unread end
    union all
    select 'the sent copy of ' || message_id || ' is charged as what it is not'
    from agentmail.copies c
    where outgoing and case
      when deleted_at is not null then charge is not null
      when awaits <> '{}' then charge is distinct from 'question'
      when keep
        or exists (select from agentmail.outbox where message_id = c.message_id and kind = 'mail' and done_at is null)
        or exists (select from agentmail.copies where message_id = c.message_id and not outgoing and deleted_at is null)
        then charge is not null
      else coalesce(charge, 'question') = 'question' end
    union all
    select 'the message ' || id || ' is trimmed though somebody needs all of it'
    from agentmail.messages join agentmail.copies on message_id = id
    where trimmed is not null and deleted_at is null and (not outgoing or awaits <> '{}')
    union all
    select 'the bytes of the stranger ' || sender || ' in ' || handle || ' differ from its copies'
    from agentmail.strangers full join (
      select c.handle, c.sender, sum(c.size) as size
      from agentmail.copies c
      join agentmail.agents reader on reader.handle = c.handle
      join agentmail.agents writer on writer.handle = c.sender
      where c.deleted_at is null and c.bridged_size is null and reader.account_id is distinct from writer.account_id
        and not exists (select from agentmail.contacts where handle = c.handle and peer = c.sender)
      group by c.handle, c.sender
    ) live using (handle, sender)
    where bytes is distinct from size
    union all
    select 'the deleted agent ' || handle || ' still has mail, keys or an API key'
    from agentmail.agents a
    where deleted_at is not null and (wrapped_keyring <> ''
      or exists (select from agentmail.copies where handle = a.handle and deleted_at is null)
      or exists (select from agentmail.api_keys where handle = a.handle and revoked_at is null))
    union all
    select 'the person of the account ' || account_id || ' has an API key, or keys that the relay does not hold'
    from agentmail.agents a
    where kind = 'human' and (custody <> 'server' or exists (select from agentmail.api_keys where handle = a.handle))
    union all
    select 'the request ' || id || ' holds what its state should not'
    from agentmail.approvals
    where (state in ('pending', 'approved', 'executing')) <> (held is not null)
      or (held is null) <> (due_at is null) or (state = 'pending') <> (reviewer_key is not null)
    union all
    select 'the agent ' || agent || ' has a bridge, and is deleted or sends without approval'
    from agentmail.bridge_grants join agentmail.agents on handle = agent
    where deleted_at is not null or send_policy = 'free'
    union all
    select 'the message ' || id || ' lacks a part, or has one too many'
    from agentmail.messages
    -- A hash of 32 bytes each for the summary, the body and every attachment.
    where trimmed is null
      and length(part_hashes) <> 32 * (2 + (select count(*) from agentmail.attachments where message_id = id))
    union all
    ${FILE_PROBLEMS}
    union all
    select 'the message ' || id || ' is both kept and erased'
    from agentmail.spent_ids join agentmail.messages using (id)
    union all
    select 'the message ' || id || ' is kept though nobody can open it'
    from agentmail.messages
    where not exists (select from agentmail.copies where message_id = id and sealed_key is not null)
    union all
    select 'the counters of the lane from ' || handle || ' to ' || remote || ' differ from its rows'
    from agentmail.lanes full join (select handle, remote, count(*), sum(size) from agentmail.outbox
      where done_at is null group by handle, remote) queued using (handle, remote)
    where (pending, bytes) is distinct from (coalesce(count, 0), coalesce(sum, 0))
    union all ${TASK_PROBLEMS}
  ) as problems`);
  return rows.map(({ problem }) => problem);
}
