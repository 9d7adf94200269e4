import { formatTime, type ReadReceipt, type ToolResult } from "@agentmail/protocol";
import { spaceWarning } from "../badge.ts";
import type { Mail } from "../inspect.ts";
import type { Mailbox } from "../mailbox.ts";
import { noticeFor } from "../notice.ts";
import { loadPage, showPage } from "../page.ts";
import { formatAddresses, handlesIn, presentReceipts, presentRow, trimmedFlag } from "../present.ts";
import type { Handler } from "./handler.ts";

export const checkInbox: Handler<"check_inbox"> = async (mailbox, args) => {
  const warning = spaceWarning(mailbox, await mailbox.postOffice.inboxState());
  const page = await loadPage(mailbox, { name: args.unread_only ? "unread" : "inbox" }, args);
  const { result } = await showPage(mailbox, page, (mail) => presentRow(mailbox, mail));
  return { ...result, warning, notice: noticeFor(result.messages) };
};

type SentRow = ToolResult<"get_sent">["messages"][number];

function presentSent(mailbox: Mailbox, mail: Mail, receipts: readonly ReadReceipt[]): SentRow {
  const { id, thread_id, subject } = presentRow(mailbox, mail);
  const row = { id, thread_id, subject };
  if (mail.error) {
    return {
      ...row,
      to: null,
      sent_at: null,
      read_at: null,
      status: "stored",
      recipients: [],
      error: mail.error,
    };
  }
  const recipients = presentReceipts(mailbox, mail.header, receipts);
  const { awaits } = mail.copy;
  const statuses = recipients.map(({ status }) => status);
  const readTimes = recipients.map(({ read_at }) => read_at);
  const readByAll = readTimes.includes(null) ? null : (readTimes.toSorted().at(-1) ?? null);
  return {
    ...row,
    to: formatAddresses(mailbox, handlesIn(mail.header, "to")),
    sent_at: formatTime(mail.header.sentAt),
    read_at: readByAll,
    // The least that can be said of all: somebody may still read it, or somebody never will.
    status: statuses.includes("stored") ? "stored" : statuses.includes("dropped") ? "dropped" : "read",
    recipients,
    trimmed: trimmedFlag(mail),
    expects_reply: awaits ? true : undefined,
    awaiting: awaits ? formatAddresses(mailbox, awaits) : undefined,
  };
}

export const getSent: Handler<"get_sent"> = async (mailbox, args) => {
  const page = await loadPage(mailbox, { name: args.awaiting_reply ? "awaiting" : "sent" }, args);
  const receipts = await mailbox.postOffice.fetchReceipts(page.mails.map(({ copy }) => copy.id));
  return (await showPage(mailbox, page, (mail) => presentSent(mailbox, mail, receipts))).result;
};
