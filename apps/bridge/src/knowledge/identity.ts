// Who writes from a mail account, or from one of its folders.
import type { StoredAccount } from "../store/accounts.ts";
import { IDENTITY_FIELDS, type Identity, listIdentities } from "../store/identities.ts";
import { listRegistrations } from "../store/knowledge.ts";
import { appliesIn } from "../store/scopes.ts";
import type { Sqlite } from "../store/sqlite.ts";

type Account = Pick<StoredAccount, "id" | "name" | "signature">;

/** Each field comes from the nearest folder that sets it, and else from the account. Not masked. */
export function identityOf(db: Sqlite, { id, name, signature }: Account, folder?: string): Identity {
  const identity: Identity = { name, about: null, tone: null, signature };
  for (const own of listIdentities(db, id).filter((stored) => appliesIn(stored.folder, folder)))
    for (const field of IDENTITY_FIELDS) identity[field] = (own[field] ?? identity[field]) || null;
  return identity;
}

/** The mail folders that have an identity or files of their own. */
export function foldersOfTheirOwn(db: Sqlite, account: number): string[] {
  const folders = [...listIdentities(db, account), ...listRegistrations(db, account)].map(
    ({ folder }) => folder,
  );
  return [...new Set(folders)].filter(Boolean).sort();
}

/** A copy of the account with that folder's name and signature, for finishing a letter. */
export function writingIn<Writer extends Account & { own?: string }>(
  db: Sqlite,
  account: Writer,
  folder?: string,
): Writer {
  if (account.own) return account;
  const { name, signature } = identityOf(db, account, folder);
  return { ...account, name, signature };
}
