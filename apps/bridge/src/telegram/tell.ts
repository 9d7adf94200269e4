// Brings the chat into line with the requests and the rules' notices. It goes on where it was cut off.
import { DAY, isAhead, LIMITS } from "@agentmail/protocol";
import { approvalUrl } from "../gate/hold.ts";
import { noticesAfter } from "../store/notices.ts";
import { findRequest, type HeldRequest, listExpiredDrafts, listUndecided } from "../store/requests.ts";
import { hasTelegramFault } from "./api.ts";
import { findBinding, passNotice } from "./binding.ts";
import { type Card, changeCard, findCard, listLiveCards } from "./cards.ts";
import { type Conversation, isCurrent } from "./conversation.ts";
import { type Face, faceOf, keyboardOf } from "./face.ts";
import { previewOf, withoutPreview } from "./preview.ts";
import { ruleNewsOf } from "./rule-news.ts";
import { addressed, type Text } from "./text.ts";

const withFace = (chat: number, request: string, text: Text, face: Face) => ({
  ...addressed(chat, { ...text, text: `${text.text}\n\n${face.standing}` }),
  reply_markup: keyboardOf(face, request),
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
      const face = faceOf(bridge, request, { isWhole, isApproved: false });
      const { message_id: message } = await api("sendMessage", withFace(binding.chat, id, text, face));
      changeCard(bridge.db, binding, id, { sent: { message, text, isWhole, face: JSON.stringify(face) } });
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
  const face = faceOf(bridge, request, { isWhole: sent.isWhole, isApproved });
  if (JSON.stringify(face) === sent.face) return;
  await api("editMessageText", { ...withFace(binding.chat, id, sent.text, face), message_id: sent.message });
  changeCard(bridge.db, binding, id, {
    sent: { ...sent, face: JSON.stringify(face) },
    isClosed: face.isFinal,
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

export async function tell(conversation: Conversation): Promise<void> {
  const { bridge, binding } = conversation;
  const { db, clock } = bridge;
  // A draft that expired while Telegram was away can still be renewed.
  const boundAt = isAhead(binding.since, clock()) ? 0 : binding.since;
  const renewable = listExpiredDrafts(db, Math.max(boundAt, clock() - LIMITS.draftRenewalDays * DAY));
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
