// The one-time code by which a chat becomes the owner's. Whichever process reads the bot's updates looks for it.

import { randomBytes, randomUUID } from "node:crypto";
import { HOUR, isUnexpired } from "@agentmail/protocol";
import type { Linked } from "../../actions/hold.ts";
import { readSetting, writeSetting } from "../../store/settings.ts";
import type { Sqlite } from "../../store/sqlite.ts";
import type { BotAccess } from "../../store/telegram-binding.ts";
import { type Invitation, replaceBinding } from "../../store/telegram-binding.ts";
import type { Update } from "./api.ts";
import { endApproving } from "./approving.ts";

export const isSameAccess = (one: BotAccess, other: BotAccess | undefined) =>
  one.token === other?.token && one.apiRoot === other.apiRoot;

export const LONGEST_INVITATION_MS = HOUR;

export const isOpen = ({ expiresAt }: Invitation, now: number) =>
  isUnexpired(expiresAt, now, LONGEST_INVITATION_MS);

export const openInvitation = (db: Sqlite) => readSetting(db, "telegram_invitation") ?? undefined;

/** It takes the place of any earlier one. */
export function invite(db: Sqlite, terms: Omit<Invitation, "id" | "code">): Invitation {
  const invitation = { ...terms, id: randomUUID(), code: randomBytes(12).toString("hex") };
  writeSetting(db, "telegram_invitation", invitation);
  return invitation;
}

export function dropInvitation(db: Sqlite, isMeant: (invitation: Invitation) => boolean = () => true): void {
  const invitation = openInvitation(db);
  if (invitation && isMeant(invitation)) writeSetting(db, "telegram_invitation", null);
}

/** True if the update, which came through `access`, has bound its chat. */
export async function acceptInvitation(bridge: Linked, access: BotAccess, { update_id, message }: Update) {
  const { db, clock } = bridge;
  const invitation = openInvitation(db);
  if (!invitation || !isSameAccess(access, invitation.bot) || !isOpen(invitation, clock())) return false;
  if (message?.chat.type !== "private" || message.text?.trim() !== `/start ${invitation.code}`) return false;
  const { id, bot, hasPreviews } = invitation;
  const { from } = message;
  const [chat, user] = [message.chat.id, from.id];
  const userName = from.username ? `@${from.username}` : from.first_name;
  const detail = { bot: bot.username, api_root: bot.apiRoot, chat, user, previews: hasPreviews };
  await endApproving(bridge, { action: "set_up_telegram", detail }, () => {
    dropInvitation(db);
    replaceBinding(db, id, { bot, chat, user, userName, hasPreviews, since: clock() }, update_id + 1);
  });
  return true;
}
