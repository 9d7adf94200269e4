// What `bridge status` reports. It reads the bridge's own files, and asks neither the relay nor a provider.
import { formatTime, MINUTE } from "@agentmail/protocol";
import { summarizeTelegram } from "../automation/telegram/summary.ts";
import { pinnedPasskeys } from "../core/relay/passkeys.ts";
import { lapsed, repairCommand } from "../core/sign-in/credential.ts";
import { listAccounts, type StoredAccount } from "../store/accounts.ts";
import { readAuditLog } from "../store/audit-log.ts";
import { listGrants } from "../store/grants.ts";
import { countQueued } from "../store/outbox.ts";
import { type BridgeProfile, bridgeCommand, lockProfile, openIndex, pairingOf } from "../store/profile.ts";
import { folderStatus, indexedFolders } from "../store/search-index.ts";
import { readSetting } from "../store/settings.ts";
import { listSignIns } from "../store/sign-ins.ts";
import { countWithheld } from "../store/withheld.ts";
import { fingerprintOfBridge } from "./pair.ts";

/** Several check-ins. */
const SILENCE_MS = 3 * MINUTE;
/** Another command that asks the same holds the lock for a moment. */
const LOCK_TIMEOUT_MS = 200;

export async function isRunning(folder: string): Promise<boolean> {
  const unlock = await lockProfile(folder, LOCK_TIMEOUT_MS);
  unlock?.();
  return unlock === null;
}

/** By mail account. Null if the index cannot be read. */
async function readIndex(profile: BridgeProfile, accounts: StoredAccount[]) {
  const index = await openIndex(profile).catch(() => null);
  try {
    return index && new Map(accounts.map(({ id }) => [id, indexedFolders(index, id)]));
  } catch {
    return null;
  } finally {
    index?.close();
  }
}

/** Also those of a calendar or Drive, which no job of the bridge would report. */
const lapsedSignIns = ({ db, folder }: BridgeProfile, { id, address }: StoredAccount) =>
  listSignIns(db, id).map(
    ({ kind, refusal }) =>
      refusal && `${address}: ${lapsed(kind, refusal.reason, repairCommand(folder, address, kind))}`,
  );

export async function statusOf(profile: BridgeProfile, now: number) {
  const { db, folder } = profile;
  const command = (words: string) => bridgeCommand(folder, words);
  const { handle, url } = pairingOf(profile);
  const running = await isRunning(folder);
  const condition = readSetting(db, "condition");
  // What a bridge found before it stopped may have been mended since.
  const live = running ? condition : undefined;
  const stored = listAccounts(db);
  const index = await readIndex(profile, stored);

  const accounts = stored.map(({ id, address, watched, indexed }) => ({
    ...{ account_id: id, address, watched, problem: live?.problems[id] ?? null },
    index: indexed.map((path) => folderStatus(index?.get(id) ?? [], path)),
  }));
  const grants = listGrants(db).map(({ agent, account, toolsets, address }) => ({
    address,
    ...{ agent, account: stored.find(({ id }) => id === account)?.address ?? "", toolsets },
    problem: live?.agentProblems[agent] ?? null,
  }));
  const contactAt = condition?.contactAt ?? null;
  const isSilent = running && (contactAt === null || now - contactAt > SILENCE_MS);
  const relay = {
    url,
    contact_at: formatTime(contactAt),
    problem: live?.relayProblem ?? (isSilent ? "The bridge has had no answer from the relay lately." : null),
  };
  const passkeys = pinnedPasskeys(db).passkeys.length;
  const telegram = summarizeTelegram(db, now, live);
  const problems = [
    !running && `The bridge is not running. Start it with: ${command("run")}`,
    relay.problem,
    live?.guardProblem,
    telegram?.problem,
    passkeys === 0 &&
      `No passkey is pinned, so nothing can be approved. Pair again with: ${command("setup --code CODE")}`,
    accounts.length === 0 && `There is no mail account. Add one with: ${command("accounts add ADDRESS")}`,
    ...new Set([
      ...accounts.map(({ address, problem }) => problem && `${address}: ${problem}`),
      ...stored.flatMap((account) => lapsedSignIns(profile, account)),
    ]),
    grants.length === 0 && `No agent has a grant. Give one with: ${command("grant AGENT")}`,
    ...new Set(grants.map(({ agent, problem }) => problem && `${agent}: ${problem}`)),
    !index && `The index is damaged. Rebuild it with: ${command("reindex")}`,
  ].filter((problem) => typeof problem === "string");

  return {
    ...{ ok: problems.length === 0, running, dry_run: live?.isDryRun ?? false },
    ...{ handle, fingerprint: fingerprintOfBridge(profile), folder, passkeys, relay, accounts, grants },
    ...{ queued: countQueued(db), withheld: countWithheld(db) },
    ...{ downloads: readSetting(db, "downloads") ?? null, telegram, problems },
  };
}

export async function telegramStatus({ db, folder }: BridgeProfile) {
  const running = await isRunning(folder);
  return {
    telegram: summarizeTelegram(db, Date.now(), running ? readSetting(db, "condition") : undefined),
    running,
  };
}

export function readLog({ db }: BridgeProfile, limit: number, before?: number) {
  const found = readAuditLog(db, limit + 1, before);
  const entries = found.slice(-limit).map((entry) => ({ ...entry, at: formatTime(entry.at) }));
  const next_before = found.length > limit ? (entries[0]?.id ?? null) : null;
  return { entries, has_more: next_before !== null, next_before };
}
