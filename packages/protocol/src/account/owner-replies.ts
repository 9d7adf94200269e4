// The answers of the other routes that take no account token. The dashboard takes only their types.
import * as z from "zod";
import { TASK_STATES } from "../tasks.ts";
import { deliveryStatus, shownMessage } from "../tools/results.ts";
import { SCOPES } from "./agents.ts";
import { agentDetail, agentSummary, agentUsage } from "./replies.ts";

export const activityEntry = z.object({
  id: z.number(),
  at: z.string(),
  action: z.string(),
  handle: z.string().nullable(),
  target: z.string().nullable(),
  /** Of the API key, app, passkey, identity, invitation, bridge or account, where it is known. */
  target_name: z.string().nullable(),
  /** An API key's last four characters, which tell it from the one that it replaced. */
  key_hint: z.string().nullable(),
  peers: z.array(z.string()),
  /** `name` is that of the API key or the account. */
  actor: z.object({ kind: z.string(), name: z.string().nullable() }),
});
export type ActivityEntry = z.infer<typeof activityEntry>;

/** A page may be short, or empty, and still go on. */
export const activityPage = z.object({
  entries: z.array(activityEntry),
  next_before: z.number().nullable(),
});
export type ActivityPage = z.infer<typeof activityPage>;

export const listedAgent = z.object({
  handle: z.string(),
  address: z.string(),
  display_name: z.string().nullable(),
  description: z.string().nullable(),
  account: z.string(),
  fingerprint: z.string(),
});
export type ListedAgent = z.infer<typeof listedAgent>;

export const peerSummary = z.object({
  id: z.string(),
  domain: z.string(),
  url: z.string(),
  relay_id: z.string(),
  blocked: z.boolean(),
  /** Its domain now names another relay. */
  replaced: z.boolean(),
  /** The last request to it failed. */
  failing: z.boolean(),
  /** Messages that wait for it, and those of them that wait for an owner there. */
  queued: z.number(),
  awaiting_acceptance: z.number(),
  oldest_queued_at: z.string().nullable(),
  last_contact_at: z.string().nullable(),
  retry_at: z.string().nullable(),
  last_error: z.object({ code: z.string(), message: z.string(), at: z.string() }).nullable(),
});
export type PeerSummary = z.infer<typeof peerSummary>;

export const federationOverview = z.object({
  domain: z.string().nullable(),
  /** Why the relay takes no part, where it has no domain. */
  obstacle: z.string().nullable(),
  relay_id: z.string(),
  key_number: z.number(),
});
export type FederationOverview = z.infer<typeof federationOverview>;

export const humanDetail = agentDetail.extend({
  /** The ids of the questions and tasks that wait for the person's answer. */
  unanswered: z.array(z.string()),
});
export type HumanDetail = z.infer<typeof humanDetail>;

export const consentReview = z.object({
  /** The client's own word. */
  client_name: z.string(),
  /** The host that publishes its metadata document; null if it registered itself. */
  published_by: z.string().nullable(),
  /** Who gets the access: a host, or an app's scheme. */
  returns_to: z.string(),
  /** Whether that is a program on the person's own machine. */
  is_local: z.boolean(),
  /** Set when the request cannot be granted: the reason, and the address that tells the client. */
  problem: z.object({ message: z.string(), redirect: z.string() }).nullable(),
});
export type ConsentReview = z.infer<typeof consentReview>;

export const connectedApp = z.object({
  id: z.string(),
  name: z.string(),
  returns_to: z.string(),
  scope: z.enum(SCOPES),
  created_at: z.string(),
  last_used_at: z.string().nullable(),
});
export type ConnectedApp = z.infer<typeof connectedApp>;

export const pushState = z.object({
  public_key: z.string(),
  /** The SHA-256 of each one's address, in hex. The address itself would let a stolen cookie silence it. */
  browsers: z.array(z.string()),
});
export type PushState = z.infer<typeof pushState>;

export const relayOverview = z.object({
  accounts: z.number(),
  agents: z.number(),
  /** Counts each party's copy, as quotas do. */
  mail_bytes: z.number(),
  database_bytes: z.number(),
  /** For the agents of accounts other than the owner's. */
  default_quota_bytes: z.number(),
  default_daily_limit: z.number(),
});
export type RelayOverview = z.infer<typeof relayOverview>;

