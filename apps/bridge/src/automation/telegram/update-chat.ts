// Brings the chat into line with the requests and the rules' notices. It goes on where it was cut off.
import { DAY, isAhead, LIMITS } from "@agentmail/protocol";
import { approvalUrl } from "../../actions/hold.ts";
import { noticesAfter } from "../../store/notices.ts";
import { findRequest, type HeldRequest, listRenewable, listUndecided, ruleOf } from "../../store/requests.ts";
import { findBinding, passNotice } from "../../store/telegram-binding.ts";
import { hasTelegramFault } from "./api.ts";
import { type CardView, cardViewOf, keyboardOf } from "./card-view.ts";
import { type Card, changeCard, findCard, listLiveCards } from "./cards.ts";
import { type Conversation, isCurrent } from "./conversation.ts";
import { previewOf, withoutPreview } from "./preview.ts";
import { ruleNewsOf } from "./rule-news.ts";
import { addressed, type Text } from "./text.ts";

const withView = (chat: number, request: string, text: Text, view: CardView) => ({
  ...addressed(chat, { ...text, text: `${text.text}\n\n${view.standing}` }),
  reply_markup: keyboardOf(view, request),
});

async function sendParts(conversation: Conversation, request: HeldRequest, card: Card): Promise<void> {
  const { bridge, binding, api } = conversation;
  const { id } = request;
  const render = binding.hasPreviews && !card.isBare ? previewOf : withoutPreview;
  const { parts, isWhole } = render(request, approvalUrl(bridge, id));
  for (const [at, text] of [...parts.entries()].slice(card.partsSent)) {
    if (!isCurrent(conversation)) return;
    if (at < parts.length - 1) {
      await api("sendMessage", { ...addressed(binding.chat, text), disable_notification: true });
      changeCard(bridge.db, binding, id, { partsSent: at + 1 });
    } else {
      const view = cardViewOf(bridge, request, { isWhole, isApproved: false });
      const { message_id: message } = await api("sendMessage", withView(binding.chat, id, text, view));
      changeCard(bridge.db, binding, id, { sent: { message, text, isWhole, view: JSON.stringify(view) } });
    }
  }
}

async function announce(conversation: Conversation, request: HeldRequest): Promise<void> {
  const { bridge, binding } = conversation;
  const card = findCard(bridge.db, binding, request.id) ?? changeCard(bridge.db, binding, request.id, {});
  if (card.sent || card.isClosed) return;
  try {
    await sendParts(conversation, request, card);
  } catch (error) {
    if (!hasTelegramFault(error, "refused")) throw error;
    changeCard(bridge.db, binding, request.id, { isBare: true, partsSent: 0, isClosed: card.isBare });
  }
}

async function refresh({ bridge, binding, api }: Conversation, { request: id, sent, isApproved }: Card) {
  const request = findRequest(bridge.db, id);
  if (!request || !sent) return;
  const view = cardViewOf(bridge, request, { isWhole: sent.isWhole, isApproved });
  if (JSON.stringify(view) === sent.view) return;
  await api("editMessageText", { ...withView(binding.chat, id, sent.text, view), message_id: sent.message });
  changeCard(bridge.db, binding, id, {
    sent: { ...sent, view: JSON.stringify(view) },
    isClosed: view.isFinal,
  });
}

async function passOnRuleNews(conversation: Conversation): Promise<void> {
  const { bridge, binding, api } = conversation;
  const { db, folder } = bridge;
  for (const notice of noticesAfter(db, (findBinding(db) ?? binding).lastNotice)) {
    if (!isCurrent(conversation)) return;
    const send = (hasPreviews: boolean) =>
      api("sendMessage", addressed(binding.chat, ruleNewsOf(folder, notice, hasPreviews)));
    const unlessRefused = (instead: () => unknown) => (error: unknown) => {
      if (hasTelegramFault(error, "refused")) return instead();
      throw error;
    };
    await send(binding.hasPreviews)
      .catch(unlessRefused(() => send(false)))
      .catch(unlessRefused(() => bridge.log.info("telegram.notice_refused")));
    passNotice(db, binding, notice.id);
  }
}

export async function updateChat(conversation: Conversation): Promise<void> {
  const { bridge, binding } = conversation;
  const { db, clock } = bridge;
  // A draft that expired while Telegram was away can still be renewed.
  const boundAt = isAhead(binding.since, clock()) ? 0 : binding.since;
  const renewable = listRenewable(db, Math.max(boundAt, clock() - LIMITS.renewalDays * DAY)).filter(ruleOf);
  const open = listUndecided(db).filter(({ expiresAt }) => clock() < expiresAt);
  const jobs = [
    ...[...open, ...renewable].map((request) => () => announce(conversation, request)),
    ...listLiveCards(db, binding).map((card) => () => refresh(conversation, card)),
    () => passOnRuleNews(conversation),
  ];
  let putOff: unknown;
  for (const job of jobs) {
    if (!isCurrent(conversation)) return;
    await job().catch((error) => {
      if (hasTelegramFault(error, "away", "throttled", "barred")) throw error;
      putOff = error;
    });
  }
  if (putOff) throw putOff;
}
