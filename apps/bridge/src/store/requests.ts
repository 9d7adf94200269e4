// Gated actions. The bridge's own row says what was proposed and whether it is spent; the relay has no say in either.
import type { BridgeAction, ErrorBody, GatedBridgeTool, ResultOf } from "@agentmail/protocol";
import type { NewEvent } from "../providers/calendar-provider.ts";
import type { Outgoing } from "./outgoing.ts";
import type { Sqlite } from "./sqlite.ts";

/** What is carried out. All that matters of it is in the action that the owner is shown. */
export type Plan =
  | MailPlan
  | { kind: "trash_messages"; messages: number[] }
  | { kind: "junk_messages"; messages: number[]; folder: string }
  | { kind: "trash_folder"; folder: string; contents: string[] }
  | { kind: "one_click"; url: string }
  | { kind: "create_event"; event: NewEvent }
  | { kind: "delete_event"; ref: string; isSeries: boolean; told: string[] }
  | Upload
  | { kind: "trash_file"; ref: string };

export interface MailPlan {
  kind: "mail";
  mail: Outgoing;
  answers?: number;
  /** The saved draft that it was taken from. */
  draft?: number;
  /** The owner has put another text in place of the one that was proposed. */
  isEdited?: true;
  /** The rule that wrote it. With `isAuto`, nobody was asked and the relay knows of no such request. */
  rule?: { name: string; isAuto: boolean; hasGap: boolean };
}

export type FileSource = { registered: string } | { message: number; attachment: string };

export interface Upload {
  kind: "upload";
  source: FileSource;
  name: string;
  sha256: string;
}

export type Executed = Extract<ResultOf<"send_mail">, { status: "executed" }>;

export type Ending =
  | { state: "executed"; outcome: Executed }
  | { state: "failed"; outcome: ErrorBody }
  | { state: "unknown"; outcome: null };

export interface NewRequest {
  id: string;
  /** The bridge's own handle for a rule's reply. */
  agent: string;
  tool: GatedBridgeTool | "rule_reply";
  account: number;
  action: BridgeAction;
  plan: Plan;
  expiresAt: number;
}

export type HeldRequest = NewRequest & {
  /** By which the provider knows what is or was being made: a Message-ID, an event's key, a file's id. Null until it is tried. */
  trace: string | null;
  /** In base64: a sent message whose copy in Sent is still owed. */
  unfiled: string | null;
  /** Once it has one, it is never carried out. */
  decision: "rejected" | "expired" | "withdrawn" | null;
  /** The owner's with a rejection, or why it was withdrawn. */
  note: string | null;
  /** For the owner, and so neither guarded nor masked: why it failed, is delayed, or missed some recipients. */
  reason: string | null;
  /** Those that certainly did nothing, and when the next is due. */
  attempts: number;
  retryAt: number | null;
  /** Once the owner wants it asked for again: "asked", and then the new request's id, or "over" if there is none. */
  renewal: string | null;
  /** By the owner's word to the bridge itself, with no passkey. */
  isApprovedHere: boolean;
} & (Ending | { state: "held" | "executing"; outcome: null });

function select(db: Sqlite, condition: string, ...values: (string | number)[]): HeldRequest[] {
  const columns =
    "id, agent, tool, account, action, plan, state, outcome, unfiled, decision, note, reason, attempts, renewal";
  return db
    .all<HeldRequest & Record<"action" | "plan" | "outcome", string>>(
      `select ${columns}, is_approved_here as isApprovedHere, retry_at as retryAt, expires_at as expiresAt,
        message_id as trace from requests where ${condition}`,
      ...values,
    )
    .map((row) => ({
      ...row,
      action: JSON.parse(row.action),
      plan: JSON.parse(row.plan),
      outcome: JSON.parse(row.outcome),
      isApprovedHere: Boolean(row.isApprovedHere),
    }));
}

export const findRequest = (db: Sqlite, id: string) => select(db, "id = ?", id)[0];

/** Those that a crash or a lost connection left half done. */
export const listUnfinished = (db: Sqlite) => select(db, "state = 'executing' or unfiled is not null");

const AT_RELAY = "json_extract(plan, '$.rule.isAuto') is not 1";
const RENEWABLE = `tool in ('send_mail', 'reply_mail', 'rule_reply') and ${AT_RELAY}
  and (decision = 'expired' or state = 'failed') and renewal is null`;

/** Those that wait for the owner, or for another attempt. Oldest first. */
export const listUndecided = (db: Sqlite) =>
  select(db, `state = 'held' and decision is null and ${AT_RELAY} order by rowid`);

