export * from "./account/activity.ts";
export * from "./account/address-book.ts";
export * from "./account/agents.ts";
export * from "./account/approval-replies.ts";
export * from "./account/approvals.ts";
export * from "./account/attempt.ts";
export * from "./account/bridges.ts";
export * from "./account/confirmation-link.ts";
export * from "./account/confirmations.ts";
export * from "./account/custody.ts";
export * from "./account/federation.ts";
export { INVISIBLE } from "./account/fields.ts";
export * from "./account/named-page.ts";
export * from "./account/notices.ts";
export * from "./account/oauth.ts";
export * from "./account/owner-replies.ts";
export * from "./account/owner-routes.ts";
export * from "./account/pages.ts";
export * from "./account/passkey-check.ts";
export * from "./account/push.ts";
export * from "./account/relay-page.ts";
export * from "./account/replies.ts";
export * from "./account/routes.ts";
export * from "./account/sign-in.ts";
export * from "./account/team.ts";
export * from "./account/webhooks.ts";
export * from "./account/webmail.ts";
export * from "./address.ts";
export * from "./admin.ts";
export * from "./admin-routes.ts";
export * from "./api-key.ts";
export * from "./approvals.ts";
export * from "./attachment-names.ts";
export * from "./back-off.ts";
export * from "./bridge/action.ts";
export * from "./bridge/names.ts";
export * from "./bridge/relay-wire.ts";
export { type OutsideMessage, type OutsideRow, outside } from "./bridge/results.ts";
export * from "./bridge/tools.ts";
export * from "./bridge/warnings.ts";
export * from "./client-snippets.ts";
export * from "./cursor.ts";
export * from "./deadline.ts";
export * from "./errors.ts";
export * from "./federation/reasons.ts";
export * from "./federation/wire.ts";
export * from "./file-errors.ts";
export { CHUNKS_AT_ONCE, type UploadedFile } from "./files.ts";
export * from "./json-scanner.ts";
export * from "./limits.ts";
export * from "./local-pins.ts";
export * from "./log.ts";
export * from "./loopback.ts";
export * from "./pairing.ts";
export * from "./parties.ts";
export * from "./post-office.ts";
export {
  type Acknowledgement,
  type AgentPresence,
  type Awaited,
  CONTACT_GROUPS,
  type ContactGroup,
  type Copy,
  CUSTODY_MODES,
  type Custody,
  type DirectoryEntry,
  type Folder,
  type Gate,
  type Held,
  type Idempotency,
  type InboxState,
  type MessageToHold,
  type NotExecuted,
  type ReadReceipt,
  type Trust,
  type Undelivered,
  type Upload,
} from "./post-office-fields.ts";
export * from "./remote-post-office.ts";
export * from "./scopes.ts";
export {
  TASK_ACTIONS,
  type TaskAction,
  type TaskChange,
  type TaskState,
  type TaskStatus,
  type TaskUpdate,
} from "./tasks.ts";
export * from "./text.ts";
export * from "./time.ts";
export { parseArguments } from "./tools/arguments.ts";
export { type Attachment, type FileReference, fileToUpload } from "./tools/attachments.ts";
export * from "./tools/catalogue.ts";
export { requestId } from "./tools/fields.ts";
export type { ShownOriginal } from "./tools/forwarded.ts";
export * from "./tools/json-schema.ts";
export { findLongList } from "./tools/list-limits.ts";
export * from "./tools/registry.ts";
export type { Badge, RowError, ShownMessage } from "./tools/results.ts";
export * from "./tools/tool-arguments.ts";
export * from "./version.ts";
export * from "./wire.ts";
export { bytes as base64Bytes, envelope as envelopeJson } from "./wire-fields.ts";
