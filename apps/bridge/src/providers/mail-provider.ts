// What the bridge needs of a mail account. A refusal is a ProviderError.
import type { MAIL_ORDERS } from "@agentmail/protocol";

export type FolderRole = "inbox" | "sent" | "drafts" | "trash" | "junk" | "archive" | "all";

export interface MailFolder {
  /** In Unicode, with "/" between levels whatever the server's own delimiter. The inbox is "INBOX". */
  path: string;
  role: FolderRole | null;
  /** Only where counts were asked for. */
  total?: number;
  unread?: number;
}

/** Where a message is now. A move may change it. */
export interface Location {
  folder: string;
  /** Opaque, and unique in the account. Once it is void it never names another message. */
  ref: string;
}

export interface Flags {
  read: boolean;
  flagged: boolean;
  answered: boolean;
}

export interface Listed extends Location {
  /** Changes when every `ref` in the folder becomes void. */
  generation: string;
  /** A digest that is the same after a move, a copy or a new generation, and for Gmail under every label. */
  identity: string;
  receivedAt: number;
  /** Graph's is that of the stored item, which is only near that of the raw message. */
  size: number;
  flags: Flags;
  /** By an IMAP keyword. */
  isJunk?: true;
  /** Gmail's. */
  labels?: string[];
  /** The raw header block, cut at 64 KiB. Like every byte from outside, it has yet to pass the pipeline. */
  head: Uint8Array;
}

export interface Fetched extends Listed {
  raw: Uint8Array;
  /** False when `raw` was cut at the size that was asked for. */
  isWhole: boolean;
}

export type Order = (typeof MAIL_ORDERS)[number];

/** All of these must hold. */
export interface Criteria {
  /** Words or phrases, anywhere in the message. */
  terms?: readonly string[];
  /** The query as typed. Gmail is given this in place of `terms`, for its own syntax. */
  query?: string;
  from?: string;
  to?: string;
  subject?: string;
  /** Part of any address that it is from, to, or was delivered to. */
  party?: string;
  /** Of arrival, to the millisecond: `since` is inclusive and `until` is not. */
  since?: number;
  until?: number;
  unreadOnly?: boolean;
}

export interface Additions {
  /** Oldest first. */
  messages: Listed[];
  cursor: string;
  /** The cursor was void, so this is the first page of the whole folder. */
  restarted: boolean;
  /** Mail that was there before the cursor may be among them, because it has changed. */
  mayHoldOld?: boolean;
  /** How many more the new cursor would give now. */
  remaining: number;
}

export interface Refusal {
  address: string;
  /** The server's words. */
  reason: string;
}

interface Sent {
  refused: Refusal[];
  /** Only where the server has put a Message-ID of its own in place of the message's. */
  messageId?: string;
}

export interface Watcher {
  /** A hint to ask for additions. It is also given after every connection, the first included. */
  onChange(): void;
  /** Watching goes on: the provider connects again by itself, backing off. */
  onTrouble(error: ProviderError): void;
}

export interface MailProvider {
  /** Signs in to every server that the account names, and changes nothing. */
  check(): Promise<void>;
  folders(options?: { counts?: boolean }): Promise<MailFolder[]>;
  /** Whether `Criteria.query` is understood. */
  hasOwnSyntax(): Promise<boolean>;
  /** Mail that another program flagged as deleted is left out, here and everywhere. */
  list(
    folder: string,
    criteria: Criteria,
    page: { order: Order; offset: number; limit: number },
  ): Promise<{ messages: Listed[]; total: number }>;
  /** Those that still exist, in the order given. */
  describe(locations: readonly Location[]): Promise<Listed[]>;
  /** Those that still exist, a few at a time, so that memory is bounded. Nothing is marked read. */
  fetch(locations: readonly Location[], maxBytes: number): AsyncIterable<Fetched>;
  /** By the exact Message-ID, with its angle brackets. */
  find(folder: string, messageId: string): Promise<Listed[]>;
  /** The conversation that a message belongs to, in its folder, the inbox and Sent; oldest first, each identity once. */
  thread(location: Location): Promise<Listed[]>;

  /** A cursor behind all that the folder holds now. */
  endOf(folder: string): Promise<string>;
  /** What entered the folder after the cursor, or without one all of it. Rarely, a message comes a second time. */
  additions(folder: string, cursor: string | null, limit: number): Promise<Additions>;
  /** The `ref` of every message in the folder, in any order. */
  refs(folder: string): Promise<string[]>;
  /** Changes when mail enters the folder, or another folder takes its place. */
  fingerprint(folder: string): Promise<string>;
  /** Until the signal aborts. */
  watch(folder: string, watcher: Watcher, signal: AbortSignal): void;

  /** These three change nothing, and throw `message_missing`, if any of the messages is gone. */
  setFlags(locations: readonly Location[], flags: Partial<Flags>): Promise<void>;
  /** Gives the new places, in the order given. No other message is touched, and none is ever lost. */
  move(locations: readonly Location[], folder: string): Promise<Listed[]>;
  copy(locations: readonly Location[], folder: string): Promise<Listed[]>;
  /** Gives the folder with that role, which is made if the account has none. */
  folderFor(role: "sent" | "drafts" | "trash"): Promise<string>;
  createFolder(path: string): Promise<void>;
  /** With its subfolders. */
  renameFolder(path: string, newPath: string): Promise<void>;
  saveDraft(raw: Uint8Array): Promise<Listed>;

  /**
   * One attempt. It resolves once the server has taken the message for at least one recipient. Of its errors, only
   * `in_doubt` leaves it possible that the message went out. Nobody but the envelope's recipients gets it: Graph, which
   * goes by the header, refuses a message whose To or Cc names anyone else.
   */
  send(raw: Uint8Array, envelope: { from: string; to: readonly string[] }): Promise<Sent>;
  /** The copy in Sent of what was sent with this Message-ID, which the server may have replaced. */
  findSent(messageId: string): Promise<Listed | undefined>;
  /** Leaves exactly one copy in Sent, however often it is called, and whether or not the provider files its own. */
  fileSent(raw: Uint8Array, messageId: string): Promise<void>;

  close(): Promise<void>;
}

export type Fault =
  | "sign_in"
  | "connection"
  | "tls"
  /** The server has said to come back later. */
  | "busy"
  | "folder_missing"
  | "folder_exists"
  | "message_missing"
  | "item_missing"
  | "changed"
  | "refused"
  /** The server can search only for ASCII. */
  | "ascii_only"
  | "in_doubt";

/** Its message names the cause and the next step. It may quote a server, never a secret, and is not for logs. */
export class ProviderError extends Error {
  override readonly name = "ProviderError";
  readonly fault: Fault;

  constructor(fault: Fault, message: string) {
    super(message);
    this.fault = fault;
  }
}

export const refused = (message: string) => new ProviderError("refused", message);
export const unavailable = (message: string) => new ProviderError("connection", message);
export const busy = (message: string) => new ProviderError("busy", message);
export const inDoubt = (message: string) => new ProviderError("in_doubt", message);

export const hasFault = (error: unknown, ...faults: Fault[]): error is ProviderError =>
  error instanceof ProviderError && faults.includes(error.fault);

/** For a `catch`: this fault gives `fallback`, and any other error goes on. */
export const onFault =
  <Fallback>(fault: Fault, fallback: Fallback) =>
  (error: unknown): Fallback => {
    if (hasFault(error, fault)) return fallback;
    throw error;
  };

export const isBin = (role: FolderRole | null) => role === "trash" || role === "junk";
