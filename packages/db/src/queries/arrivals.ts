// What comes from other relays, apart from the mail that `deliver` stores.
import { and, eq, inArray, isNotNull, lt, sql } from "drizzle-orm";
import { type Database, onlyRow, rowsOf, selectOne } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { agents, files, outbox, received, tasks } from "../schema/index.ts";
import { callFunction } from "./call-function.ts";
import { lockMailbox } from "./change-copies.ts";
import { deleteSome } from "./delete-some.ts";
import { manifestOfChunks, type SignedFile } from "./files.ts";
import type { RemoteStanding } from "./remote-contacts.ts";

export interface Admission {
  /** `unknown` where no agent ever had the handle. */
  standing: RemoteStanding | "deleted" | "unknown";
  /** Whether the id has been dealt with before, and how it was refused then. */
  isRepeat: boolean;
  refusal: string | null;
}

/** One for each, in order. */
export function fetchAdmissions(
  db: Database,
  wanted: readonly { handle: string; remote: string; id: string | null }[],
) {
  const list = (name: keyof (typeof wanted)[number]) => sql.param(wanted.map((each) => each[name]));
  return rowsOf<Admission>(
    db,
    sql`select case when agent.handle is null then 'unknown' when agent.deleted_at is not null then 'deleted'
        else agentmail.remote_standing(agent.handle, wanted.remote) end as standing,
      earlier.id is not null as "isRepeat", earlier.refusal
    from unnest(${list("handle")}::text[], ${list("remote")}::text[], ${list("id")}::uuid[])
      with ordinality as wanted (handle, remote, id, n)
    left join lateral (select * from ${agents} where handle = wanted.handle and kind = 'agent' offset 0) agent on true
    left join lateral (select * from ${received} where id = wanted.id and handle = wanted.handle offset 0) earlier on true
    order by n`,
  );
}

/** Gives the refusal that stands: this one, or what was recorded first. Null means that it was taken. */
export async function recordEnding(db: Database, row: Omit<typeof received.$inferSelect, "digest">) {
  const kept = { target: [received.id, received.handle], set: { at: sql`${received.at}` } };
  return onlyRow(
    await db.insert(received).values(row).onConflictDoUpdate(kept).returning({ refusal: received.refusal }),
  ).refusal;
}

/** Runs the action once for its id, and gives its refusal or null. */
export function actOnce(
  db: Database,
  row: { id: string; handle: string; at: number },
  act: (tx: Database) => Promise<string | null>,
) {
  return db.transaction(async (tx) => {
    const fresh = await tx.insert(received).values(row).onConflictDoNothing().returning({ id: received.id });
    if (fresh.length === 0) return recordEnding(tx, { ...row, refusal: null });
    const refusal = await act(tx);
    if (refusal)
      await tx
        .update(received)
        .set({ refusal })
        .where(and(eq(received.id, row.id), eq(received.handle, row.handle)));
    return refusal;
  });
}

export const forgetRefusals = (db: Database, before: number, limit: number) =>
  deleteSome(db, received, and(isNotNull(received.refusal), lt(received.at, before)), limit);

/** Without `readAt`, the copy was deleted. Says whether a task may have changed. */
export function takeReceipt(
  db: Database,
  now: number,
  receipt: { id: string; handle: string; remote: string },
  readAt?: number,
) {
  const values = {
    now: toTimestamp(now),
    ...receipt,
    readAt: readAt === undefined ? null : toTimestamp(readAt),
  };
  return callFunction<boolean>(db, "take_receipt", values);
}

export type Task = typeof tasks.$inferSelect;

export const findTasks = async (db: Database, ids: string[]): Promise<Task[]> =>
  ids.length > 0 ? db.select().from(tasks).where(inArray(tasks.messageId, ids)) : [];

/** Whether the message has reached that agent, or is still on its way. */
export async function wasSentTo(db: Database, id: string, remote: string): Promise<boolean> {
  const isSound = sql`${outbox.kind} = 'mail' and ${outbox.failure} is null`;
  return (await db.$count(outbox, and(eq(outbox.messageId, id), eq(outbox.remote, remote), isSound))) > 0;
}

export const mirrorTask = (
  db: Database,
  now: number,
  task: { id: string; by: string | null } & Pick<Task, "state" | "holder" | "version">,
) => callFunction<boolean>(db, "mirror_task", { now: toTimestamp(now), ...task });

/** Its asker, on another relay, has deleted it. */
export function withdrawQuestion(
  db: Database,
  now: number,
  { id, handle, remote }: { id: string; handle: string; remote: string },
) {
  return db.transaction(async (tx) => {
    await lockMailbox(tx, handle);
    const withdrawn = await rowsOf(
      tx,
      sql`update agentmail.task_parties party set change = 'cancelled'
      where message_id = ${id} and handle = ${handle} and standing = 'mine'
        and not exists (select from ${tasks} where message_id = ${id})
        and exists (select from agentmail.copies where message_id = ${id} and handle = ${handle} and sender = ${remote})
      returning 1`,
    );
    if (withdrawn.length > 0)
      await tx.execute(
        sql`select agentmail.set_standing(${toTimestamp(now)}, ${id}, ${handle}, false, 'finished')`,
      );
  });
}

export async function findIncomingFile(db: Database, id: string) {
  const { state, size, announcedSize, manifest, handle } = files;
  const [found] = await db
    .select({ state, size, announcedSize, manifest, handle, peerId: agents.peerId })
    .from(files)
    .innerJoin(agents, eq(agents.handle, files.handle))
    .where(eq(files.id, id));
  return found;
}

/** The bytes that are announced or sent, and in no message yet: by this peer, and by all that nobody has added. They hold until the transaction ends. */
export async function measureIncomingFiles(db: Database, peerId: string) {
  await db.execute(sql`select pg_advisory_xact_lock(hashtext('agentmail.incoming_files'))`);
  // A small file takes a row, and counts as a chunk.
  const bytes = (whose: ReturnType<typeof sql>) =>
    sql`(select coalesce(sum(greatest(f.announced_size, 131072)), 0) from ${files} f
      join ${agents} a using (handle) join agentmail.peers p on p.id = a.peer_id
      where f.state in ('uploading', 'uploaded') and ${whose})`.mapWith(Number);
  return selectOne(db, { own: bytes(sql`p.id = ${peerId}`), strangers: bytes(sql`not p.introduced`) });
}

/** A file that has gone from here can come again under its id. */
export async function announceFile(
  db: Database,
  now: number,
  handle: string,
  { id, size }: SignedFile,
): Promise<void> {
  const set = {
    handle,
    state: "uploading" as const,
    size: 0,
    announcedSize: size,
    digest: null,
    changedAt: now,
  };
  await db
    .insert(files)
    .values({ id, ...set })
    .onConflictDoUpdate({ target: files.id, set, setWhere: eq(files.state, "gone") });
}

/** False, with the upload removed, unless its chunks are those that the header signs. */
export async function finishIncomingFile(
  db: Database,
  now: number,
  { id, hash }: SignedFile,
): Promise<boolean> {
  const isUnderWay = and(eq(files.id, id), eq(files.state, "uploading"));
  await db
    .update(files)
    .set({ state: "uploaded", manifest: manifestOfChunks, changedAt: now })
    .where(and(isUnderWay, sql`sha256(${manifestOfChunks}) = ${hash}`));
  return (await db.delete(files).where(isUnderWay).returning({ id: files.id })).length === 0;
}
