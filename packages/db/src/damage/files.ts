// What has to hold of large files. A header signs their chunks' hashes, so they too are checked with no key.
import { sql } from "drizzle-orm";
import { manifestOfChunks } from "../queries/files.ts";

/** Of a row `t` of `file_chunks`. */
export const chunkIsWhole = sql`(sha256(t.content) = t.hash)`;

const hasItsChunks = sql`(files.size = (select coalesce(sum(length(c.content)), 0) from agentmail.file_chunks c
    where c.file_id = files.id)
  and (files.state not in ('uploaded', 'sent') or coalesce(files.manifest = ${manifestOfChunks}, false)))`;

/** Of a row of `files` and one of `messages`. */
const isInHeader = sql`coalesce(position(uuid_send(files.id) || int8send(files.size) || sha256(files.manifest)
  in messages.header) > 0, false)`;

export const FILE_PROBLEMS = sql`
  select 'the file ' || id || ' lacks a chunk, or has one that is not its own'
  from agentmail.files where state <> 'lost' and not ${hasItsChunks}
  union all
  select 'the message ' || message_id || ' has a file that it did not sign, or that is not kept for it'
  from agentmail.message_files join agentmail.files on files.id = file_id
  join agentmail.messages on messages.id = message_id
  where trimmed is not null or (state <> 'lost' and (state <> 'sent' or not ${isInHeader}))`;

/** For a salvage. A message stays, for its text and its other files. */
export const FILE_REMOVALS = [
  sql`delete from agentmail.file_chunks t where not ${chunkIsWhole}`,
  sql`delete from agentmail.files where state in ('uploading', 'uploaded') and not ${hasItsChunks}`,
  sql`update agentmail.files set state = 'lost', manifest = null, note = null where state = 'sent' and (not ${hasItsChunks}
    or exists (select from agentmail.message_files join agentmail.messages on messages.id = message_id
      where file_id = files.id and not ${isInHeader}))`,
  sql`delete from agentmail.file_chunks where file_id in (select id from agentmail.files where state = 'lost')`,
];
