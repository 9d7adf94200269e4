// Sign-ins at Microsoft and Google. They lie beside an account's settings, because a renewal must not restart it.
import type { Sqlite } from "./sqlite.ts";

/** Microsoft wants a consent of its own for IMAP and SMTP, apart from Graph's. */
export const SIGN_IN_KINDS = ["microsoft", "microsoft-imap", "google"] as const;
export type SignInKind = (typeof SIGN_IN_KINDS)[number];

/** The owner's own registration at the vendor. */
export interface Client {
  id: string;
  /** Google's. */
  secret?: string;
  /** Microsoft's. */
  tenant?: string;
  byDeviceCode?: boolean;
  /** Origins: of the identity service, and of what its tokens are for. */
  loginUrl: string;
  apiUrl: string;
}

export interface SignIn {
  /** New whenever the owner signs in, and the same after a renewal. */
  id: string;
  kind: SignInKind;
  client: Client;
  /** Who it had to be: the account's address, unless the owner named another. */
  user: string;
  scopes: string[];
  refreshToken: string;
  access?: { token: string; renewAt: number };
  /** Until then one process is renewing it, and the others wait. */
  renewingUntil?: number;
  /** The identity service has asked for a pause. */
  busyUntil?: number;
  /** Why the last renewal was refused, and when it may be tried again. */
  refusal?: { reason: string; until: number };
}

export const listSignIns = (db: Sqlite, account: number): SignIn[] =>
  db
    .all<{ tokens: string }>("select tokens from sign_ins where account = ? order by vendor desc", account)
    .map(({ tokens }) => JSON.parse(tokens));

export function saveSignIn(db: Sqlite, account: number, signIn: SignIn): void {
  db.run("insert or replace into sign_ins values (?, ?, ?)", account, signIn.kind, JSON.stringify(signIn));
}

export function deleteSignIn(db: Sqlite, account: number, kind: SignInKind): void {
  db.run("delete from sign_ins where account = ? and vendor = ?", account, kind);
}

/** Where one sign-in lies. It is empty once the owner has signed in anew, or the account is removed. */
export interface SignInStore {
  read(): SignIn | undefined;
  /** In one step. Gives the result, or undefined if the store is empty or `changesTo` gives none. */
  change(changesTo: (now: SignIn) => Partial<SignIn> | undefined): SignIn | undefined;
}

function storeOver(read: SignInStore["read"], write: (signIn: SignIn) => void): SignInStore {
  return {
    read,
    change(changesTo) {
      const now = read();
      const changes = now && changesTo(now);
      if (!changes) return undefined;
      write({ ...now, ...changes });
      return read();
    },
  };
}

export function storedSignIn(db: Sqlite, account: number, kind: SignInKind): SignInStore {
  const id = listSignIns(db, account).find((signIn) => signIn.kind === kind)?.id;
  const { read, change } = storeOver(
    () => listSignIns(db, account).find((signIn) => signIn.id === id),
    (signIn) => saveSignIn(db, account, signIn),
  );
  return { read, change: (changesTo) => db.transaction(() => change(changesTo)) };
}

/** For a sign-in that is tried before it is saved. It is changed in place. */
export const unsavedSignIn = (signIn: SignIn | undefined): SignInStore =>
  storeOver(
    () => signIn && { ...signIn },
    (changed) => Object.assign(signIn ?? {}, changed),
  );
