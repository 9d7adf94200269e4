// An envelope signs the SHA-256 of each of its encrypted parts, so they can be checked with no key.
import { type SQL, sql } from "drizzle-orm";

const isSigned = (part: SQL, hashes: SQL, index: SQL) =>
  sql`sha256(${part}) = substring(${hashes} from 1 + 32 * (${index}) for 32)`;

/** Of a row `t` of `messages`. */
export const textIsSigned = sql`(${isSigned(sql`t.summary`, sql`t.part_hashes`, sql`0`)}
  and (t.trimmed is not distinct from 'body' or ${isSigned(sql`t.body`, sql`t.part_hashes`, sql`1`)}))`;

/** Stands for a file that a salvage could not save. It is shorter than any encrypted part. */
export const LOST_FILE = sql`'lost'::bytea`;

const hashesOfFile = sql`(select part_hashes from agentmail.messages where id = t.message_id)`;

/** Of a row `t` of `attachments`. Null if its message is gone. */
export const fileIsSigned = sql`(t.content = ${LOST_FILE} or ${isSigned(sql`t.content`, hashesOfFile, sql`2 + t.position`)})`;
