// Uploading large files, reading them, and removing those that nothing refers to.
import { and, eq, inArray, isNotNull, lt, type SQL, sql } from "drizzle-orm";
import { type Database, onlyRow, selectOne } from "../database.ts";
import { transactEvenWhenFull } from "../reserve.ts";
import { toTimestamp } from "../schema/columns.ts";
import { copies, fileChunks, files, heldFiles, messageFiles } from "../schema/index.ts";
import { callFunction } from "./call-function.ts";
import { deleteSome } from "./delete-some.ts";

/** As a header lists it. */
export interface SignedFile {
  id: string;
  size: number;
  hash: Uint8Array;
}

const isUnsent = sql`${files.state} in ('uploading', 'uploaded')`;
const isHeld = sql`exists (select from agentmail.held_files h join agentmail.approvals a on a.id = h.approval_id
  where h.file_id = files.id and a.due_at is not null)`;
const uploadOf = (handle: string, id: string) => and(eq(files.id, id), eq(files.handle, handle));

export async function measureUnsent(db: Database, handle: string) {
  const totals = {
    count: sql`count(*)`.mapWith(Number),
    bytes: sql`coalesce(sum(${files.size}), 0)`.mapWith(Number),
  };
  return onlyRow(
    await db
      .select(totals)
      .from(files)
      .where(and(eq(files.handle, handle), isUnsent)),
  );
}

/** False where the id is taken. */
export async function insertUpload(db: Database, now: number, handle: string, id: string) {
  const row = { id, handle, state: "uploading" as const, changedAt: now };
  return (await db.insert(files).values(row).onConflictDoNothing().returning({ id: files.id })).length > 0;
}

interface Chunk extends Omit<typeof fileChunks.$inferInsert, "fileId"> {
  handle: string;
  quota: number;
  id: string;
  /** Of its ciphertext in the file's. */
  offset: number;
}

export const storeChunk = (db: Database, now: number, chunk: Chunk) =>
  callFunction<"stored" | "full" | "not_next">(db, "store_chunk", { now: toTimestamp(now), ...chunk });

/** The manifest that a row of `files` has by its chunks. The first byte is the format's version. */
export const manifestOfChunks = sql`(select '\\x01'::bytea || string_agg(c.hash, ''::bytea order by c.position)
  from agentmail.file_chunks c where c.file_id = files.id)`;

/** False unless its chunks are those that `hash` stands for. */
export async function finishUpload(
  db: Database,
  now: number,
  handle: string,
  { id, hash, note, digest }: { id: string } & Record<"hash" | "note" | "digest", Uint8Array>,
) {
  const finished = await db
    .update(files)
    .set({ state: "uploaded", manifest: manifestOfChunks, note, digest, changedAt: now })
    .where(
      and(uploadOf(handle, id), eq(files.state, "uploading"), sql`sha256(${manifestOfChunks}) = ${hash}`),
    )
    .returning({ id: files.id });
  return finished.length > 0;
}

export function fetchUploads(db: Database, handle: string, ids: readonly string[]) {
  return db
    .select({ id: files.id, note: files.note, digest: sql<Uint8Array>`${files.digest}` })
    .from(files)
    .where(and(inArray(files.id, ids), eq(files.handle, handle), isNotNull(files.digest)));
}

/** Through which a file is read: a message that an agent holds, or a request that is open. */
export type FileAccess = { handle: string; messageId: string } | { approvalId: string } | "checked";

function mayRead(access: FileAccess, fileId: string): SQL | undefined {
  if (access === "checked") return undefined;
  if ("approvalId" in access) {
    const held = and(eq(heldFiles.approvalId, access.approvalId), eq(heldFiles.fileId, fileId));
    return sql`exists (select from ${heldFiles} where ${held})`;
  }
  const held = and(
    eq(copies.handle, access.handle),
    sql`coalesce(${copies.deletedAt}, 'infinity') = 'infinity'`,
  );
  const listed = and(eq(messageFiles.messageId, access.messageId), eq(messageFiles.fileId, fileId));
  return sql`exists (select from ${messageFiles} join ${copies} using (message_id) where ${and(listed, held)})`;
}

export async function fetchManifest(db: Database, access: FileAccess, fileId: string) {
  const [found] = await db
    .select({ manifest: files.manifest })
    .from(files)
    .where(and(eq(files.id, fileId), mayRead(access, fileId)));
  return found?.manifest ?? null;
}

