import { sql } from "drizzle-orm";
import { batched } from "../batch.ts";
import { type Database, perDatabase } from "../database.ts";
import { mailboxes } from "../schema/index.ts";

const movedOn = perDatabase((db) =>
  db
    .select({
      handle: mailboxes.handle,
      lastSeq: mailboxes.lastSeq,
      taskSeq: mailboxes.taskSeq,
      unheardTasks: mailboxes.unheardTasks,
      failureSeq: mailboxes.failureSeq,
    })
    .from(
      sql`unnest(${sql.placeholder("handles")}::text[], ${sql.placeholder("seqs")}::bigint[]) as seen (handle, seq)`,
    )
    .innerJoin(mailboxes, sql`${mailboxes.handle} = seen.handle and ${mailboxes.lastSeq} > seen.seq`)
    .prepare("moved_on"),
);

/** Of the mailboxes whose numbers are given, those that have since gained a copy. */
export function findMovedOn(db: Database, seen: ReadonlyMap<string, number>) {
  return movedOn(db).execute({ handles: [...seen.keys()], seqs: [...seen.values()] });
}

const UNUSED = { lastSeq: 0, taskSeq: 0, unheardTasks: 0, failureSeq: 0 };

/** A mailbox's newest number, and those of its newest change of a task and failure. Everything up to them is committed. */
export const fetchLastSeqs = batched({
  async run(db, handles: string[]) {
    const rows = await findMovedOn(db, new Map(handles.map((handle) => [handle, 0])));
    return handles.map((handle) => rows.find((row) => row.handle === handle) ?? UNUSED);
  },
});
