import type { Argon2id, Keyring, Primitives } from "@agentmail/crypto";
import type { Author, Broadcast, Database, DeliveryLimits, Guess, KeyHolder } from "@agentmail/db";
import type { FetchPublic } from "@agentmail/outbound";
import type { Clock, DirectoryEntry, Domains, Log } from "@agentmail/protocol";
import type QuickLRU from "quick-lru";
import type { DashboardFiles } from "./dashboard-files.ts";
import type { StorageWatch } from "./monitoring/storage-watch.ts";
import type { Traffic } from "./monitoring/traffic.ts";
import type { Usage } from "./monitoring/usage.ts";
import type { CallLimit } from "./queues/call-limit.ts";
import type { MailboxQueue } from "./queues/mailbox-queue.ts";
import type { Slots } from "./queues/slots.ts";
import type { Settings } from "./settings.ts";
import type { Vault } from "./vault.ts";
import type { WaitRoster } from "./wakeups/wait-roster.ts";
import type { Wakeups } from "./wakeups/wakeups.ts";

/** What an entry point supplies. */
export interface RelayParts {
  db: Database;
  /** With the address that the entry point settled on. */
  settings: Settings & { publicUrl: string };
  /** ENCRYPTION_KEY, and then the previous ones. */
  encryptionKeys: [Uint8Array, ...Uint8Array[]];
  /** Among the relays on one database. */
  instanceId: string;
  isEmbedded: boolean;
  /** Any of these opens the admin routes. */
  adminTokens: readonly string[];
  primitives: Primitives;
  argon2id: Argon2id;
  dashboard: DashboardFiles;
  fetchPublic: FetchPublic;
  /** Whoever works the webhooks' queue should look at it now. */
  onWebhookQueued(): void;
  /** The same for what waits for other relays. */
  onOutboxQueued(): void;
  /** Where other relays reach it, if that is not `publicUrl`. */
  federationUrl?: string;
  broadcast?: Broadcast;
  /** On Workers, where one request must not wait on another's promise, which may be cancelled and never settle. */
  isolatesRequests?: boolean;
  /** On Workers: keeps the request's database open for work that goes on behind the start of its answer. */
  outlastAnswer?(work: Promise<void>): void;
  /** On Workers, where only a stream of their own kind is sent with its length. */
  answerStream?(length: number): TransformStream<Uint8Array, Uint8Array>;
  /** Absent where no one process serves for long, and so has nothing worth counting. */
  processMetrics?(): string;
  clock: Clock;
  log: Log;
}

/** What an entry point knows about one request. */
export interface Bindings {
  clientAddress?: string;
  /** Breaks the connection, so that an answer which failed half-way is not taken for a whole one. */
  hangUp?(): void;
  /** The body, read only as fast as it is taken. Node 20's web stream would buffer all that arrives. */
  bodyChunks?(): AsyncIterable<Uint8Array>;
}

/** All that a running relay holds. Whatever other relays must see is in the database, not here. */
export interface Relay extends RelayParts {
  /** How envelopes and key epochs name this relay. It stays the same when the domain changes. */
  id: string;
  secret: Uint8Array;
  domains: Domains;
  /** Why it takes no part in federation, where `domains` has no `public`. */
  obstacle?: string;
  deliveryLimits: DeliveryLimits;
  echoKeyring: Keyring;
  /** Unwrapped keyrings of agents in server custody, by handle. */
  keyrings: QuickLRU<string, Keyring>;
  /** What was true when a send last looked. Nothing is done or shown on their word: the commit checks them. */
  hints: {
    /** By the hash of the API key. */
    callers: QuickLRU<string, KeyHolder>;
    recipients: QuickLRU<string, DirectoryEntry>;
    /** The remote handle of an address on another relay. */
    addresses: QuickLRU<string, string>;
    /** By account. */
    aliases: QuickLRU<string, Guess["aliases"]>;
  };
  vault: Vault;
  callLimit: CallLimit;
  /** Of the keys that an agent has other relays asked for. */
  remoteLookUps: CallLimit;
  mailboxQueue: Pick<MailboxQueue, "run">;
  wakeups: Wakeups;
  roster: WaitRoster;
  waiters: Slots;
  searches: Slots;
  bridgeCalls: Slots;
  /** Lets other requests run in the midst of a long one. */
  pause?(): Promise<void>;
  traffic: Traffic;
  storage: StorageWatch;
  usage: Usage;
}

export function author({ clock }: Pick<RelayParts, "clock">, actor: string): Author {
  return { actor, now: clock() };
}
