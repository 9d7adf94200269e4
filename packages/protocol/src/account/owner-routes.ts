// The routes under /v1/account that take the sign-in cookie or an issuer's JWT, and no token. OpenAPI comes from here.
import * as z from "zod";
import { loginLinkResponse } from "../admin.ts";
import { rejectionRequest } from "../approvals.ts";
import { fileToUpload } from "../tools/attachments.ts";
import { activityQuery, exportReport } from "./activity.ts";
import { newTokenRequest } from "./agents.ts";
import * as approvals from "./approval-replies.ts";
import { batchApprovalRequest, editedApprovalRequest } from "./approvals.ts";
import { newBridgeRequest, vouchRequest } from "./bridges.ts";
import { confirmAgentRequest, confirmBridgeRequest } from "./confirmations.ts";
import { newKeys, rewrapRequest, unlockRequest } from "./custody.ts";
import { peerBlockRequest } from "./federation.ts";
import { seenNoticesRequest } from "./notices.ts";
import { consentDecision, consentRequest } from "./oauth.ts";
import * as owner from "./owner-replies.ts";
import { pushRequest } from "./push.ts";
import {
  accountLimitsRequest,
  agentLimitsRequest,
  invitationRequest,
  suspensionRequest,
} from "./relay-page.ts";
import * as replies from "./replies.ts";
import { itemsOf, pageOf, type Route, route } from "./routes.ts";
import {
  assertionRequest,
  deleteAccountRequest,
  linkJwtRequest,
  newPasskeyRequest,
  renameRequest,
} from "./sign-in.ts";
import { teamTasksQuery } from "./team.ts";
import { attachmentQuery, browseQuery, mailSearch } from "./webmail.ts";

const text = z.string();
const MADE = { status: 201 } as const;
const PAIRING = { reply: replies.pairing, ...MADE };
const FINGERPRINT = { reply: z.object({ fingerprint: text }) };
/** Whose shape another specification or another route gives. */
const ANY = z.looseObject({});
const CALL = { input: ANY, reply: z.object({ result: z.unknown() }) };
const TASK_STATE = { reply: owner.teamTask.pick({ id: true, state: true, holder: true }) };

