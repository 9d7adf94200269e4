import type { Argon2id, Keyring, Primitives } from "@agentmail/crypto";
import type { Author, Broadcast, Database, DeliveryLimits } from "@agentmail/db";
import type { FetchPublic } from "@agentmail/outbound";
import type { Clock, Domains, Log } from "@agentmail/protocol";
import type QuickLRU from "quick-lru";
import type { Vault } from "./custody/vault.ts";
import type { DashboardFiles } from "./dashboard/routes.ts";
import type { StorageWatch } from "./operation/storage-watch.ts";
import type { Traffic } from "./operation/traffic.ts";
import type { Usage } from "./operation/usage.ts";
import type { MailboxQueue } from "./post-office/mailbox-queue.ts";
import type { Settings } from "./settings.ts";
import type { CallLimit } from "./tools/call-limit.ts";
import type { Slots } from "./tools/slots.ts";
import type { Wakeups } from "./waiting/wakeups.ts";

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
  broadcast?: Broadcast;
  /** On Workers, where one request must not wait on another's promise, which may be cancelled and never settle. */
  isolatesRequests?: boolean;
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
  domains: Domains;
  deliveryLimits: DeliveryLimits;
  echoKeyring: Keyring;
  /** Unwrapped keyrings of agents in server custody, by handle. */
  keyrings: QuickLRU<string, Keyring>;
  vault: Vault;
  callLimit: CallLimit;
  mailboxQueue: Pick<MailboxQueue, "run">;
  wakeups: Wakeups;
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
