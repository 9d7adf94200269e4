// The append-only audit log of every write. It names folders and recipients, and holds no subject or text.
import { readSetting, writeSetting } from "./settings.ts";
import type { Sqlite } from "./sqlite.ts";

export interface Entry {
  /** An agent's handle, "rule:NAME", or "owner" for a command on this machine. */
  actor: string;
  /** Its address. */
  account: string | null;
  action: string;
  outcome: "requested" | "started" | "done" | "failed" | "refused" | "unknown" | "dry_run";
  detail: Record<string, unknown>;
}

export const ruleActor = (name: string) => `rule:${name}`;

export function appendAuditEntry(db: Sqlite, at: number, { actor, account, action, outcome, detail }: Entry) {
  db.run(
    "insert into record (at, actor, account, action, outcome, detail) values (?, ?, ?, ?, ?, ?)",
    ...[at, actor, account, action, outcome, JSON.stringify(detail)],
  );
}

/** What the owner has done, by a command, a passkey or a press in Telegram. */
export function recordOwner(db: Sqlite, at: number, entry: Pick<Entry, "action"> & Partial<Entry>): void {
  appendAuditEntry(db, at, { actor: "owner", account: null, outcome: "done", detail: {}, ...entry });
}

/** The newest of those before `before`, oldest first. */
export function readAuditLog(db: Sqlite, limit: number, before = Number.MAX_SAFE_INTEGER) {
  return db
    .all<Omit<Entry, "detail"> & { id: number; at: number; detail: string }>(
      "select * from record where id < ? order by id desc limit ?",
      before,
      limit,
    )
    .map((row) => ({ ...row, detail: JSON.parse(row.detail) as Entry["detail"] }))
    .reverse();
}

/** A change by the owner: it is recorded, and a running bridge takes it up. */
export function configure<Result>(
  db: Sqlite,
  { action, account = null, detail = {} }: Pick<Entry, "action"> & Partial<Entry>,
  change: () => Result,
): Result {
  return db.transaction(() => {
    const result = change();
    writeSetting(db, "revision", (readSetting(db, "revision") ?? 0) + 1);
    recordOwner(db, Date.now(), { account, action, detail });
    return result;
  });
}
