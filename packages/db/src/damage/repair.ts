// Makes a consistent store of what a damaged one left. It runs in the transaction of a restore.

import { eq, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { TASK_REPAIRS } from "../queries/task-health.ts";
import { attachments, copies, files, messages } from "../schema/index.ts";
import { FILE_REMOVALS } from "./files.ts";
import { fileIsSigned, LOST_FILE, textIsSigned } from "./parts.ts";

const FILES_OF_MESSAGE = sql`length(part_hashes) / 32 - 2`;

const REMOVALS = [
  sql`insert into agentmail.mailboxes (handle)
    select handle from agentmail.agents where account_id is not null on conflict do nothing`,
  sql`delete from agentmail.copies where deleted_at is null
    and (sealed_key is null or handle not in (select handle from agentmail.mailboxes))`,
  sql`delete from agentmail.messages t where not ${textIsSigned}
    or not exists (select from agentmail.copies where message_id = t.id and sealed_key is not null)`,
  sql`delete from agentmail.attachments t where not ${fileIsSigned}`,
  // The message stays, for its text and its other files.
  sql`insert into agentmail.attachments (message_id, position, content)
    select id, generate_series(0, ${FILES_OF_MESSAGE} - 1), ${LOST_FILE} from agentmail.messages where trimmed is null
    on conflict do nothing`,
];

const RECOUNTS = [
  sql`select count(agentmail.settle_message(message_id, handle)::text) from agentmail.copies where outgoing`,
  sql`insert into agentmail.lanes (handle, remote, peer_id)
    select distinct handle, remote, peer_id from agentmail.outbox where peer_id in (select id from agentmail.peers)
    on conflict do nothing`,
  sql`update agentmail.lanes l set (pending, bytes) = (select count(*), coalesce(sum(size), 0) from agentmail.outbox
    where (handle, remote) = (l.handle, l.remote) and done_at is null)`,
  sql`delete from agentmail.strangers`,
  sql`insert into agentmail.strangers (handle, sender, bytes)
    select c.handle, c.sender, sum(c.size) from agentmail.copies c
    join agentmail.agents reader on reader.handle = c.handle
    join agentmail.agents writer on writer.handle = c.sender
    where c.deleted_at is null and c.bridged_size is null and reader.account_id is distinct from writer.account_id
      and not exists (select from agentmail.contacts where handle = c.handle and peer = c.sender)
    group by c.handle, c.sender`,
  sql`update agentmail.mailboxes m set
    stranger_bytes = (select coalesce(sum(bytes), 0) from agentmail.strangers where handle = m.handle),
    (unread, received_bytes, sent_bytes, question_bytes, kept_bytes, stub_bytes, last_seq) = (
      select count(*) filter (where unread),
        coalesce(sum(size) filter (where not outgoing), 0),
        coalesce(sum(size) filter (where outgoing), 0),
        coalesce(sum(size) filter (where charge = 'question'), 0),
        coalesce(sum(size) filter (where charge in ('files', 'body')), 0),
        coalesce(sum(size) filter (where charge = 'stub'), 0),
        greatest(m.last_seq, max(seq))
      from agentmail.copies where handle = m.handle and deleted_at is null)`,
];

/** Returns how many messages and copies it removed, and how many files of the remaining messages are lost. */
export async function repairStore(tx: Database) {
  const countMail = async () => (await tx.$count(messages)) + (await tx.$count(copies));
  const before = await countMail();
  for (const statement of [...REMOVALS, ...FILE_REMOVALS, ...RECOUNTS, ...TASK_REPAIRS])
    await tx.execute(statement);
  const lostFiles =
    (await tx.$count(attachments, eq(attachments.content, LOST_FILE))) +
    (await tx.$count(files, eq(files.state, "lost")));
  return { removed: before - (await countMail()), lostFiles };
}
