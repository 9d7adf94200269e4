// What the owner is to be told of reply rules.
import { randomUUID } from "node:crypto";
import type { RuleNews } from "@agentmail/protocol";
import type { Sqlite } from "./sqlite.ts";

export interface Notice {
  /** Rising, and never used again. */
  id: number;
  /** By which the relay knows a repeat. */
  uuid: string;
  at: number;
  news: RuleNews;
  /** Its name. */
  rule: string;
  /** The relay is told neither of these. */
  correspondent: string | null;
  /** It quotes no mail, but may quote a server. */
  reason: string | null;
}

type NewNotice = Pick<Notice, "at" | "news" | "rule"> & Partial<Pick<Notice, "correspondent" | "reason">>;

export function addNotice(db: Sqlite, notice: NewNotice) {
  const row = { uuid: randomUUID(), correspondent: null, reason: null, ...notice };
  db.runNamed("insert into notices values (null, :uuid, :at, :news, :rule, :correspondent, :reason, 0)", row);
}

/** Oldest first. */
export const noticesAfter = (db: Sqlite, id: number) =>
  db.all<Notice>("select * from notices where id > ? order by id", id);

/** Those that the relay has yet to hear of. */
export const untoldNotices = (db: Sqlite) =>
  db.all<Notice>("select * from notices where not is_told order by id");

export function markTold(db: Sqlite, id: number): void {
  db.run("update notices set is_told = 1 where id = ?", id);
}

export function forgetNotices(db: Sqlite, before: number): void {
  db.run("delete from notices where at < ?", before);
}
