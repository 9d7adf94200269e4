import {
  CONTENT_BYTES,
  countFitting,
  fitText,
  jsonBytes,
  noticeFor,
  requireOffset,
} from "@agentmail/mailbox";
import { formatTime, type OutsideMessage, type ShownMessage } from "@agentmail/protocol";
import type { Mail } from "@agentmail/reader";
import { isAway, type MailAccount } from "../core/mail-account.ts";
import { loadMail } from "../mail/fetch.ts";
import { findMessage, locate, messageGone } from "../mail/locate.ts";
import { screenHeaders, screenMail } from "../mail/screen.ts";
import type { Listed } from "../providers/mail-provider.ts";
import { type KnownMessage, listThread, remember } from "../store/messages.ts";
import { findDocument } from "../store/search-index.ts";
import { type Call, type Handler, idsFor, messageFor } from "./call.ts";
import { continuing, parseCursor } from "./cursor.ts";

/** Of the messages known to be in a thread, this many are tried for one that is still there. */
const MOST_ANCHORS = 10;
const FROM_INDEX = "The provider cannot be reached, so this is the index's copy.";

type Shown = OutsideMessage & Pick<ShownMessage, "headers">;

function present(
  call: Call,
  message: KnownMessage,
  listed: Listed | undefined,
  { body, ...shown }: Shown,
  offset = 0,
): ShownMessage {
  const described = {
    ...{ ...idsFor(call, message), ...shown, in_reply_to: null, received_at: formatTime(message.receivedAt) },
    account_id: message.account,
    folder: listed?.folder ?? message.folder,
    read: listed?.flags.read ?? false,
    ...{ signature_valid: true, trust: "external" as const, body: null },
  };
  if (body === null) return described;
  requireOffset(body, offset, "body");
  const { text, nextOffset } = fitText(body, offset, CONTENT_BYTES - jsonBytes(described));
  return { ...described, body: text, next_offset: nextOffset };
}

async function fetchOrRecall(
  { bridge }: Call,
  account: MailAccount,
  message: KnownMessage,
): Promise<{ listed?: Listed; mail: Mail }> {
  try {
    const listed = await locate(bridge.db, account, message);
    return { listed, mail: (await loadMail(bridge, account, listed)).mail };
  } catch (error) {
    const { mail } =
      (isAway(error) && !account.own && findDocument(bridge.index, account.id, message.identity)) || {};
    if (!mail) throw error;
    return { mail: { ...mail, warnings: [...mail.warnings, FROM_INDEX] } };
  }
}

export const readMessage: Handler<"read_message"> = async (call, { id, offset, detail = "text" }) => {
  const { account, message } = messageFor(call, "read", id);
  const { listed, mail } = await fetchOrRecall(call, account, message);
  const shown: Shown = await screenMail(call.bridge, account, message, mail, {
    wholeLinks: detail === "full",
  });
  if (detail !== "text" && !shown.withheld) {
    const { headers, warnings } = await screenHeaders(call.bridge, account, message, mail);
    Object.assign(
      shown,
      { headers, warnings: [...shown.warnings, ...warnings] },
      detail === "headers" && { body: null },
    );
  }
  const presented = { ...present(call, message, listed, shown, offset), id };
  return { ...presented, notice: noticeFor([presented]) };
};

async function anchorOf({ bridge: { db } }: Call, account: MailAccount, first: KnownMessage) {
  for (const member of [first, ...listThread(db, first, MOST_ANCHORS).filter(({ id }) => id !== first.id)]) {
    const listed = await findMessage(db, account, member);
    if (listed) return listed;
  }
  throw messageGone();
}

export const getThread: Handler<"get_thread"> = async (call, { thread_id, limit, before }) => {
  const { bridge } = call;
  const { account, message: first } = messageFor(call, "read", thread_id);
  const all = await account.provider.thread(await anchorOf(call, account, first));
  // Counted from the oldest, so that a new answer shifts nothing.
  const end = before === undefined ? all.length : Math.min(parseCursor(before).skip, all.length);
  const shown: ShownMessage[] = [];
  for (const listed of all.slice(Math.max(end - limit, 0), end).reverse()) {
    const { mail } = await loadMail(bridge, account, listed);
    const message = remember(bridge.db, account.id, listed, mail);
    const next = present(call, message, listed, await screenMail(bridge, account, message, mail));
    if (countFitting([...shown, next], jsonBytes) === shown.length) break;
    shown.push(next);
  }
  const rest = end - shown.length;
  return {
    thread_id,
    messages: shown.reverse(),
    ...continuing(rest > 0, { skip: rest }),
    keychain: "unlocked",
    notice: noticeFor(shown),
  };
};
