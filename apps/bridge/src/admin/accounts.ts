import { isDeepStrictEqual } from "node:util";
import { refuse } from "@agentmail/keystore/refuse";
import { quote } from "@agentmail/protocol";
import { mailSignInOf } from "../core/sign-in/scopes.ts";
import { keepWatches, surveyFolder } from "../mail/arrivals.ts";
import { isPlainAddress } from "../platform/addresses.ts";
import { findFolder } from "../providers/folder-paths.ts";
import {
  type AccountSettings,
  deleteAccount,
  findAccount,
  imapOf,
  listAccounts,
  type StoredAccount,
} from "../store/accounts.ts";
import { configure } from "../store/audit-log.ts";
import { type BridgeProfile, bridgeCommand } from "../store/profile.ts";
import { dropOtherAccounts } from "../store/search-index.ts";
import { openOrRenewIndex } from "./index-file.ts";
import { type AccountOptions, isRenewed, saveOptions, withTrial } from "./trial.ts";

const MOST_ACCOUNTS = 20;
const MOST_FOLDERS = 20;
const LONGEST = { name: 100, signature: 2_000 };

/** By its address or its id. With neither, the only one. */
export function chooseAccount({ db, folder }: BridgeProfile, wanted?: string): StoredAccount {
  const accounts = listAccounts(db);
  const matches = ({ id, address }: StoredAccount) =>
    [String(id), address.toLowerCase()].includes(wanted?.trim().toLowerCase() ?? "");
  const [found, ...others] = wanted === undefined ? accounts : accounts.filter(matches);
  if (found && others.length === 0) return found;
  if (accounts.length === 0)
    throw refuse(
      `The bridge has no mail account. Add one with: ${bridgeCommand(folder, "accounts add ADDRESS")}`,
    );
  const addresses = accounts.map(({ address }) => address).join(", ");
  throw refuse(
    wanted === undefined
      ? `There are several mail accounts. Name one with --account: ${addresses}.`
      : `There is no mail account ${quote(wanted)}. Name one of: ${addresses}.`,
  );
}

export function requireAddress(address: string): void {
  if (!isPlainAddress(address)) throw refuse(`${quote(address)} is not an email address.`);
}

export function checkSettings(address: string, settings: AccountSettings): void {
  requireAddress(address);
  checkLimits(settings);
}

export function checkLimits({
  name,
  signature,
  watched,
  indexed,
}: Pick<AccountSettings, "name" | "signature" | "watched" | "indexed">): void {
  if (name !== null && (name.length > LONGEST.name || /[\p{Cc}\u2028\u2029]/u.test(name)))
    throw refuse(`The sender's name must be one line of at most ${LONGEST.name} characters.`);
  if (signature !== null && (signature.length > LONGEST.signature || /(?![\n\t])\p{Cc}/u.test(signature)))
    throw refuse(`The signature must be text of at most ${LONGEST.signature} characters.`);
  if (Math.max(watched.length, indexed.length) > MOST_FOLDERS)
    throw refuse(`At most ${MOST_FOLDERS} folders can be watched, and as many indexed.`);
}

/** Signs in to each server, and saves nothing. Gives the account's folders. */
export function tryAccount(profile: BridgeProfile, address: string, options: AccountOptions) {
  return withTrial(profile, address, options, async ({ provider }) => {
    await provider.check();
    return provider.folders();
  });
}

/** All but its passwords. */
export function describeAccount(account: StoredAccount) {
  const { imap = null, smtp = null, ca, filesOwnSent = null } = imapOf(account) ?? { filesOwnSent: true };
  const { id, address, provider, name, signature, watched, indexed, masked, region, calendar } = account;
  const { url = null, user = null } = calendar?.kind === "caldav" ? calendar : {};
  return {
    ...{ account_id: id, address, name, signature, imap, smtp },
    ...{ own_ca: ca !== undefined, files_sent: filesOwnSent, watched, indexed, masked, region },
    ...{ provider: provider.kind, sign_in: mailSignInOf(account) ?? "password" },
    calendar: calendar ? { kind: calendar.kind, zone: calendar.zone, url, user } : null,
    drive: account.drive ?? false,
  };
}

/** Adds a mail account, or changes the one with that address. Nothing is saved unless every server and folder answers. */
export async function putAccount(
  profile: BridgeProfile,
  address: string,
  settings: AccountOptions,
): Promise<StoredAccount> {
  const { db } = profile;
  checkSettings(address, settings);
  const others = listAccounts(db).filter(
    (account) => account.address.toLowerCase() !== address.toLowerCase(),
  );
  if (others.length >= MOST_ACCOUNTS)
    throw refuse(`A bridge may have ${MOST_ACCOUNTS} mail accounts. Remove one first.`);
  const old = findAccount(profile.db, address);
  return withTrial(profile, address, settings, async ({ provider, calendar, drive }) => {
    await provider.check();
    // One that is away, and stays as it is, does not stand in the way of a change to the mail.
    if (!isDeepStrictEqual(settings.calendar, old?.calendar) || isRenewed(settings, settings.calendar?.kind))
      await calendar?.provider.check();
    if (!old?.drive || isRenewed(settings, "google")) await drive?.check();
    const folders = await provider.folders();
    function pathOf(wanted: string): string {
      const found = findFolder(folders, wanted);
      if (found) return found.path;
      throw refuse(
        `${address} has no folder ${quote(wanted)}. It has: ${folders
          .slice(0, 50)
          .map(({ path }) => path)
          .join(", ")}.`,
      );
    }
    const [watched = [], indexed = []] = [settings.watched, settings.indexed].map((paths) => [
      ...new Set(paths.map(pathOf)),
    ]);
    const surveys: Awaited<ReturnType<typeof surveyFolder>>[] = [];
    for (const folder of watched) surveys.push(await surveyFolder(provider, folder, Date.now()));
    configure(
      db,
      { action: "put_account", account: address, detail: { watched, indexed, masked: settings.masked } },
      () => {
        const id = saveOptions(db, address, { ...settings, watched, indexed });
        keepWatches(db, id, watched);
        for (const startWatching of surveys) startWatching(db, id);
      },
    );
    return chooseAccount(profile, address);
  });
}

/** With its passwords, sign-ins, grants and index. Nothing changes at the provider. */
export async function removeAccount(profile: BridgeProfile, { id, address }: StoredAccount): Promise<void> {
  const { db } = profile;
  configure(db, { action: "remove_account", account: address }, () => deleteAccount(db, id));
  const index = await openOrRenewIndex(profile);
  dropOtherAccounts(
    index,
    listAccounts(db).map((account) => account.id),
  );
  index.close();
}