export async function fetchChunk(db: Database, access: FileAccess, fileId: string, position: number) {
  const [found] = await db
    .select({ content: fileChunks.content })
    .from(fileChunks)
    .where(and(eq(fileChunks.fileId, fileId), eq(fileChunks.position, position), mayRead(access, fileId)));
  return found?.content;
}

/** In a transaction, the files then stay until it ends. */
export async function mayAttach(
  db: Database,
  sender: string,
  listed: readonly SignedFile[],
  uploadedSince: number,
): Promise<boolean> {
  // In the order in which `deliver` locks them.
  for (const { id, size, hash } of listed.toSorted((a, b) => (a.id < b.id ? -1 : 1))) {
    const values = { uploadedSince: toTimestamp(uploadedSince), sender, id, size, hash };
    if (!(await callFunction<boolean>(db, "may_attach", values))) return false;
  }
  return true;
}

/** Of the files of an agent's open requests. */
export async function measureHeldFiles(db: Database, handle: string): Promise<number> {
  const bytes = sql`(select coalesce(sum(f.size), 0) from agentmail.approvals a
    join agentmail.held_files h on h.approval_id = a.id join agentmail.files f on f.id = h.file_id
    where a.handle = ${handle} and a.due_at is not null)`;
  return (await selectOne(db, { bytes: bytes.mapWith(Number) })).bytes;
}

/** Removes one file that meets the condition. Returns its size, or null if there was none. */
function removeFile(db: Database, now: number, condition: SQL | undefined): Promise<number | null> {
  return transactEvenWhenFull(db, async (tx) => {
    const some = (only?: SQL) =>
      tx
        .select({ id: files.id, state: files.state, size: files.size })
        .from(files)
        .where(and(condition, only));
    const [locked] = await some().limit(1).for("update", { skipLocked: true });
    // Again under the lock, because a message that referred to it may have been committed meanwhile.
    const [file] = locked ? await some(eq(files.id, locked.id)) : [];
    if (!file) return locked ? 0 : null;
    const itself = eq(files.id, file.id);
    if (file.state === "uploading" || file.state === "uploaded") await tx.delete(files).where(itself);
    else {
      await tx.delete(fileChunks).where(eq(fileChunks.fileId, file.id));
      await tx
        .update(files)
        .set({ state: "gone", size: 0, manifest: null, note: null, changedAt: now })
        .where(itself);
    }
    return file.size;
  });
}

export const dropUpload = (db: Database, now: number, handle: string, id: string) =>
  removeFile(db, now, and(uploadOf(handle, id), isUnsent, sql`not ${isHeld}`));

export interface FileLifetimes {
  /** Of an upload that has stopped growing, and of one that no message has taken. */
  stalledMs: number;
  unsentMs: number;
  /** A time beyond this was stamped by a wrong clock. */
  horizon: number;
}

/** Removes one file that nothing needs any more, of one uploader or of any. Returns its size, or null if there was none. */
export function sweepFile(db: Database, now: number, life: FileLifetimes, handle?: string) {
  const isOlder = (ms: number) =>
    sql`${files.changedAt} not between ${toTimestamp(now - ms)} and ${toTimestamp(life.horizon)}`;
  const isOver = sql`case ${files.state}
    when 'uploading' then ${isOlder(life.stalledMs)}
    when 'uploaded' then ${isOlder(life.unsentMs)}
      or exists (select from agentmail.agents a where a.handle = files.handle and a.deleted_at is not null)
    else not exists (select from agentmail.message_files m where m.file_id = files.id) end`;
  const whose = handle === undefined ? undefined : eq(files.handle, handle);
  return removeFile(db, now, and(whose, sql`${files.state} <> 'gone'`, isOver, sql`not ${isHeld}`));
}

/** When the next unsent upload is due to go. */
export async function nextUploadExpiry(db: Database, { stalledMs, unsentMs }: FileLifetimes) {
  const life = sql`case ${files.state} when 'uploading' then ${stalledMs}::float8 else ${unsentMs}::float8 end`;
  const at = sql<number | null>`min(extract(epoch from ${files.changedAt})::float8 * 1000 + ${life})`;
  return onlyRow(
    await db
      .select({ at })
      .from(files)
      .where(and(isUnsent, sql`not ${isHeld}`)),
  ).at;
}

export const forgetFiles = (db: Database, before: number, limit: number) =>
  deleteSome(db, files, and(eq(files.state, "gone"), lt(files.changedAt, before)), limit);
