// What has been sent of each request. Its card is the last of its messages, which carries the buttons.
import type { Sqlite } from "../../store/sqlite.ts";
import type { Binding } from "../../store/telegram-binding.ts";
import type { Text } from "./text.ts";

export interface Card {
  request: string;
  partsSent: number;
  /** Telegram refused the preview, so the request goes without one. */
  isBare: boolean;
  /** Null until the last part is sent. */
  sent: { message: number; text: Text; isWhole: boolean; view: string } | null;
  /** The owner pressed Approve, and the relay took it. */
  isApproved: boolean;
  /** It will not change again. */
  isClosed: boolean;
}

const select = (db: Sqlite, { id }: Binding, condition: string, ...values: (string | number)[]) =>
  db
    .all<{ card: string }>(
      `select card from telegram_cards where binding = ? and ${condition}`,
      id,
      ...values,
    )
    .map(({ card }) => JSON.parse(card) as Card);

export const findCard = (db: Sqlite, binding: Binding, request: string) =>
  select(db, binding, "request = ?", request)[0];

export const cardAt = (db: Sqlite, binding: Binding, message: number) =>
  select(db, binding, "message = ?", message)[0];

export const listLiveCards = (db: Sqlite, binding: Binding) =>
  select(db, binding, "message is not null and not is_closed");

const BLANK = { partsSent: 0, isBare: false, sent: null, isApproved: false, isClosed: false };

export function changeCard(db: Sqlite, binding: Binding, request: string, change: Partial<Card>): Card {
  const card = { request, ...BLANK, ...findCard(db, binding, request), ...change };
  db.run(
    "insert or replace into telegram_cards select ?, id, ?, ?, ? from requests where id = ?",
    ...[binding.id, JSON.stringify(card), card.sent?.message ?? null, Number(card.isClosed), request],
  );
  return card;
}

export function addPrompt(db: Sqlite, { id }: Binding, message: number, request: string): void {
  db.run(
    "insert or replace into telegram_prompts select ?, ?, id from requests where id = ?",
    id,
    message,
    request,
  );
}

/** The request for which that message asked for a note. */
export const promptedAt = (db: Sqlite, { id }: Binding, message: number) =>
  db.first<{ request: string }>(
    "select request from telegram_prompts where binding = ? and message = ?",
    id,
    message,
  )?.request;
