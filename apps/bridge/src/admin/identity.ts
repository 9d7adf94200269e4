// The owner's changes to who writes from a mail account or one of its folders, and to what was learned.
import { refuse } from "@agentmail/keystore/refuse";
import { formatTime, quote } from "@agentmail/protocol";
import { foldersOfTheirOwn, identityOf } from "../knowledge/identity.ts";
import { folded } from "../providers/folder-paths.ts";
import { listAccounts, type StoredAccount, saveAccount } from "../store/accounts.ts";
import { configure } from "../store/audit-log.ts";
import {
  IDENTITY_FIELDS,
  type Identity,
  type IdentityField,
  listIdentities,
  saveIdentity,
} from "../store/identities.ts";
import { deleteLessons, listLessons } from "../store/lessons.ts";
import { type BridgeProfile, bridgeCommand } from "../store/profile.ts";
import { appliesIn, scopeOf, WHOLE_ACCOUNT } from "../store/scopes.ts";
import type { Sqlite } from "../store/sqlite.ts";
import { checkSettings } from "./accounts.ts";
import { withAccount } from "./with-provider.ts";

type Account = Pick<StoredAccount, "id" | "address">;

const LONGEST = { about: 4_000, tone: 2_000 };
const NOTHING: Identity = { name: null, about: null, tone: null, signature: null };

/** Asks the provider, because what is set for a mistyped folder would never be used. */
export async function requireMailFolder(profile: BridgeProfile, account: StoredAccount, wanted: string) {
  const folders = await withAccount(profile, account, ({ provider }) => provider.folders());
  const scope = scopeOf(wanted);
  // A folder that holds only folders is not listed.
  if (folders.some(({ path }) => appliesIn(scope, path))) return scope;
  const similar = folders.find(({ path }) => folded(`/${path}`).endsWith(folded(`/${wanted}`)));
  const hint = similar
    ? `Did you mean ${quote(similar.path)}?`
    : 'Give its whole path, with "/" between levels.';
  throw refuse(`${account.address} has no folder ${quote(wanted)}. ${hint}`);
}

function check(account: StoredAccount, identity: Identity): void {
  checkSettings(account.address, { ...account, name: identity.name, signature: identity.signature });
  for (const field of ["about", "tone"] as const) {
    const text = identity[field] ?? "";
    if (text.length > LONGEST[field])
      throw refuse(
        `"${field}" has ${text.length} characters, and may have ${LONGEST[field]}. Register a longer text as a knowledge file.`,
      );
    if (/(?![\n\t])\p{Cc}/u.test(text)) throw refuse(`"${field}" holds a control character. Remove it.`);
  }
}

/** A field that is left out stays. Null takes it away, and in a folder an empty text also stops it being inherited. */
export function changeIdentity(
  db: Sqlite,
  { id, address }: Account,
  changes: Partial<Identity>,
  folder?: string,
) {
  const scope = scopeOf(folder);
  const detail = { fields: Object.keys(changes), folder };
  return configure(db, { action: "change_identity", account: address, detail }, (): StoredAccount => {
    // Another command may have changed it meanwhile.
    const account = listAccounts(db).find((stored) => stored.id === id);
    if (!account) throw refuse(`${address} was removed meanwhile.`);
    const own = listIdentities(db, id).find((stored) => stored.folder === scope) ?? NOTHING;
    const settings = scope === WHOLE_ACCOUNT && { name: account.name, signature: account.signature };
    const identity = { ...own, ...settings, ...changes, folder: scope };
    check(account, identity);
    saveIdentity(db, id, settings ? { ...identity, name: null, signature: null } : identity);
    if (!settings) return account;
    const changed = { ...account, name: identity.name || null, signature: identity.signature || null };
    saveAccount(db, address, changed);
    return changed;
  });
}

/** Without `ids`, all. Gives how many. */
export function forgetLessons(
  { db, folder }: BridgeProfile,
  { id, address }: Account,
  ids?: string[],
): number {
  const known = listLessons(db, id).map((lesson) => lesson.id);
  const unknown = ids?.find((given) => !known.map(String).includes(given));
  if (unknown !== undefined)
    throw refuse(
      `${address} has no pattern ${quote(unknown)}. See: ${bridgeCommand(folder, "identity patterns")}`,
    );
  const chosen = known.filter((each) => ids?.includes(String(each)) ?? true);
  configure(db, { action: "forget_patterns", account: address, detail: { count: chosen.length } }, () =>
    deleteLessons(db, id, chosen),
  );
  return chosen.length;
}

/** The identity that applies in that folder, or with none in the whole account. */
export function describeIdentity(db: Sqlite, account: StoredAccount, wanted?: string) {
  const folder = wanted === undefined ? null : scopeOf(wanted);
  const identity = identityOf(db, account, wanted);
  const own = listIdentities(db, account.id).find((stored) => stored.folder === folder);
  const inherited = IDENTITY_FIELDS.filter((field) => folder && identity[field] && !own?.[field]);
  return {
    account: account.address,
    folder,
    ...identity,
    inherited,
    folders: foldersOfTheirOwn(db, account.id),
  };
}

export function clearIdentity(
  { db, folder: home }: BridgeProfile,
  account: Account,
  fields: readonly IdentityField[],
  folder?: string,
) {
  if (folder && !listIdentities(db, account.id).some((stored) => stored.folder === scopeOf(folder)))
    throw refuse(`${quote(folder)} has no identity of its own. See: ${bridgeCommand(home, "identity show")}`);
  const changes = Object.fromEntries(fields.map((field) => [field, null]));
  return changeIdentity(db, account, changes, folder);
}

export const describeLessons = (db: Sqlite, account: Account) =>
  listLessons(db, account.id).map(({ at, learned, ...lesson }) => ({
    ...lesson,
    at: formatTime(at),
    ...learned,
  }));
