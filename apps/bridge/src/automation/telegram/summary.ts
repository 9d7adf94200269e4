// What the commands report of Telegram. The token is no part of it.
import { openConsentsOn } from "../../actions/consents.ts";
import type { Condition } from "../../store/settings.ts";
import type { Sqlite } from "../../store/sqlite.ts";
import { findBinding } from "../../store/telegram-binding.ts";
import { isApproving, topicOf } from "./approving.ts";

/** `live` is the condition of a bridge that is running. */
export function summarizeTelegram(db: Sqlite, now: number, live?: Condition) {
  const binding = findBinding(db);
  if (!binding) return null;
  const { bot, chat, user, userName, hasPreviews } = binding;
  const asked = openConsentsOn({ db }, topicOf(binding)).find(({ expiresAt }) => now < expiresAt);
  return {
    ...{ bot: bot.username, api_root: bot.apiRoot, chat_id: chat, user_id: user, user_name: userName },
    ...{ previews: hasPreviews, approving: isApproving(db), approval_url: asked?.url ?? null },
    problem: live?.telegramProblem ?? null,
  };
}
