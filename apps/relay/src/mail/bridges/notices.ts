// What a bridge tells its owner of their reply rules.
import { type BridgeRow, insertNotice, listNotices, type NoticeRow } from "@agentmail/db";
import { type BridgeRequest, formatTime, LIMITS, type RuleNotice } from "@agentmail/protocol";
import { notifyOwner } from "../../identity/push/notify.ts";
import type { Relay } from "../../platform/relay.ts";

export const presentNotice = ({ id, bridge, rule, news, createdAt, seen }: NoticeRow): RuleNotice => ({
  id,
  bridge,
  rule,
  news,
  created_at: formatTime(createdAt),
  seen,
});

export async function tellOwner(relay: Relay, { handle, accountId }: BridgeRow, told: BridgeRequest<"tell">) {
  const notice = { ...told, bridge: handle, accountId, createdAt: relay.clock() };
  if (await insertNotice(relay.db, notice, LIMITS.noticesPerAccount))
    await notifyOwner(relay, accountId, "notice");
  return null;
}

export async function unseenNotices({ db }: Relay, accountId: string) {
  const unseen = await listNotices(db, accountId, { onlyUnseen: true });
  return { unseen_notices: unseen.length, newest_notice: unseen[0] ? presentNotice(unseen[0]) : null };
}
