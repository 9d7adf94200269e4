// Each message that a rule has matched, and how far its reply has come.
import { type BridgeAction, HOUR, horizon } from "@agentmail/protocol";
import type { Outgoing } from "./outgoing.ts";
import type { Sqlite } from "./sqlite.ts";

export type ReplyState =
  "queued" | "drafted" | "waiting" | "expired" | "sent" | "skipped" | "rejected" | "failed" | "unknown";

export interface Draft {
  /** As the drafter wrote it, without the signature and with placeholders restored. */
  text: string;
  mail: Outgoing;
  /** What the owner is shown of the message that is answered. */
  original: BridgeAction["fields"];
  hasGap: boolean;
  /** Why it must not go out unasked. */
  doubts: string[];
}

export interface Match {
  /** Null once the rule is removed. */
  rule: number | null;
  ruleName: string;
  run: number;
  account: number;
  message: number;
  /** Where it arrived. */
  folder: string;
  sender: string;
  receivedAt: number;
}

interface Progress {
  state: ReplyState;
  /** It quotes no mail, but may quote a server. */
  reason: string | null;
  /** From when it counts against the caps. */
  countedAt: number | null;
  dueAt: number;
  attempts: number;
  revisions: number;
  draft: Draft | null;
  /** The owner's, for the next draft. */
  note: string | null;
  /** The latest. Null until the owner has been asked, or it is being sent. */
  request: string | null;
}

export type Reply = Match & Progress & { id: number };

const COLUMNS = `id, rule, rule_name as ruleName, run, account, message, folder, sender, received_at as receivedAt, state,
  reason, counted_at as countedAt, due_at as dueAt, attempts, revisions, draft, note, request`;

const select = (db: Sqlite, rest: string, ...values: (string | number | null)[]): Reply[] =>
  db
    .all<Omit<Reply, "draft"> & { draft: string }>(`select ${COLUMNS} from replies ${rest}`, ...values)
    .map((row) => ({ ...row, draft: JSON.parse(row.draft) }));

const LONGEST_REST_MS = HOUR;

/**
 * Oldest first, but those that were put off come last, so that they hold up no others. One that was put off while
 * the clock was ahead is due. Those of a rule whose time is up wait until its end is stored.
 */
export const dueReplies = (db: Sqlite, state: ReplyState, now: number, limit = -1) =>
  select(
    db,
    `where state = ?1 and (due_at <= ?2 or due_at > ?3)
      and not exists (select 1 from rules where id = replies.rule and state = 'active' and ends_at <= ?2)
      order by due_at, id limit ?4`,
    ...[state, now, horizon(now) + LONGEST_REST_MS, limit],
  );

/** Those whose request may still come to something. */
export const askedReplies = (db: Sqlite) =>
  select(db, "where state in ('waiting', 'expired', 'failed') and request is not null order by id");

/** Newest first. */
export const recentReplies = (db: Sqlite, limit: number, ruleName: string | null = null) =>
  select(db, "where ?1 is null or rule_name = ?1 order by id desc limit ?2", ruleName, limit);

/** With a reason, it is skipped from the start. */
export function insertMatch(db: Sqlite, match: Match, reason: string | null): void {
  db.runNamed(
    `insert or ignore into replies (rule, rule_name, run, account, message, folder, sender, received_at, state, reason)
     values (:rule, :ruleName, :run, :account, :message, :folder, :sender, :receivedAt, :state, :reason)`,
    { ...match, state: reason ? "skipped" : "queued", reason },
  );
}

export function updateReply(db: Sqlite, reply: Reply, change: Partial<Progress>): void {
  const next = { ...reply, ...change };
  db.runNamed(
    `update replies set state = :state, reason = :reason, counted_at = :countedAt, due_at = :dueAt,
       attempts = :attempts, revisions = :revisions, draft = :draft, note = :note, request = :request where id = :id`,
    { ...next, draft: next.draft && JSON.stringify(next.draft) },
  );
}

/** Of this run's matches that arrived less than `ms` before or after this one, in order. */
export const arrivalsAround = (db: Sqlite, { rule, run, receivedAt }: Match, ms: number) =>
  db
    .all<{ at: number }>(
      "select received_at as at from replies where rule = ? and run = ? and received_at > ? and received_at < ? order by at",
      ...[rule, run, receivedAt - ms, receivedAt + ms],
    )
    .map(({ at }) => at);

/** In the `ms` up to now. */
export const countedWithin = (db: Sqlite, account: number, now: number, ms: number) =>
  db.all<Pick<Reply, "id" | "ruleName" | "sender">>(
    "select id, rule_name as ruleName, sender from replies where account = ? and counted_at > ? and counted_at <= ?",
    ...[account, now - ms, horizon(now)],
  );

export const hasSentTo = (db: Sqlite, account: number, sender: string) =>
  db.first("select 1 from replies where account = ? and sender = ? and state = 'sent'", account, sender) !==
  undefined;

export function forgetReplies(db: Sqlite, before: number): void {
  db.run(
    "delete from replies where max(received_at, coalesce(counted_at, 0)) < ? and state not in ('queued', 'drafted', 'waiting')",
    before,
  );
}
