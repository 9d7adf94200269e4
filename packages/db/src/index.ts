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
export * from "./queries/arrivals.ts";
export * from "./queries/attempts.ts";
export { type AuditPosition, type Author, appendAudit, forgetMessageEvents } from "./queries/audit.ts";
export * from "./queries/bridge-calls.ts";
export * from "./queries/bridges.ts";
export * from "./queries/callers.ts";
export * from "./queries/change-approvals.ts";
export { deleteCopies, markCopies, updateCopy } from "./queries/change-copies.ts";
export * from "./queries/change-tasks.ts";
export * from "./queries/chores.ts";
export * from "./queries/contacts.ts";
export * from "./queries/deliver.ts";
export * from "./queries/directory.ts";
export * from "./queries/domains.ts";
export * from "./queries/events.ts";
export * from "./queries/file-links.ts";
export * from "./queries/files.ts";
export * from "./queries/future-stamps.ts";
export * from "./queries/health.ts";
export * from "./queries/human.ts";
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
export * from "./queries/outbox.ts";
export * from "./queries/pairings.ts";
export * from "./queries/passkeys.ts";
export {
  addSigningKey,
  addStrikes,
  advanceMark,
  countStrangerPeers,
  findOwnRelay,
  findPeer,
  findPeersOf,
  forgetNonces,
  forgetStrangerPeers,
  LONGEST_WAIT_MS,
  listPeers,
  type Peer,
  rememberOwnUrl,
  savePeer,
  setDomainBlocked,
  sumStrangersStrikes,
  takeGreeting,
  takeNonce,
  updatePeer,
} from "./queries/peers.ts";
export * from "./queries/pins.ts";
export * from "./queries/presence.ts";
export * from "./queries/purge.ts";
export * from "./queries/push.ts";
export * from "./queries/reachable.ts";
export * from "./queries/read-approvals.ts";
export * from "./queries/read-copies.ts";
export * from "./queries/read-tasks.ts";
export * from "./queries/recovery-codes.ts";
export * from "./queries/relay-page.ts";
export * from "./queries/remote-contacts.ts";
export * from "./queries/retention.ts";
export * from "./queries/schema-version.ts";
export type { Search } from "./queries/search.ts";
export * from "./queries/sent-tasks.ts";
export { describeServer, measureDatabase } from "./queries/server-facts.ts";
export { listServerKeyrings } from "./queries/server-keyrings.ts";
export * from "./queries/sessions.ts";
export * from "./queries/supervision.ts";
export * from "./queries/team-tasks.ts";
export * from "./queries/tokens.ts";
export * from "./queries/transit.ts";
export * from "./queries/unlock-attempts.ts";
export * from "./queries/vault.ts";
export * from "./queries/webhooks.ts";
export * from "./reserve.ts";
