// Agents' uploads, from when they are attached until their mail has gone or cannot go any more.
import { fromBase64, toBase64 } from "@agentmail/crypto";
import type { Sqlite } from "./sqlite.ts";

export function keepFile(db: Sqlite, sha256: string, content: Uint8Array, now: number): void {
  db.run(
    "insert or replace into kept_files values (?, ?, ?, ?)",
    sha256,
    content.length,
    now,
    toBase64(content),
  );
}

export function findKeptFile(db: Sqlite, sha256: string): Uint8Array | undefined {
  const row = db.first<{ content: string }>("select content from kept_files where sha256 = ?", sha256);
  return row && fromBase64(row.content);
}

export const measureKeptFiles = (db: Sqlite) =>
  db.first<{ bytes: number }>("select total(size) as bytes from kept_files")?.bytes ?? 0;

export function forgetKeptFiles(db: Sqlite, before: number): void {
  db.run(
    `delete from kept_files where used_at < ? and not exists (select 1 from requests
      where state in ('held', 'executing', 'failed') and coalesce(decision, 'expired') = 'expired' and instr(plan, sha256))`,
    before,
  );
}
