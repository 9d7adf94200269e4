import { countCharacters, isBridgeHandle, LIMITS, notFound, type ToolResult } from "@agentmail/protocol";
import { isStored } from "../faults.ts";
import { countFitting, requireOffset } from "../fit.ts";
import { relayReadsNotice } from "../human.ts";
import { findMessage, type Mail, withBodies } from "../inspect.ts";
import { callBridge, orWithoutBridge } from "../live/call-bridge.ts";
import { type Mailbox, requireKeyring } from "../mailbox.ts";
import { noticeFor } from "../notice.ts";
import { loadPage, showPage } from "../page.ts";
import { presentMessage } from "../present.ts";
import { markOutsidePictures, markPictures } from "../reading/mark-pictures.ts";
import type { Handler } from "./handler.ts";

type Thread = ToolResult<"get_thread">;

const STAYS_UNREAD =
  "Not marked read: the relay's disk may be full. It will be listed again, so do not act on it twice.";

const warned = <Result extends { warnings?: string[] }>(result: Result) => ({
  ...result,
  warnings: [...(result.warnings ?? []), STAYS_UNREAD],
});

const unreadAmong = (shown: readonly Mail[]) =>
  shown
    .filter((mail) => !mail.error && mail.body !== undefined && mail.copy.readAt === null)
    .map(({ copy }) => copy.id);

async function markRead({ postOffice, reportFault }: Mailbox, ids: string[]): Promise<boolean> {
  return ids.length === 0 || isStored(postOffice.mark({ ids, as: "read" }), reportFault);
}

async function markThreadRead(mailbox: Mailbox, thread: Thread, ids: string[]): Promise<Thread> {
  const marksNothing = mailbox.scope === "read";
  if (!marksNothing && (await markRead(mailbox, ids))) return thread;
  const messages = thread.messages.map((shown) =>
    ids.includes(shown.id) ? { ...shown, read: false } : shown,
  );
  return marksNothing ? { ...thread, messages } : warned({ ...thread, messages });
}

const openAndMark: Handler<"read_message"> = async (mailbox, args) => {
  const { id, offset, detail = "text" } = args;
  const mail = await findMessage(mailbox, await requireKeyring(mailbox), id);
  if (!mail) return callBridge(mailbox, "read_message", args, { missing: "message" });
  const body = mail.body ?? "";
  const outside = mail.opened?.summary.outside;
  const stored = async () => {
    const forwarded = mail.originals?.map(({ claimed }) => claimed?.text) ?? [];
    requireOffset([body, ...forwarded].join(""), offset, "body");
    const message = presentMessage(mailbox, mail, offset);
    const attachments = outside
      ? message.attachments
      : await markPictures(mailbox, mail, message.attachments);
    return {
      ...message,
      attachments,
      notice: noticeFor([message]) ?? relayReadsNotice(mailbox, [mail.copy.from]),
    };
  };
  function read() {
    const isBeyondCopy = detail !== "text" || (outside?.cut && offset >= countCharacters(body));
    if (outside && isBeyondCopy) return callBridge(mailbox, "read_message", args);
    // Its owner may have released it since.
    if (outside?.withheld) return orWithoutBridge(callBridge(mailbox, "read_message", args), stored);
    return stored();
  }
  const message = await read();
  if (mailbox.scope === "read") return { ...message, read: mail.copy.readAt !== null };
  const isRead = await markRead(mailbox, unreadAmong([mail]));
  return isRead ? { ...message, read: true } : warned({ ...message, read: false });
};

export const readMessage: Handler<"read_message"> = async (mailbox, args) => {
  const message = await openAndMark(mailbox, args);
  if (message.trust !== "external") return message;
  return { ...message, attachments: markOutsidePictures(message.attachments) };
};

const storedThread: Handler<"get_thread"> = async (mailbox, args) => {
  const thread = { name: "thread", threadId: args.thread_id } as const;
  // Sizes are known in advance, so bodies that could not fit the result are never fetched.
  const page = await loadPage(mailbox, thread, args, (copies) =>
    countFitting(copies, (copy) => copy.bodyBytes),
  );
  if (page.found.length === 0 && (await mailbox.postOffice.list({ folder: thread, limit: 1 })).length === 0)
    throw notFound("thread");

  const mails = await withBodies(mailbox, page.mails);
  const { shown, result } = await showPage(mailbox, { ...page, mails }, (mail) =>
    presentMessage(mailbox, mail),
  );
  const listed = {
    thread_id: args.thread_id,
    ...result,
    messages: result.messages.toReversed(),
    notice: noticeFor(result.messages),
  };
  return markThreadRead(mailbox, listed, unreadAmong(shown));
};

export const getThread: Handler<"get_thread"> = async (mailbox, args) => {
  const { postOffice } = mailbox;
  if (!(await postOffice.bridgeGrant())) return storedThread(mailbox, args);
  const copies = await postOffice.list({
    folder: { name: "thread", threadId: args.thread_id },
    limit: LIMITS.pageSize,
  });
  if (copies.some(({ from }) => !isBridgeHandle(from))) return storedThread(mailbox, args);

  // The provider has both sides of it, and the mailbox at most what came in.
  const live = callBridge(mailbox, "get_thread", args, { missing: "thread" }).then((thread) => {
    const shown = copies.filter(
      ({ id, unread }) => unread && thread.messages.some((message) => message.id === id),
    );
    return markThreadRead(
      mailbox,
      thread,
      shown.map(({ id }) => id),
    );
  });
  if (copies.length === 0 || args.before !== undefined) return live;
  return orWithoutBridge(live, async () => {
    const { warnings = [], ...stored } = await storedThread(mailbox, args);
    const partial = "The bridge could not be asked, so this is only the newest of what it delivered before.";
    return { ...stored, has_more: false, next_before: null, warnings: [partial, ...warnings] };
  });
};
