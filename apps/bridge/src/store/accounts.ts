import type { ImapAccount } from "../providers/imap/account.ts";
import type { CalendarSettings } from "./services.ts";
import type { Sqlite } from "./sqlite.ts";

export interface AccountSettings {
  provider: { kind: "imap"; settings: ImapAccount } | { kind: "graph" };
  /** The sender's, in From. */
  name: string | null;
  signature: string | null;
  /** The folders whose new mail is delivered, and those that are indexed. */
  watched: string[];
  indexed: string[];
  masked: boolean;
  /** The country in which a phone number without a prefix is read. */
  region: string | null;
  calendar?: CalendarSettings;
  /** Whether Google Drive is connected. */
  drive?: boolean;
  /** The id of its newest sign-in, so that a running bridge opens the account anew after each. */
  lastSignIn?: string;
}

export interface StoredAccount extends AccountSettings {
  /** Never used again once the account is removed. */
  id: number;
  address: string;
}

export const imapOf = (settings?: Partial<Pick<AccountSettings, "provider">>) =>
  settings?.provider?.kind === "imap" ? settings.provider.settings : undefined;

export const canSend = (settings: AccountSettings) => imapOf(settings)?.smtp !== null;

/** Whether a toolset needs what the account does not have. */
export const lacks = ({ calendar, drive }: Pick<AccountSettings, "calendar" | "drive">, toolset: string) =>
  (toolset === "calendar" && !calendar) || (toolset === "drive" && !drive);

/** Oldest first. */
export function listAccounts(db: Sqlite): StoredAccount[] {
  return db
    .all<{ id: number; address: string; settings: string }>("select * from accounts order by id")
    .map(({ id, address, settings }) => ({ ...JSON.parse(settings), id, address }));
}

/** Under an address that is there already, the id stays, and with it the grants and the messages' ids. */
export function saveAccount(db: Sqlite, address: string, settings: AccountSettings): number {
  const { provider, name, signature, watched, indexed, masked, region, calendar, drive, lastSignIn } =
    settings;
  const json = JSON.stringify({
    provider,
    name,
    signature,
    watched,
    indexed,
    masked,
    region,
    calendar,
    drive,
    lastSignIn,
  });
  const known = db.first<{ id: number }>("select id from accounts where address = ?", address);
  if (!known) return db.run("insert into accounts (address, settings) values (?, ?)", address, json).id;
  db.run("update accounts set settings = ? where id = ?", json, known.id);
  return known.id;
}

export function deleteAccount(db: Sqlite, id: number): void {
  db.run("delete from accounts where id = ?", id);
  db.run("delete from requests where account = ?", id);
}

export const findAccount = (db: Sqlite, address: string) =>
  listAccounts(db).find((account) => account.address.toLowerCase() === address.toLowerCase());
