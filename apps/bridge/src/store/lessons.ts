// What the owner changed in drafts, and said when rejecting them.
import type { Sqlite } from "./sqlite.ts";

/** For one mail account. The oldest go first. */
const MOST_LESSONS = 200;

/** Either side may be empty. */
export interface Change {
  before: string;
  after: string;
}

export type Learned =
  | { kind: "note"; note: string }
  | { kind: "edit"; changes: Change[]; rewritten: boolean; words_before: number; words_after: number };

export interface Lesson {
  id: number;
  at: number;
  /** Addresses, in lower case. */
  correspondents: string[];
  learned: Learned;
}

export function saveLesson(db: Sqlite, account: number, { at, correspondents, learned }: Omit<Lesson, "id">) {
  db.transaction(() => {
    db.run(
      "insert into lessons values (null, ?, ?, ?, ?)",
      ...[account, at, JSON.stringify(correspondents), JSON.stringify(learned)],
    );
    db.run(
      "delete from lessons where id in (select id from lessons where account = ? order by id desc limit -1 offset ?)",
      ...[account, MOST_LESSONS],
    );
  });
}

/** Newest first. */
export const listLessons = (db: Sqlite, account: number): Lesson[] =>
  db
    .all<{ id: number; at: number; correspondents: string; content: string }>(
      "select * from lessons where account = ? order by id desc",
      account,
    )
    .map(({ id, at, correspondents, content }) => ({
      ...{ id, at },
      correspondents: JSON.parse(correspondents),
      learned: JSON.parse(content),
    }));

export function deleteLessons(db: Sqlite, account: number, ids: number[]): void {
  db.run(
    "delete from lessons where account = ? and id in (select value from json_each(?))",
    ...[account, JSON.stringify(ids)],
  );
}
