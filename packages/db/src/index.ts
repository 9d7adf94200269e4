export { isRefusedStatement } from "./batch.ts";
export { examineStore, rebuildIndexes } from "./damage/examine.ts";
export {
  type Broadcast,
  type Connection,
  type Database,
  DatabaseSetupError,
  type Snapshot,
} from "./database.ts";
export * from "./queries/accounts.ts";
export * from "./queries/activity.ts";
export * from "./queries/agent-overview.ts";
export * from "./queries/agents.ts";
export * from "./queries/aliases.ts";
export * from "./queries/api-keys.ts";
export { type AuditPosition, type Author, appendAudit, forgetMessageEvents } from "./queries/audit.ts";
export * from "./queries/bridge-calls.ts";
export * from "./queries/bridged-copies.ts";
export * from "./queries/bridges.ts";
export * from "./queries/callers.ts";
export * from "./queries/change-approvals.ts";
export { deleteCopy, markCopies } from "./queries/change-copies.ts";
export * from "./queries/chores.ts";
export * from "./queries/contacts.ts";
export * from "./queries/deliver.ts";
export * from "./queries/directory.ts";
export * from "./queries/domains.ts";
export * from "./queries/future-stamps.ts";
export * from "./queries/health.ts";
export * from "./queries/idempotency.ts";
export * from "./queries/identities.ts";
export { fetchInboxState, hasRefusedSince, type InboxRow, refusalOf } from "./queries/inbox-state.ts";
export * from "./queries/instances.ts";
export * from "./queries/invitations.ts";
export * from "./queries/key-state.ts";
export * from "./queries/keyrings.ts";
export * from "./queries/last-seqs.ts";
export * from "./queries/loops.ts";
export * from "./queries/notices.ts";
export * from "./queries/oauth.ts";
export * from "./queries/oversight.ts";
export * from "./queries/pairings.ts";
export * from "./queries/passkeys.ts";
export * from "./queries/pins.ts";
export * from "./queries/purge.ts";
export * from "./queries/push.ts";
export * from "./queries/reachable.ts";
export * from "./queries/read-approvals.ts";
export * from "./queries/read-copies.ts";
export * from "./queries/recovery-codes.ts";
export * from "./queries/retention.ts";
export * from "./queries/schema-version.ts";
export type { Search } from "./queries/search.ts";
export { describeServer, measureDatabase } from "./queries/server-facts.ts";
export { listServerKeyrings } from "./queries/server-keyrings.ts";
export * from "./queries/sessions.ts";
export * from "./queries/supervision.ts";
export * from "./queries/unlock-attempts.ts";
export * from "./queries/vault.ts";
export * from "./queries/webhooks.ts";
export * from "./reserve.ts";
