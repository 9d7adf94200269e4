import { type Database, measureDatabase } from "@agentmail/db";
import { DAY } from "@agentmail/protocol";
import type { Relay } from "../relay.ts";
import type { Settings } from "../settings.ts";
import { STORAGE_ADVICE } from "./storage-watch.ts";

const WARNING_SHARE = 0.7;
const SHORTER_RETENTIONS = [45, 30];

function remedy(readTtlDays: number): string {
  const shorter = SHORTER_RETENTIONS.find((days) => days < readTtlDays);
  if (!shorter)
    return "Read mail is kept for 30 days or less already, so lower DEFAULT_QUOTA_BYTES or move to a larger database.";
  const then = shorter === 45 ? ", and if that is not enough to 30" : "";
  return `Shorten READ_TTL_DAYS from ${readTtlDays} to ${shorter}${then}. That applies to stored mail, whose space Postgres then uses again.`;
}

/** Undefined with no budget, and while there is room in it. */
export async function storageWarning({
  db,
  settings,
}: {
  db: Database;
  settings: Settings;
}): Promise<string | undefined> {
  const budget = settings.storageBudgetBytes;
  const share = budget && (await measureDatabase(db)) / budget;
  if (share < WARNING_SHARE) return undefined;
  return `The database takes ${Math.floor(share * 100)}% of STORAGE_BUDGET_BYTES. ${remedy(settings.readTtlMs / DAY)}`;
}

/** For the relay's owner, in the dashboard. */
export async function storageNotice(relay: Relay): Promise<string | undefined> {
  const trouble = await relay.storage.recheck({ isIdle: false });
  return trouble ? STORAGE_ADVICE[trouble] : storageWarning(relay);
}
