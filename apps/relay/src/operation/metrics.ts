import { lastPurge, listInstances, measureStorage } from "@agentmail/db";
import { VERSION } from "@agentmail/protocol";
import type { Relay, RelayParts } from "../relay.ts";
import { family, gauge } from "./prometheus.ts";

async function storeMetrics({ db, settings }: RelayParts): Promise<string> {
  const [storage, purgedAt, running] = await Promise.all([
    measureStorage(db),
    lastPurge(db),
    listInstances(db),
  ]);
  return [
    gauge("accounts", "Accounts.", storage.accounts),
    gauge("agents", "Agents.", storage.agents),
    gauge("mail_bytes", "Mail in all mailboxes, counting each copy.", storage.mailBytes),
    gauge("database_bytes", "The database's size on disk.", storage.databaseBytes),
    gauge("storage_budget_bytes", "STORAGE_BUDGET_BYTES, or 0.", settings.storageBudgetBytes),
    gauge("last_purge_timestamp_seconds", "When a purge last finished, or 0.", (purgedAt ?? 0) / 1000),
    gauge("instances", "Relays running on this Postgres.", running.length),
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
