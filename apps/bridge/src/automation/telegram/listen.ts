// One long poll. An update is passed only after it was acted on, and a repeat after a crash finds its request decided.
import { pause } from "../../platform/loop.ts";
import { nextUpdate, passUpdate } from "../../store/telegram-binding.ts";
import { fetchUpdates } from "./api.ts";
import { type Conversation, isCurrent } from "./conversation.ts";
import { takeMessage, takePress } from "./decide.ts";
import { acceptInvitation } from "./invitation.ts";

const POLL_SECONDS = 25;
/** For a server that does not hold a poll. */
const IDLE_MS = 1_000;

export async function listen(conversation: Conversation, onHeard: () => void, seconds = POLL_SECONDS) {
  const { bridge, binding, api, signal } = conversation;
  const { db, clock } = bridge;
  const next = () => nextUpdate(db, binding, clock());
  let isIdle = true;
  const updates = isCurrent(conversation) ? await fetchUpdates(api, next(), seconds) : [];
  for (const update of updates) {
    const { update_id, message, callback_query } = update;
    if (update_id < (next() ?? 0)) continue;
    if (!isCurrent(conversation) || (await acceptInvitation(bridge, binding.bot, update))) return;
    const answer = callback_query
      ? await takePress(conversation, callback_query)
      : message && (await takeMessage(conversation, message));
    passUpdate(db, binding, update_id, clock());
    isIdle = false;
    onHeard();
    await answer?.();
  }
  if (isIdle) await pause(IDLE_MS, signal);
}
