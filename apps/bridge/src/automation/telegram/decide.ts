// The owner's presses and notes. Nothing in an update is believed but who sent it, and to which message.
import { firstCharacters, forbidden, MailError } from "@agentmail/protocol";
import { approveHere, rejectHere, renewHere } from "../../actions/local-decisions.ts";
import { checkIn, healthOf } from "../../core/relay/check-in.ts";
import { listAccounts } from "../../store/accounts.ts";
import { recordOwner } from "../../store/audit-log.ts";
import { findRequest, type HeldRequest } from "../../store/requests.ts";
import { type Incoming, ignoreTelegram, type Press } from "./api.ts";
import { type Button, callbackData, cardViewOf } from "./card-view.ts";
import { addPrompt, cardAt, changeCard, promptedAt } from "./cards.ts";
import { type Conversation, isCurrent } from "./conversation.ts";
import { shortName } from "./preview.ts";
import { addressed, framed, quoteValue } from "./text.ts";

const ANSWER_UNITS = 200;
const HOW_TO =
  "To ask for changes, press that button under a request, and reply to the question that follows.";

const isOwner = ({ binding }: Conversation, user: number, chat: number | undefined) =>
  user === binding.user && chat === binding.chat;

function record({ bridge }: Conversation, decision: string, { id, account }: HeldRequest): void {
  const { db, clock } = bridge;
  const address = listAccounts(db).find((stored) => stored.id === account)?.address ?? null;
  recordOwner(db, clock(), { account: address, action: `telegram_${decision}`, detail: { request: id } });
}

interface Pressed {
  button: Button;
  request: HeldRequest;
  message: number;
}

/** It throws unless that message is a card which offers that button now. */
function offered(conversation: Conversation, message: number, data: string | undefined): Pressed {
  const { bridge, binding } = conversation;
  const card = isCurrent(conversation) ? cardAt(bridge.db, binding, message) : undefined;
  const request = card && findRequest(bridge.db, card.request);
  if (!card?.sent || !request)
    throw new MailError(
      "NOT_FOUND",
      "This message's buttons no longer work. Use a newer one, or the dashboard.",
    );
  const { buttons, standing } = cardViewOf(bridge, request, { ...card.sent, ...card });
  const button = buttons.find((each) => callbackData(each, request.id) === data);
  if (!button) throw forbidden(`That cannot be done here now. ${standing}`);
  return { button, request, message };
}

/** Each gives what the owner is answered. */
const ON_PRESS: Record<Button, (conversation: Conversation, pressed: Pressed) => Promise<string>> = {
  async approve(conversation, { request, message }) {
    const { bridge, binding, signal } = conversation;
    // So that a passkey that was just removed counts as such.
    await checkIn(bridge, healthOf(bridge), signal);
    // In one transaction, or a command that turns approving off could come between the check and the mark.
    const { approval } = bridge.db.transaction(() => {
      offered(conversation, message, callbackData("approve", request.id));
      // The mark stands even if the relay's answer is lost, so it is recorded first.
      record(conversation, "approve", request);
      return { approval: approveHere(bridge, request.id) };
    });
    await approval;
    changeCard(bridge.db, binding, request.id, { isApproved: true });
    return "Approved.";
  },
  async reject(conversation, { request }) {
    await rejectHere(conversation.bridge, request.id);
    record(conversation, "reject", request);
    return "Rejected.";
  },
  async change({ bridge, binding, api }, { request, message }) {
    const text = `${shortName(request)}: what should change? Reply to this message.`;
    const { message_id } = await api("sendMessage", {
      ...addressed(binding.chat, { text }),
      reply_parameters: { message_id: message, allow_sending_without_reply: true },
      reply_markup: { force_reply: true },
    });
    addPrompt(bridge.db, binding, message_id, request.id);
    return "Reply with your note.";
  },
  async renew(conversation, { request }) {
    renewHere(conversation.bridge, request.id);
    record(conversation, "renew", request);
    return "Renewed.";
  },
};

function reasonOf({ bridge }: Conversation, error: unknown): string {
  if (error instanceof MailError) return error.message;
  bridge.log.fault("telegram.decision_failed", error);
  return "The bridge failed at that. Its log says where.";
}

const shortened = (text: string) =>
  text.length <= ANSWER_UNITS ? text : `${firstCharacters(text, ANSWER_UNITS / 2 - 1)}…`;

/** Like `takeMessage`, it acts, and gives the sending of the answer for the caller to do once the update is passed. */
export async function takePress(conversation: Conversation, { id, from, message, data }: Press) {
  const answer =
    (said = {}) =>
    () =>
      conversation.api("answerCallbackQuery", { callback_query_id: id, ...said }).catch(ignoreTelegram);
  if (!message || !isOwner(conversation, from.id, message.chat.id)) return answer();
  try {
    const pressed = offered(conversation, message.message_id, data);
    return answer({ text: await ON_PRESS[pressed.button](conversation, pressed) });
  } catch (error) {
    return answer({ text: shortened(reasonOf(conversation, error)), show_alert: true });
  }
}

export async function takeMessage(
  conversation: Conversation,
  { from, chat, text, reply_to_message }: Incoming,
) {
  const { bridge, binding, api } = conversation;
  if (!isOwner(conversation, from.id, chat.id)) return undefined;
  const answer =
    (words: string, quoted: string[] = []) =>
    () =>
      api("sendMessage", addressed(binding.chat, framed(words, quoted, ""))).catch(ignoreTelegram);
  const id = reply_to_message && promptedAt(bridge.db, binding, reply_to_message.message_id);
  const request = id ? findRequest(bridge.db, id) : undefined;
  if (!request) return answer(HOW_TO);
  if (!text) return answer("A note has to be text. Reply to the question again.");
  try {
    await rejectHere(bridge, request.id, text);
    record(conversation, "ask_for_changes", request);
    return answer(`${shortName(request)} has gone back with your note.`);
  } catch (error) {
    const reason = shortened(reasonOf(conversation, error));
    return answer(`${shortName(request)}: your note was not taken.`, quoteValue(reason));
  }
}
