import type { Reader } from "@agentmail/reader";
import { openAccount } from "../core/mail-account.ts";
import { mayDownload } from "../mail/pacing.ts";
import { syncIndex } from "../mail/sync-index.ts";
import { listAccounts, type StoredAccount } from "../store/accounts.ts";
import { configure } from "../store/audit-log.ts";
import type { BridgeProfile } from "../store/profile.ts";
import { indexedFolders } from "../store/search-index.ts";
import type { Sqlite } from "../store/sqlite.ts";
import { openOrRenewIndex, renewIndex } from "./index-file.ts";
import { isRunning } from "./status.ts";
import { withProviders } from "./with-provider.ts";

/** So that a running bridge never waits long for its turn to write. */
const PER_COMMIT = 200;
const PROGRESS_MS = 500;

export interface IndexProgress {
  address: string;
  indexed: number;
  remaining: number;
  /** The provider's allowance for today is used up. */
  isPaused?: boolean;
}

/** False if the index is damaged. */
function empty(index: Sqlite, accounts: StoredAccount[]): boolean {
  const some = "delete from documents where id in (select id from documents where account = ? limit ?)";
  try {
    if (index.first<{ quick_check: string }>("pragma quick_check(1)")?.quick_check !== "ok") return false;
    for (const { id } of accounts) {
      while (index.run(some, id, PER_COMMIT).changes === PER_COMMIT);
      index.run("delete from folders where account = ?", id);
    }
    return true;
  } catch {
    return false;
  }
}

function progressOf(index: Sqlite, { id, address }: StoredAccount): IndexProgress {
  const folders = indexedFolders(index, id);
  return {
    address,
    indexed: folders.reduce((sum, { count }) => sum + count, 0),
    remaining: folders.reduce((sum, { remaining }) => sum + (remaining ?? 0), 0),
  };
}

/** Of one mail account, or of all. A running bridge is left to rebuild it, and then `rebuilt` is null. */
export async function reindex(
  profile: BridgeProfile,
  only: StoredAccount | undefined,
  reader: Reader,
  onProgress: (progress: IndexProgress) => void,
): Promise<{ rebuilt: IndexProgress[] | null }> {
  const { db, folder } = profile;
  let accounts = only ? [only] : listAccounts(db);
  // Asked first, because a running bridge lets go of its lock while it takes up a new file.
  const isLeftToBridge = await isRunning(folder);
  // While a provider is away, the index is all that there is to search.
  if (!isLeftToBridge) {
    for (const stored of accounts.filter(({ indexed }) => indexed.length > 0))
      await withProviders(openAccount(profile, stored), ({ provider }) => provider.folders());
  }
  let index = await openOrRenewIndex(profile);
  if (!empty(index, accounts)) {
    index.close();
    index = await renewIndex(profile);
    accounts = listAccounts(db);
  }
  try {
    configure(db, { action: "reindex", account: only?.address }, () => {});
    if (isLeftToBridge) return { rebuilt: null };
    const rebuilt = [];
    for (const stored of accounts.filter(({ indexed }) => indexed.length > 0)) {
      const account = openAccount(profile, stored);
      const timer = setInterval(() => onProgress(progressOf(index, stored)), PROGRESS_MS);
      await withProviders(account, () =>
        syncIndex({ db: profile.db, index, reader, clock: Date.now }, account, new AbortController().signal),
      ).finally(() => clearInterval(timer));
      rebuilt.push({
        ...progressOf(index, stored),
        isPaused: !mayDownload({ db, clock: Date.now }, stored.id),
      });
    }
    return { rebuilt };
  } finally {
    index.close();
  }
}
