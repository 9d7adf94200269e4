// Events and Drive files that the guard has flagged. They go by their text, so that one which changes is judged anew.
import { createHash } from "node:crypto";
import type { Sqlite } from "./sqlite.ts";

export interface WithheldItem {
  /** With a letter, which tells it from the number of a message. */
  id: string;
  account: number;
  kind: "event" | "Drive file";
  text: string;
  reasons: string[];
  at: number;
  isReleased: boolean;
}

const KEPT_CHARACTERS = 200_000;

const select = (db: Sqlite, rest: string, ...values: (string | number)[]): WithheldItem[] =>
  db
    .all<Omit<WithheldItem, "reasons" | "isReleased"> & { reasons: string; is_released: number }>(
      `select 'i' || id as id, account, kind, text, reasons, at, is_released from withheld_items where ${rest}`,
      ...values,
    )
    .map(({ reasons, is_released, ...item }) => ({
      ...item,
      reasons: JSON.parse(reasons),
      isReleased: is_released === 1,
    }));

/** Or gives the entry that this text has already. */
export function withholdItem(
  db: Sqlite,
  { account, kind, text, reasons, at }: Omit<WithheldItem, "id" | "isReleased">,
) {
  const digest = createHash("sha256").update(text).digest("hex");
  db.run(
    "insert or ignore into withheld_items (account, kind, digest, text, reasons, at) values (?, ?, ?, ?, ?, ?)",
    ...[account, kind, digest, text.slice(0, KEPT_CHARACTERS), JSON.stringify(reasons), at],
  );
  return select(db, "account = ? and digest = ?", account, digest)[0];
}

export const findWithheldItem = (db: Sqlite, id: string) =>
  select(db, "withheld_items.id = ?", id.slice(1))[0];

/** Newest first. */
export const listWithheldItems = (db: Sqlite, limit: number) =>
  select(db, "not is_released order by at desc limit ?", limit);

export const countWithheldItems = (db: Sqlite) =>
  db.first<{ count: number }>("select count(*) as count from withheld_items where not is_released")?.count ??
  0;

export function releaseItem(db: Sqlite, id: string): void {
  db.run("update withheld_items set is_released = 1, text = '' where id = ?", id.slice(1));
}

/** One that is still there is flagged again when it is next read. */
export function forgetWithheldItems(db: Sqlite, before: number): void {
  db.run("delete from withheld_items where not is_released and at < ?", before);
}
