import { recordDomain } from "@agentmail/db";
import { LIMITS } from "@agentmail/protocol";
import QuickLRU from "quick-lru";
import { databaseVault } from "./identity/custody/database-vault.ts";
import { checkEncryptionKeys } from "./identity/custody/encryption-keys.ts";
import { loadRelaySecret } from "./identity/custody/relay-secret.ts";
import { loadEchoKeyring } from "./mail/post-office/echo.ts";
import { StorageWatch } from "./platform/monitoring/storage-watch.ts";
import { Traffic } from "./platform/monitoring/traffic.ts";
import { Usage } from "./platform/monitoring/usage.ts";
import { publicDomainOf } from "./platform/public-domain.ts";
import { CallLimit } from "./platform/queues/call-limit.ts";
import { MailboxQueue } from "./platform/queues/mailbox-queue.ts";
import { Slots } from "./platform/queues/slots.ts";
import { takingTurns } from "./platform/queues/turns.ts";
import { author, type Relay, type RelayParts } from "./platform/relay.ts";
import { MemoryVault } from "./platform/vault.ts";
import { pollingWakeups } from "./platform/wakeups/polling-wakeups.ts";
import { WaitRoster } from "./platform/wakeups/wait-roster.ts";
import { SharedWakeups } from "./platform/wakeups/wakeups.ts";

const REMOTE_LOOK_UPS_PER_MINUTE = 60;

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
  const identity = await loadRelaySecret(parts);
  const echoKeyring = await loadEchoKeyring({ ...parts, id: identity.id });
  const coordinated = coordination(parts);
  const { domain, obstacle } = publicDomainOf(settings, parts.federationUrl ?? settings.publicUrl);
  return {
    ...parts,
    ...identity,
    obstacle,
    domains: {
      current: settings.domain,
      public: domain,
      former: await recordDomain(db, author(parts, "relay"), settings.domain),
    },
    deliveryLimits: {
      quota: settings.quotaBytes,
      strangerShare: LIMITS.strangerShare,
      strangerAccountShare: LIMITS.strangerAccountShare,
      ownShare: LIMITS.ownShare,
      questionShare: LIMITS.questionShare,
      queueShare: LIMITS.queueShare,
      dailyLimit: settings.dailySendLimit,
      ownerQuota: settings.ownerQuotaBytes,
      ownerDailyLimit: settings.ownerDailySendLimit,
      loopLimit: settings.loopLimit,
      loopSeconds: LIMITS.loopMinutes * 60,
      bridgedCopies: LIMITS.bridgedCopies,
      uploadSeconds: LIMITS.uploadMinutes * 60,
    },
    echoKeyring,
    keyrings: new QuickLRU({ maxSize: 1_000 }),
    hints: {
      callers: new QuickLRU({ maxSize: 1_000 }),
      recipients: new QuickLRU({ maxSize: 1_000 }),
      addresses: new QuickLRU({ maxSize: 1_000 }),
      aliases: new QuickLRU({ maxSize: 100 }),
    },
    vault: settings.vault === "database" ? databaseVault(parts) : new MemoryVault(settings.vaultTtlMs, clock),
    callLimit: new CallLimit(settings.callsPerMinute, clock),
    remoteLookUps: new CallLimit(settings.callsPerMinute && REMOTE_LOOK_UPS_PER_MINUTE, clock),
    ...coordinated,
    roster: new WaitRoster(parts, () => parts.isEmbedded || coordinated.wakeups.peers?.presence === "none"),
    waiters: new Slots(LIMITS.waitersPerAgent),
    searches: new Slots(LIMITS.searchesPerAgent),
    bridgeCalls: new Slots(LIMITS.bridgeCallsPerAgent),
    traffic: new Traffic(),
    storage,
  };
}
