import { and, desc, eq, inArray, lt, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { bridges, ruleNotices } from "../schema/index.ts";
import { lockAccount } from "./accounts.ts";
import { deleteSome } from "./delete-some.ts";

export type NoticeRow = typeof ruleNotices.$inferSelect;

const { bridge, id, accountId, news, createdAt, seen } = ruleNotices;
const key = sql`(${bridge}, ${id})`;

/** False where it was stored before, or its bridge is gone. */
export function insertNotice(db: Database, notice: Omit<NoticeRow, "seen">, most: number): Promise<boolean> {
  return db.transaction(async (tx) => {
    await lockAccount(tx, notice.accountId);
    const [teller] = await tx
      .select({ handle: bridges.handle })
      .from(bridges)
      .where(eq(bridges.handle, notice.bridge))
      .for("key share");
    if (!teller || (await tx.$count(ruleNotices, and(eq(bridge, notice.bridge), eq(id, notice.id)))) > 0)
      return false;
    // A run of replies must not push out a trouble that the owner has yet to see.
    const surplus = tx
      .select({ bridge, id })
      .from(ruleNotices)
      .where(eq(accountId, notice.accountId))
      .orderBy(seen, sql`not ${seen} and ${news} = 'replied'`, desc(createdAt))
      .offset(most - 1);
    await tx.delete(ruleNotices).where(inArray(key, surplus));
    await tx.insert(ruleNotices).values(notice);
    return true;
  });
}

/** Newest first. */
export function listNotices(db: Database, account: string, { onlyUnseen = false } = {}) {
  return db
    .select()
    .from(ruleNotices)
    .where(and(eq(accountId, account), onlyUnseen ? eq(seen, false) : undefined))
    .orderBy(desc(createdAt), id);
}

export async function markNoticesSeen(db: Database, account: string, ids: string[]): Promise<void> {
  await db
    .update(ruleNotices)
    .set({ seen: true })
    .where(and(eq(accountId, account), inArray(id, ids)));
}

export const forgetNotices = (db: Database, before: number, limit: number) =>
  deleteSome(db, ruleNotices, lt(createdAt, before), limit);
