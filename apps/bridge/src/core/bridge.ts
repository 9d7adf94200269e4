import type { FetchPublic } from "@agentmail/outbound";
import { type Clock, forbidden, type Log } from "@agentmail/protocol";
import type { Reader } from "@agentmail/reader";
import type { Guard } from "@agentmail/reader/guard";
import type { BridgeProfile } from "../store/profile.ts";
import type { Condition, Pairing } from "../store/settings.ts";
import type { Sqlite } from "../store/sqlite.ts";
import type { MailAccount } from "./mail-account.ts";
import type { RelayLink } from "./relay/link.ts";

/** All that a running bridge holds. */
export interface Bridge extends BridgeProfile {
  pairing: Pairing;
  relay: RelayLink;
  index: Sqlite;
  reader: Reader;
  guard: Guard;
  accounts: Map<number, MailAccount>;
  /** The requests that this process is carrying out. */
  executing: Map<string, Promise<void>>;
  condition: Condition;
  /** Has the condition saved, and the relay told of it. */
  reportSoon(): void;
  /** Checks the open requests and the reply rules now. */
  wakeRequestLoops(): void;
  fetchPublic: FetchPublic;
  /** The hosts that `fetchPublic` lets pass although they are not public. */
  outboundHosts: readonly string[];
  clock: Clock;
  log: Log;
}

export const dryRun = () => forbidden("The bridge is in a dry run: it has recorded this, and done nothing.");