export const listRenewable = (db: Sqlite, since: number) =>
  select(db, `${RENEWABLE} and expires_at > ?`, since);

export const listRenewing = (db: Sqlite) => select(db, "renewal = 'asked' order by rowid");

/** Those whose end the relay has yet to hear of. */
export const listUnreported = (db: Sqlite) =>
  select(
    db,
    `not is_reported and (state in ('executed', 'failed', 'unknown') or decision = 'withdrawn') and ${AT_RELAY}`,
  );

/** Mail that answers that message, and is out or may be. */
export const listAnswers = (db: Sqlite, message: number) =>
  select(
    db,
    "state in ('executing', 'executed', 'unknown') and json_extract(plan, '$.answers') = ?",
    message,
  );

/** False if the id is taken, which leaves the earlier request as it is. */
export function insertRequest(db: Sqlite, { id, agent, tool, account, action, plan, expiresAt }: NewRequest) {
  const values = [id, agent, tool, account, JSON.stringify(action), JSON.stringify(plan), expiresAt];
  return (
    db.run(
      "insert or ignore into requests (id, agent, tool, account, action, plan, expires_at, state) values (?, ?, ?, ?, ?, ?, ?, 'held')",
      ...values,
    ).changes > 0
  );
}

const changeUndecided = (db: Sqlite, id: string, change: string, ...values: (string | null)[]) =>
  db.run(`update requests set ${change} where id = ? and state = 'held' and decision is null`, ...values, id)
    .changes > 0;

/** This and the next two change nothing, and give false, where the request is decided or spent. */
export const markDecided = (
  db: Sqlite,
  id: string,
  decision: NonNullable<HeldRequest["decision"]>,
  note: string | null = null,
) => changeUndecided(db, id, "decision = ?, note = ?", decision, note);

export const amendRequest = (db: Sqlite, { id, action, plan }: NewRequest) =>
  changeUndecided(db, id, "action = ?, plan = ?", JSON.stringify(action), JSON.stringify(plan));

export const markApprovedHere = (db: Sqlite, id: string) => changeUndecided(db, id, "is_approved_here = 1");

export function voidApprovalsHere(db: Sqlite): void {
  db.run("update requests set is_approved_here = 0 where state = 'held'");
}

export const markRenewed = (db: Sqlite, id: string) =>
  db.run(`update requests set renewal = 'asked' where id = ? and ${RENEWABLE}`, id).changes > 0;

/** For its renewal. */
export function replaceText(db: Sqlite, id: string, text: string): void {
  db.run(
    `update requests set action = json_set(action, '$.text', ?1),
      plan = json_set(plan, '$.mail.body', ?1, '$.isEdited', json('true')) where id = ?2 and ${RENEWABLE}`,
    ...[text, id],
  );
}

export function finishRenewal(db: Sqlite, id: string, renewedAs = "over"): void {
  db.run("update requests set renewal = ? where id = ?", renewedAs, id);
}

/** Does nothing if the request has moved on since it was read. */
export function markReported(db: Sqlite, { id, state }: HeldRequest): void {
  db.run("update requests set is_reported = 1 where id = ? and state = ?", id, state);
}

/** Only where it is certain that the attempt did nothing. */
export function putBack(db: Sqlite, id: string, retryAt: number, reason: string): void {
  db.run(
    "update requests set state = 'held', message_id = null, attempts = attempts + 1, retry_at = ?, reason = ? where id = ?",
    ...[retryAt, reason, id],
  );
}

export function noteReason(db: Sqlite, id: string, reason: string | null): void {
  db.run("update requests set reason = ?, is_reported = 0 where id = ?", reason, id);
}

/** True for the first caller only. It is on the disk when this returns. */
export function spendRequest(db: Sqlite, id: string): boolean {
  return db.run("update requests set state = 'executing' where id = ? and state = 'held'", id).changes > 0;
}

/** Before the provider is asked, so that whatever happens then can be looked for. */
export function leaveTrace(db: Sqlite, id: string, trace: string): string {
  db.run("update requests set message_id = ? where id = ?", trace, id);
  return trace;
}

export function endRequest(
  db: Sqlite,
  id: string,
  { state, outcome }: Ending,
  unfiled: string | null = null,
): void {
  db.run(
    "update requests set state = ?, outcome = ?, unfiled = ? where id = ?",
    state,
    JSON.stringify(outcome),
    unfiled,
    id,
  );
}

export function forgetRequests(db: Sqlite, before: number): void {
  db.run("delete from requests where expires_at < ?", before);
}

export const ruleOf = ({ plan }: Pick<NewRequest, "plan">) => (plan.kind === "mail" ? plan.rule : undefined);
