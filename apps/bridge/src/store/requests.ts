// Gated actions. The bridge's own row says what was proposed and whether it is spent; the relay has no say in either.
import type { BridgeAction, ErrorBody, GatedBridgeTool, ResultOf } from "@agentmail/protocol";
import type { NewEvent } from "../providers/calendar-provider.ts";
import type { Outgoing } from "../sending/compose.ts";
import type { Sqlite } from "./sqlite.ts";

/** What is carried out. All that matters of it is in the action that the owner is shown. */
export type Plan =
  | MailPlan
  | { kind: "trash_messages"; messages: number[] }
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
  /** Once it has one, it is never carried out. A renewed draft goes on as a new request. */
  decision: "rejected" | "expired" | "renewed" | null;
  /** The owner's, with a rejection. */
  note: string | null;
  /** By the owner's word to the bridge itself, with no passkey. */
  isApprovedHere: boolean;
} & (Ending | { state: "held" | "executing"; outcome: null });

function select(db: Sqlite, condition: string, ...values: (string | number)[]): HeldRequest[] {
  const columns =
    "id, agent, tool, account, action, plan, state, outcome, unfiled, decision, note, is_approved_here as isApprovedHere";
  return db
    .all<HeldRequest & Record<"action" | "plan" | "outcome", string>>(
      `select ${columns}, expires_at as expiresAt, message_id as trace from requests where ${condition}`,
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

/** Those that wait for the owner, or for their agent to use the approval. Oldest first. */
export const listUndecided = (db: Sqlite) =>
  select(
    db,
    "state = 'held' and decision is null and json_extract(plan, '$.rule.isAuto') is not 1 order by rowid",
  );

export const listExpiredDrafts = (db: Sqlite, since: number) =>
  select(db, "state = 'held' and tool = 'rule_reply' and decision = 'expired' and expires_at > ?", since);

/** False if the id is taken, which leaves the earlier request as it is. */
export function insertRequest(
  db: Sqlite,
  { id, agent, tool, account, action, plan, expiresAt }: NewRequest,
): boolean {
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
  decision: "rejected" | "expired",
  note: string | null = null,
) => changeUndecided(db, id, "decision = ?, note = ?", decision, note);

export const amendRequest = (db: Sqlite, { id, action, plan }: NewRequest) =>
  changeUndecided(db, id, "action = ?, plan = ?", JSON.stringify(action), JSON.stringify(plan));

export const markApprovedHere = (db: Sqlite, id: string) => changeUndecided(db, id, "is_approved_here = 1");

export function voidApprovalsHere(db: Sqlite): void {
  db.run("update requests set is_approved_here = 0 where state = 'held'");
}

export const markRenewed = (db: Sqlite, id: string) =>
  db.run(
    "update requests set decision = 'renewed' where id = ? and tool = 'rule_reply' and decision = 'expired'",
    id,
  ).changes > 0;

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