export const managedAccount = z.object({
  id: z.string(),
  name: z.string(),
  is_owner: z.boolean(),
  suspended: z.boolean(),
  created_at: z.string(),
  last_sign_in_at: z.string().nullable(),
  agents: z.number(),
  agent_limit: z.number().nullable(),
  mail_bytes: z.number(),
});
export type ManagedAccount = z.infer<typeof managedAccount>;

export const managedAgent = z.object({
  handle: z.string(),
  address: z.string(),
  usage: agentUsage,
  default_limits: z.object({ daily_limit: z.number(), quota_bytes: z.number() }),
  own_limits: z.object({ daily_limit: z.number().nullable(), quota_bytes: z.number().nullable() }),
});
export type ManagedAgent = z.infer<typeof managedAgent>;

export const invitation = z.object({
  id: z.string(),
  note: z.string().nullable(),
  created_at: z.string(),
  expires_at: z.string(),
});
export type Invitation = z.infer<typeof invitation>;

export const signInMethods = z.object({
  /** A passkey works only at its `host`. */
  passkeys: z.array(
    z.object({
      id: z.string(),
      name: z.string(),
      host: z.string(),
      created_at: z.string(),
      last_used_at: z.string().nullable(),
    }),
  ),
  recovery_codes_left: z.number(),
  /** `signs_in` is for those of the relay's provider, which are the ones that a browser can use. */
  identities: z.array(
    z.object({
      id: z.string(),
      issuer: z.string(),
      label: z.string(),
      signs_in: z.boolean(),
      created_at: z.string(),
    }),
  ),
});
export type SignInMethods = z.infer<typeof signInMethods>;

/** Null when the codes that were printed earlier still stand. */
export const recoveryCodes = z.object({
  recovery_codes: z.array(z.string()).nullable(),
});
export type RecoveryCodes = z.infer<typeof recoveryCodes>;

export const teamMember = agentSummary.extend({
  /** It has a `wait_for_mail` open. */
  waiting: z.boolean(),
  tasks_held: z.number(),
});
export type TeamMember = z.infer<typeof teamMember>;

/** A task, or a question. Parties are addresses. */
export const teamTask = z.object({
  id: z.string(),
  thread_id: z.string(),
  /** Null where the relay cannot open it. */
  subject: z.string().nullable(),
  from: z.string(),
  /** A task's candidates, or those who owe a question's answer. */
  to: z.array(z.string()),
  state: z.enum(TASK_STATES),
  holder: z.string().nullable(),
  /** Only of the account's own agents. */
  holder_last_seen_at: z.string().nullable(),
  updated_at: z.string(),
  stuck: z.enum(["unclaimed", "silent", "unanswered"]).nullable(),
  /** The account's mailbox that has a copy: an agent's handle, or `human`. */
  copy: z.object({ handle: z.string(), outgoing: z.boolean() }),
  can_release: z.boolean(),
  can_cancel: z.boolean(),
});
export type TeamTask = z.infer<typeof teamTask>;

/** Each list has the first few of its kind. */
export const stuckWork = z.object({
  tasks: z.array(teamTask),
  more_tasks: z.boolean(),
  /** Those that refuse mail for lack of room, or that the loop brake stopped. */
  agents: z.array(agentSummary),
  approvals_waiting: z.number(),
});
export type StuckWork = z.infer<typeof stuckWork>;

/** `read` says whether the agent has read it. */
export const webmailMessage = shownMessage.extend({
  thread_id: z.string(),
  outgoing: z.boolean(),
  /** In searches, and where it was asked for: a line of the body, unless that cannot be shown. */
  preview: z.string().nullable().optional(),
  /** Of sent mail. */
  recipients: z.array(
    z.object({
      address: z.string(),
      status: deliveryStatus,
      read_at: z.string().nullable(),
      reason: z.string().optional(),
    }),
  ),
});
export type WebmailMessage = z.infer<typeof webmailMessage>;

export const webmailPage = z.object({
  /** Newest first. */
  messages: z.array(webmailMessage),
  next_before: z.string().nullable(),
  locked: z.boolean(),
});
export type WebmailPage = z.infer<typeof webmailPage>;

/** One step of a search. While there is a `next_before`, older mail is unsearched, even if nothing was found. */
export const searchPage = webmailPage.extend({
  /** How many messages this step went through. */
  searched: z.number(),
  /** How many of them did not open, and so may have been missed. */
  unreadable: z.number(),
});
export type SearchPage = z.infer<typeof searchPage>;

export const pairingState = z.object({
  /** Null until a machine has used the code. */
  fingerprint: z.string().nullable(),
});
export type PairingState = z.infer<typeof pairingState>;
