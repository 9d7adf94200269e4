// The drafts that agents have made, as they wrote them.
import type { Sqlite } from "./sqlite.ts";

export function keepDraft(db: Sqlite, message: number, agent: string, content: object): void {
  db.run("insert or replace into drafts values (?, ?, ?)", message, agent, JSON.stringify(content));
}

export function findDraft<Content>(db: Sqlite, message: number, agent: string): Content | undefined {
  const row = db.first<{ content: string }>(
    "select content from drafts where message = ? and agent = ?",
    message,
    agent,
  );
  return row && JSON.parse(row.content);
}