export const OWNER_ROUTES: Record<string, Route> = {
  list_tokens: route("GET /tokens", "Lists the account's tokens", { reply: itemsOf(replies.tokenSummary) }),
  create_token: route("POST /tokens", "Makes an account token", {
    input: newTokenRequest,
    reply: replies.issuedToken,
    ...MADE,
  }),
  revoke_token: route("DELETE /tokens/{id}", "Revokes an account token"),
  rename: route("PUT /name", "Renames the account", { input: renameRequest }),
  delete: route("DELETE /", "Deletes the account", { input: deleteAccountRequest }),
  get_attention: route("GET /attention", "Counts what waits for the owner", { reply: approvals.attention }),
  list_activity: route("GET /activity", "Lists the audit log", {
    input: activityQuery,
    reply: owner.activityPage,
  }),
  note_export: route("POST /activity/exports", "Notes an export", { input: exportReport }),
  list_directory: route("GET /directory", "Lists the listed agents", pageOf(owner.listedAgent)),

  list_approvals: route("GET /approvals", "Lists approval requests", {
    reply: z.object({ pending: z.array(approvals.ownersSummary), recent: z.array(approvals.ownersSummary) }),
  }),
  get_approval: route("GET /approvals/{id}", "Gives a request", { reply: approvals.approvalDetail }),
  get_approval_file: route("GET /approvals/{id}/files/{file}", "Gives a request's file", { bytes: "reply" }),
  approve: route("POST /approvals/{id}/approve", "Approves a request", {
    input: editedApprovalRequest.partial({ text: true }),
  }),
  approve_several: route("POST /approvals/approve", "Approves several", {
    input: batchApprovalRequest,
    reply: approvals.batchApproval,
  }),
  reject: route("POST /approvals/{id}/reject", "Rejects a request", { input: rejectionRequest }),
  renew_approval: route("POST /approvals/{id}/renew", "Has a bridge ask again"),
  list_notices: route("GET /notices", "Lists the notices of reply rules", { reply: approvals.noticeList }),
  see_notices: route("POST /notices/seen", "Marks notices as seen", { input: seenNoticesRequest }),

  list_bridges: route("GET /bridges", "Lists bridges", { reply: approvals.bridgeList }),
  pair_bridge: route("POST /bridges", "Gives a bridge's pairing code", {
    input: newBridgeRequest,
    ...PAIRING,
  }),
  revoke_bridge: route("DELETE /bridges/{handle}", "Revokes a bridge"),
  vouch: route("POST /bridges/{handle}/passkeys", "Vouches for the account's passkeys", {
    input: vouchRequest,
  }),
  confirm_agent: route("POST /confirmations/agent", "Takes a key that a command made", {
    input: confirmAgentRequest,
    ...MADE,
  }),
  confirm_bridge: route("POST /confirmations/bridge", "Takes a code that a command made", {
    input: confirmBridgeRequest,
    ...MADE,
  }),
  get_pairing: route("GET /pairings/{id}", "Says whether a code was used", { reply: owner.pairingState }),
  pair_again: route("POST /pairings/restart/{handle}", "Gives a code for new local keys", PAIRING),

  list_apps: route("GET /agents/{handle}/apps", "Lists an agent's OAuth apps", {
    reply: itemsOf(owner.connectedApp),
  }),
  revoke_app: route("DELETE /agents/{handle}/apps/{id}", "Revokes an app"),
  review_consent: route("POST /oauth/review", "Gives what the consent page shows", {
    input: consentRequest,
    reply: owner.consentReview,
  }),
  decide_consent: route("POST /oauth/decide", "Allows or denies an app", {
    input: consentDecision,
    reply: z.object({ redirect: text }),
  }),
  release_loop: route("DELETE /agents/{handle}/loop", "Releases the loop brake"),
  send_test: route("POST /agents/{handle}/test-message", "Sends the agent a test", {
    reply: z.object({ id: text }),
    ...MADE,
  }),
  get_keyring: route("GET /agents/{handle}/keyring", "Gives a wrapped keyring", {
    reply: z.object({ wrapped_keyring: text, epoch: z.int(), key_id: text, now: z.number() }),
  }),
  rewrap_keyring: route("PUT /agents/{handle}/keyring", "Changes a passphrase", { input: rewrapRequest }),
  rotate_keyring: route("POST /agents/{handle}/keyring/rotate", "Starts a new key pair", FINGERPRINT),
  restart_keyring: route("POST /agents/{handle}/keyring/restart", "Starts over with new keys", {
    input: newKeys,
    ...FINGERPRINT,
  }),
  unlock_keyring: route("POST /agents/{handle}/keyring/unlock", "Unlocks an agent", {
    input: unlockRequest,
    reply: z.object({ unlocked_until: text }),
  }),
  lock_keyring: route("POST /agents/{handle}/keyring/lock", "Locks an agent"),

  list_mail: route("GET /agents/{handle}/mail", "Lists an agent's mail, or that of human", {
    input: browseQuery,
    reply: owner.webmailPage,
  }),
  search_mail: route("POST /agents/{handle}/mail/search", "Takes one step of a search", {
    input: mailSearch,
    reply: owner.searchPage,
  }),
  get_attachment: route("GET /agents/{handle}/attachment", "Gives a small file", {
    input: attachmentQuery,
    reply: z.object({ base64: text }),
  }),
  get_file: route("GET /agents/{handle}/mail/file", "Gives any file", {
    input: attachmentQuery,
    bytes: "reply",
  }),
  upload_file: route("PUT /agents/{handle}/mail/file", "Takes a file to attach", {
    input: fileToUpload,
    bytes: "request",
    reply: z.object({ file_id: text, name: text, content_type: text, size: z.int(), sha256: text }),
  }),
  call_tool: route(
    "POST /agents/{handle}/tools/{name}",
    "Calls a tool as the agent, with that tool's shapes",
    CALL,
  ),
  call_post_office: route(
    "POST /agents/{handle}/post/{operation}",
    "Calls the post office as the agent",
    CALL,
  ),
  get_human: route("GET /agents/human", "Gives the owner's own mailbox", { reply: owner.humanDetail }),
  clear_human: route("POST /agents/human/mail/clear", "Deletes its read mail", {
    reply: z.object({ deleted: z.int() }),
  }),

  list_team: route("GET /team/agents", "Lists the agents at work", pageOf(owner.teamMember)),
  list_team_tasks: route("GET /team/tasks", "Lists unfinished tasks", {
    ...pageOf(owner.teamTask),
    input: teamTasksQuery,
  }),
  list_finished_tasks: route("GET /team/tasks/finished", "Lists the last finished", {
    reply: pageOf(owner.teamTask).reply,
  }),
  get_stuck: route("GET /team/stuck", "Gives what is stuck", { reply: owner.stuckWork }),
  release_task: route("POST /team/tasks/{id}/release", "Releases a task", TASK_STATE),
  cancel_task: route("POST /team/tasks/{id}/cancel", "Cancels a task", TASK_STATE),

  list_sign_in_methods: route("GET /sign-in-methods", "Lists the ways to sign in", {
    reply: owner.signInMethods,
  }),
  start_passkey: route("POST /passkeys/options", "Gives WebAuthn's creation options", { reply: ANY }),
  add_passkey: route("POST /passkeys", "Adds a passkey", {
    input: newPasskeyRequest,
    reply: owner.recoveryCodes.extend({ passkey_check: text.optional() }),
    ...MADE,
  }),
  remove_passkey: route("DELETE /passkeys/{id}", "Removes a passkey"),
  start_passkey_check: route("POST /passkey-check/options", "Gives WebAuthn's request options", {
    reply: ANY,
  }),
  check_passkey: route("POST /passkey-check", "Gives the value for X-Passkey-Check", {
    input: assertionRequest,
    reply: z.object({ passkey_check: text }),
  }),
  make_recovery_codes: route("POST /recovery-codes", "Replaces the recovery codes", {
    reply: owner.recoveryCodes,
    ...MADE,
  }),
  cancel_recovery: route("DELETE /recovery", "Cancels the operator's recovery"),
  link_identity: route("POST /identities", "Links a JWT's subject", { input: linkJwtRequest, ...MADE }),
  link_provider: route("POST /identities/provider", "Starts linking at the provider", {
    reply: z.object({ url: text }),
  }),
  unlink_identity: route("DELETE /identities/{id}", "Unlinks an identity"),
  end_other_sessions: route("DELETE /other-sessions", "Signs other browsers out"),
  get_push: route("GET /push", "Gives the state of Web Push", { reply: owner.pushState }),
  start_push: route("PUT /push", "Turns notifications on", { input: pushRequest }),
  resume_push: route("POST /push/resume", "Ties them to this session", { input: pushRequest }),
  stop_push: route("DELETE /push", "Turns them off", { input: pushRequest }),

  get_relay: route("GET /relay", "Gives the relay's use, to its owner", { reply: owner.relayOverview }),
  list_accounts: route("GET /relay/accounts", "Lists accounts", pageOf(owner.managedAccount)),
  list_managed_agents: route(
    "GET /relay/accounts/{id}/agents",
    "Lists an account's agents",
    pageOf(owner.managedAgent),
  ),
  link_account: route("POST /relay/accounts/{id}/login-links", "Gives a sign-in link", {
    reply: loginLinkResponse,
    ...MADE,
  }),
  suspend_account: route("PUT /relay/accounts/{id}/suspension", "Suspends or restores an account", {
    input: suspensionRequest,
  }),
  limit_account: route("PUT /relay/accounts/{id}/limits", "Limits an account", {
    input: accountLimitsRequest,
  }),
  delete_managed_account: route("DELETE /relay/accounts/{id}", "Deletes an account", {
    input: deleteAccountRequest,
  }),
  limit_agent: route("PUT /relay/agents/{handle}/limits", "Limits an agent", { input: agentLimitsRequest }),
  list_invitations: route("GET /relay/invitations", "Lists open invitations", {
    reply: itemsOf(owner.invitation),
  }),
  invite: route("POST /relay/invitations", "Makes an invitation", {
    input: invitationRequest,
    reply: loginLinkResponse,
    ...MADE,
  }),
  revoke_invitation: route("DELETE /relay/invitations/{id}", "Withdraws an invitation"),
  get_federation: route("GET /relay/federation", "Gives the relay's domain", {
    reply: owner.federationOverview,
  }),
  rotate_signing_key: route("POST /relay/federation/rotate-key", "Rotates its signing key"),
  list_peers: route("GET /relay/peers", "Lists other relays", pageOf(owner.peerSummary)),
  retry_peer: route("POST /relay/peers/{id}/retry", "Tries a relay now"),
  block_peer: route("PUT /relay/peers/{id}/block", "Blocks or unblocks a relay", { input: peerBlockRequest }),
  trust_peer: route("POST /relay/peers/{id}/trust", "Trusts a relay's present keys"),
};

/** The shapes that several routes share, under the names that generated clients show. */
export const NAMED_SHAPES: Record<string, z.ZodType> = {
  Agent: replies.agentSummary,
  AgentUsage: replies.agentUsage,
  ApiKey: replies.apiKeySummary,
  IssuedApiKey: replies.issuedApiKey,
  Token: replies.tokenSummary,
  Contact: replies.correspondent,
  ContactRequest: replies.pendingContact,
  Alias: replies.alias,
  WebhookState: replies.webhookState,
  SavedWebhook: replies.savedWebhook,
  WebhookDelivery: replies.webhookDelivery,
  WebhookDeliveryPage: replies.webhookDeliveryPage,
  Approval: approvals.ownersSummary,
  Bridge: approvals.bridgeSummary,
  RuleNotice: approvals.ruleNotice,
  ActivityEntry: owner.activityEntry,
  TeamTask: owner.teamTask,
  Message: owner.webmailMessage,
  Peer: owner.peerSummary,
  Pairing: replies.pairing,
  Event: replies.accountEvent,
};
