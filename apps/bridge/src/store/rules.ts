// The owner's reply rules. A rule's terms never change, because a passkey has approved them.
import type { Terms } from "./rule-terms.ts";
import type { Sqlite } from "./sqlite.ts";

export type Halted = "stopped" | "suspended" | "ended";

export interface Rule {
  /** Never used again. */
  id: number;
  name: string;
  account: number;
  terms: Terms;
  state: "active" | Halted;
  /** Why it is not active. */
  reason: string | null;
  /** Counts its starts from a halt. This and the rest are of the latest. */
  run: number;
  startedAt: number | null;
  endsAt: number | null;
  /** The credential id of the passkey that started it. */
  passkey: string | null;
}

/** Oldest first. */
export const listRules = (db: Sqlite): Rule[] =>
  db
    .all<Omit<Rule, "terms"> & { terms: string }>(
      "select id, name, account, terms, state, reason, run, started_at as startedAt, ends_at as endsAt, passkey from rules order by id",
    )
    .map((row) => ({ ...row, terms: JSON.parse(row.terms) }));

export function insertRule(db: Sqlite, { name, account, terms }: Pick<Rule, "name" | "account" | "terms">) {
  db.run(
    "insert into rules (name, account, terms, state) values (?, ?, ?, 'stopped')",
    name,
    account,
    JSON.stringify(terms),
  );
}

/** An active rule stays in its run, so that the replies under way are kept. */
export function activateRule(db: Sqlite, rule: Rule, now: number, endsAt: number, passkey: string): void {
  const [run, startedAt] = rule.state === "active" ? [rule.run, rule.startedAt] : [rule.run + 1, now];
  db.run(
    "update rules set state = 'active', reason = null, run = ?, started_at = ?, ends_at = ?, passkey = ? where id = ?",
    ...[run, startedAt, endsAt, passkey, rule.id],
  );
}

export function redateRule(db: Sqlite, { id, startedAt, endsAt }: Rule): void {
  db.run("update rules set started_at = ?, ends_at = ? where id = ?", startedAt, endsAt, id);
}

export function haltRule(db: Sqlite, id: number, state: Halted, reason: string | null): void {
  db.run("update rules set state = ?, reason = ? where id = ?", state, reason, id);
}

export function deleteRule(db: Sqlite, id: number): void {
  db.run("delete from rules where id = ?", id);
}
