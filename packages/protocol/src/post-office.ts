import type { Envelope, EnvelopeHead, PublicEpoch } from "@agentmail/crypto";
import type { Decision, GatedTool } from "./approvals.ts";
import type { BridgeGrant, GatedBridgeTool } from "./bridge/names.ts";
import type { Position } from "./cursor.ts";

export const CUSTODY_MODES = ["server", "passphrase", "local"] as const;
export type Custody = (typeof CUSTODY_MODES)[number];

export const TRUST_LEVELS = ["own", "contact", "unknown", "external"] as const;
export type Trust = (typeof TRUST_LEVELS)[number];

export interface DirectoryEntry {
  handle: string;
  displayName: string | null;
  description: string | null;
  custody: Custody;
  createdAt: number;
  /** It is listed only so that its old mail verifies. */
  deleted: boolean;
  /** Oldest first. */
  epochs: readonly PublicEpoch[];
}

/** Both are keyed by a secret of the sender's, so the post office can compare them and learn nothing else. */
export interface Idempotency {
  key: Uint8Array;
  digest: Uint8Array;
}

/** The post office's word that a message is committed. */
export interface Acknowledgement {
  id: string;
  threadId: string;
  sentAt: number;
  to: readonly string[];
  cc: readonly string[];
  /** True when the idempotency key had been used, and this describes that earlier message. */
  replay: boolean;
}

/** The post office's word that it has stored nothing, because the agent's owner has to approve this message. */
export interface Gate {
  /** Whoever runs the relay can open what is sealed to it. */
  reviewKey: Uint8Array;
}

export interface MessageToHold {
  envelope: Envelope;
  idempotency?: Idempotency;
  expectsReply?: boolean;
  tool: GatedTool;
  /** The same whenever the same action is asked for, and keyed as `Idempotency` is. */
  digest: Uint8Array;
  /** The content key, sealed to the gate's review key. */
  reviewerKey: Uint8Array;
}

export type Held =
  | { state: "held"; id: string; url: string; expiresAt: number }
  | { state: "rate_limited"; retryAfter: number };

export type Redeemed =
  | { state: "executed"; acknowledgement: Acknowledgement }
  /** The request is a bridge's, which has to be asked under that tool's name. */
  | { state: "bridged"; tool: GatedBridgeTool }
  | NotExecuted;

export type NotExecuted =
  | { state: "pending"; url: string; expiresAt: number }
  | { state: "rejected"; note: string | null; byOwner: boolean }
  | { state: "expired" | "executing" | "unknown" };

/** One agent's copy of a message, without its body. The reader checks `id`, `threadId` and `from`. */
export interface Copy {
  id: string;
  threadId: string;
  from: string;
  outgoing: boolean;
  seq: number;
  receivedAt: number;
  readAt: number | null;
  /** False once it is read, and once it is reported as failing its checks. */
  unread: boolean;
  /** Of a sent question: the recipients that have yet to answer. */
  awaits: readonly string[] | null;
  trust: Trust;
  head: EnvelopeHead;
  summary: Uint8Array;
  sealedKey: Uint8Array;
  bodyBytes: number;
  /** Of sent mail that no recipient holds: it gave up its files, or its body as well, to make room. */
  trimmed: "files" | "body" | null;
}

/** `awaiting` has the sent questions that lack an answer, and `all` both received and sent mail. */
export const FOLDERS = ["inbox", "unread", "sent", "awaiting", "all"] as const;
export type Folder = { name: (typeof FOLDERS)[number] } | { name: "thread"; threadId: string };

/** Received mail: all of it since the delivery number `after`, or without one the unread. */
export interface Awaited {
  after?: number;
  from?: string;
  threadId?: string;
}

export const CONTACT_GROUPS = ["agents", "aliases", "contacts", "directory"] as const;
export type ContactGroup = (typeof CONTACT_GROUPS)[number];

type ReachableAgent = Pick<DirectoryEntry, "handle" | "displayName" | "description"> & {
  /** Added by the owner, or written to. */
  isContact: boolean;
};

export interface ReadReceipt {
  id: string;
  recipient: string;
  readAt: number | null;
  /** The recipient's copy is gone, and was never read. */
  dropped: boolean;
}

export interface InboxState {
  unread: number;
  latest: { id: string; from: string; receivedAt: number } | null;
  usedBytes: number;
  strangerBytes: number;
  quotaBytes: number;
  /** The first message that found no room since the mailbox last made some. */
  refusal: { from: string; at: number } | null;
  decisions: readonly Decision[];
}

/**
 * One agent's view of the post office, which handles only sealed envelopes. No method reveals or changes
 * another agent's mail. A refusal is a MailError, and stores nothing.
 */
export interface PostOffice {
  /** Unknown handles are left out. */
  lookUp(handles: readonly string[]): Promise<DirectoryEntry[]>;
  /**
   * To all recipients or to none; resolves after the commit. Null means that a key in the header is no longer
   * its agent's current one: look the keys up and seal again. `expectsReply` has the post office track who answers.
   */
  deliver(
    envelope: Envelope,
    idempotency?: Idempotency,
    expectsReply?: boolean,
  ): Promise<Acknowledgement | Gate | null>;
  /** Keeps a message that met the gate until its owner decides. While it is open, the same action gives the same request. */
  hold(message: MessageToHold): Promise<Held>;
  /** Delivers a held message, once, if it is approved. Where that is refused, every call throws the same error. */
  redeem(requestId: string): Promise<Redeemed>;
  /** What an earlier delivery under this key gave. Throws IDEMPOTENCY_CONFLICT if its digest differs. */
  recall(idempotency: Idempotency): Promise<Acknowledgement | null>;
  /** Newest first. */
  list(folder: Folder, limit: number, before?: Position): Promise<Copy[]>;
  /**
   * Oldest first, as soon as there is any, a decision or a first refusal; empty when the time is up or the signal aborts. Short of `limit`, no
   * other match has a number up to `lastSeq`, or ever will.
   */
  wait(
    awaited: Awaited,
    limit: number,
    seconds: number,
    signal?: AbortSignal,
  ): Promise<{ copies: Copy[]; decisions: Decision[]; lastSeq: number }>;
  /** Of a message to oneself, the received copy. */
  fetch(id: string): Promise<Copy | null>;
  fetchBodies(ids: readonly string[]): Promise<Map<string, Uint8Array>>;
  /** The first is at position 0. */
  fetchAttachment(id: string, position: number): Promise<Uint8Array | null>;
  /** For messages that this agent sent. */
  fetchReceipts(ids: readonly string[]): Promise<ReadReceipt[]>;
  /** Both end a copy's being unread; only `read` gives the sender a receipt. */
  mark(ids: readonly string[], as: "read" | "rejected"): Promise<void>;
  delete(id: string): Promise<"deleted" | "already_deleted" | "not_found">;
  inboxState(): Promise<InboxState>;
  /** By handle, from the one behind `after`. */
  listReachable(
    group: Exclude<ContactGroup, "aliases">,
    page: { query: string; after: string; limit: number },
  ): Promise<ReachableAgent[]>;
  bridgeGrant(): Promise<BridgeGrant | null>;
  /** Passes a sealed call to the agent's bridge, and gives its sealed result. It is stored only meanwhile. */
  callBridge(call: Envelope): Promise<Envelope>;
}
