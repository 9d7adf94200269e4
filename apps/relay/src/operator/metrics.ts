import { lastPurge, listInstances, measureOutbox, measureStorage } from "@agentmail/db";
import { VERSION } from "@agentmail/protocol";
import { family, gauge } from "../platform/monitoring/prometheus.ts";
import type { Relay, RelayParts } from "../platform/relay.ts";

async function storeMetrics({ db, settings, clock }: RelayParts): Promise<string> {
  const [storage, purgedAt, running, outbox] = await Promise.all([
    measureStorage(db),
    lastPurge(db),
    listInstances(db),
    measureOutbox(db),
  ]);
  return [
    gauge("accounts", "Accounts.", storage.accounts),
    gauge("agents", "Agents.", storage.agents),
    gauge("mail_bytes", "Mail in all mailboxes, counting each copy.", storage.mailBytes),
    gauge("database_bytes", "The database's size on disk.", storage.databaseBytes),
    gauge("storage_budget_bytes", "STORAGE_BUDGET_BYTES, or 0.", settings.storageBudgetBytes),
    gauge("last_purge_timestamp_seconds", "When a purge last finished, or 0.", (purgedAt ?? 0) / 1000),
    gauge("instances", "Relays running on this Postgres.", running.length),
    family("outbox_messages", "gauge", "Messages that wait for other relays, counting each recipient.", [
      ['{status="queued"}', outbox.queued],
      ['{status="awaiting_acceptance"}', outbox.awaiting],
    ]),
    gauge(
      "outbox_oldest_seconds",
      "The age of the oldest that is queued, or 0.",
      Math.max(clock() - (outbox.oldestAt ?? clock()), 0) / 1000,
    ),
    gauge("peers", "Other relays that this one knows.", outbox.peers),
    gauge(
      "peers_failing",
      "Those that have something queued, and whose last request failed.",
      outbox.failing,
    ),
  ].join("");
}

/** Answers without the database too, which is when it is needed most. */
export async function renderMetrics(relay: Relay): Promise<string> {
  const store = await storeMetrics(relay).catch((error) => relay.log.fault("metrics.failed", error));
  const trouble = await relay.storage.recheck({ isIdle: false });
  return [
    family("build_info", "gauge", "The release.", [[`{version="${VERSION}"}`, 1]]),
    gauge("database_up", "Whether the database answered.", store ? 1 : 0),
    gauge("database_writable", "0 while the database is known to be full or read-only.", trouble ? 0 : 1),
    store ?? "",
    relay.processMetrics
      ? `${relay.traffic}${gauge("waiters", "Open waits for mail.", relay.waiters.size)}${relay.processMetrics()}`
      : "",
  ].join("");
}
