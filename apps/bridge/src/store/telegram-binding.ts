// The one bot, chat and user that the bridge deals with, and how far it has got with them.
import { DAY, horizon } from "@agentmail/protocol";
import type { Sqlite } from "./sqlite.ts";

interface Bot extends BotAccess {
  id: number;
  username: string;
}

interface Terms {
  bot: Bot;
  chat: number;
  user: number;
  userName: string;
  hasPreviews: boolean;
  since: number;
}

export interface Binding extends Terms {
  /** New with each set-up, so that nothing of an earlier one counts. */
  id: string;
  /** The one that turned approving on. */
  passkey: string | null;
  lastNotice: number;
}

/** Telegram keeps an update for a day, and after a quiet week may number the next one lower. */
const OFFSET_LIFE_MS = 2 * DAY;

export function findBinding(db: Sqlite): Binding | undefined {
  const row = db.first<Omit<Binding, keyof Terms> & { terms: string }>(
    "select id, terms, passkey, last_notice as lastNotice from telegram_binding",
  );
  if (!row) return undefined;
  const { terms, ...rest } = row;
  return { ...rest, ...(JSON.parse(terms) as Terms) };
}

export function deleteBinding(db: Sqlite): void {
  for (const table of ["telegram_binding", "telegram_cards", "telegram_prompts"])
    db.run(`delete from ${table}`);
}

/** A first one is told nothing of the past. A later one goes on where the earlier one was. */
export function replaceBinding(db: Sqlite, id: string, terms: Terms, nextUpdate: number): void {
  const lastNotice =
    findBinding(db)?.lastNotice ??
    db.first<{ id: number | null }>("select max(id) as id from notices")?.id ??
    0;
  deleteBinding(db);
  const values = [id, JSON.stringify(terms), nextUpdate, terms.since, lastNotice];
  db.run("insert into telegram_binding values (?, ?, null, ?, ?, ?)", ...values);
}

export function setPasskey(db: Sqlite, passkey: string | null): void {
  db.run("update telegram_binding set passkey = ?", passkey);
}

export const nextUpdate = (db: Sqlite, { id }: Binding, now: number) =>
  db.first<{ next: number }>(
    "select next_update as next from telegram_binding where id = ? and updated_at > ? and updated_at <= ?",
    id,
    now - OFFSET_LIFE_MS,
    horizon(now),
  )?.next;

export function passUpdate(db: Sqlite, { id }: Binding, update: number, now: number): void {
  db.run("update telegram_binding set next_update = ?, updated_at = ? where id = ?", update + 1, now, id);
}

export function passNotice(db: Sqlite, { id }: Binding, notice: number): void {
  db.run("update telegram_binding set last_notice = ? where id = ?", notice, id);
}

export interface Invitation {
  /** That of the binding which it becomes. */
  id: string;
  bot: Bot;
  hasPreviews: boolean;
  code: string;
  expiresAt: number;
}

export interface BotAccess {
  apiRoot: string;
  token: string;
}
