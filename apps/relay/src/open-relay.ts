import { recordDomain } from "@agentmail/db";
import { LIMITS } from "@agentmail/protocol";
import QuickLRU from "quick-lru";
import { databaseVault } from "./custody/database-vault.ts";
import { checkEncryptionKeys } from "./custody/encryption-keys.ts";
import { MemoryVault } from "./custody/vault.ts";
import { StorageWatch } from "./operation/storage-watch.ts";
import { Traffic } from "./operation/traffic.ts";
import { Usage } from "./operation/usage.ts";
import { loadEchoKeyring } from "./post-office/echo.ts";
import { MailboxQueue } from "./post-office/mailbox-queue.ts";
import { author, type Relay, type RelayParts } from "./relay.ts";
import { CallLimit } from "./tools/call-limit.ts";
import { Slots } from "./tools/slots.ts";
import { takingTurns } from "./tools/turns.ts";
import { pollingWakeups } from "./waiting/polling-wakeups.ts";
import { SharedWakeups } from "./waiting/wakeups.ts";

function coordination(parts: RelayParts): Pick<Relay, "mailboxQueue" | "wakeups" | "pause" | "usage"> {
  const usage = new Usage(parts.clock);
  if (parts.isolatesRequests)
    return { mailboxQueue: { run: (_, write) => write() }, wakeups: pollingWakeups, usage };
  const queue = new MailboxQueue();
  const run: MailboxQueue["run"] = (handles, write) =>
    queue.run(handles, write).finally(() => usage.noteChange());
  return { mailboxQueue: { run }, wakeups: new SharedWakeups(parts), pause: takingTurns(), usage };
}

/** Readies a relay on a migrated database. */
export async function openRelay(given: RelayParts): Promise<Relay> {
  const storage = new StorageWatch(given);
  const parts = { ...given, log: storage.watching(given.log) };
  const { db, settings, clock } = parts;
  await checkEncryptionKeys(parts);
  const echoKeyring = await loadEchoKeyring(parts);
  return {
    ...parts,
    domains: {
      current: settings.domain,
      former: await recordDomain(db, author(parts, "relay"), settings.domain),
    },
    deliveryLimits: {
      quota: settings.quotaBytes,
      strangerShare: LIMITS.strangerShare,
      strangerAccountShare: LIMITS.strangerAccountShare,
      ownShare: LIMITS.ownShare,
      questionShare: LIMITS.questionShare,
      dailyLimit: settings.dailySendLimit,
      loopLimit: settings.loopLimit,
      loopSeconds: LIMITS.loopMinutes * 60,
    },
    echoKeyring,
    keyrings: new QuickLRU({ maxSize: 1_000 }),
    vault: settings.vault === "database" ? databaseVault(parts) : new MemoryVault(settings.vaultTtlMs, clock),
    callLimit: new CallLimit(settings.callsPerMinute, clock),
    ...coordination(parts),
    waiters: new Slots(LIMITS.waitersPerAgent),
    searches: new Slots(LIMITS.searchesPerAgent),
    bridgeCalls: new Slots(LIMITS.bridgeCallsPerAgent),
    traffic: new Traffic(),
    storage,
  };
}
