import { formatTime, LIMITS, type ReadReceipt, type ToolResult } from "@agentmail/protocol";
import { spaceWarning } from "../badge.ts";
import type { Mail } from "../inspect.ts";
import type { Mailbox } from "../mailbox.ts";
import { noticeFor } from "../notice.ts";
import { hintAfter } from "../outside/hints.ts";
import { snippetsOf } from "../outside/snippets.ts";
import { loadPage, showPage } from "../page.ts";
import { formatAddresses, handlesIn, presentReceipts, presentRow, trimmedFlag } from "../present.ts";
import { presentTask } from "../present-task.ts";
import { hearUndelivered } from "../remote.ts";
import type { Handler } from "./handler.ts";

export const checkInbox: Handler<"check_inbox"> = async (mailbox, args) => {
  const warning = spaceWarning(mailbox, await mailbox.postOffice.inboxState());
  const page = await loadPage(mailbox, { name: args.unread_only ? "unread" : "inbox" }, args);
  const snippets = await snippetsOf(mailbox, page.mails, LIMITS.snippetCharacters);
  const { result } = await showPage(mailbox, page, (mail) => ({
    ...presentRow(mailbox, mail),
    snippet: snippets.get(mail.copy.id),
  }));
  return {
    ...result,
    warning,
    hint: await hintAfter(mailbox, "inbox", result.has_more),
    notice: noticeFor(result.messages),
  };
};

type SentRow = ToolResult<"get_sent">["messages"][number];

/** A message's status is the least that can be said of all its recipients. */
const LEAST_FIRST = ["failed", "awaiting_acceptance", "queued", "stored", "dropped"] as const;

function presentSent(mailbox: Mailbox, mail: Mail, receipts: readonly ReadReceipt[]): SentRow {
  const { id, thread_id, subject, size, keep } = presentRow(mailbox, mail);
  const row = { id, thread_id, subject, size, keep };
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
    status: LEAST_FIRST.find((status) => statuses.includes(status)) ?? "read",
    recipients,
    trimmed: trimmedFlag(mail),
    expects_reply: awaits ? true : undefined,
    awaiting: awaits ? formatAddresses(mailbox, awaits) : undefined,
    task: presentTask(mailbox, mail),
  };
}

export const getSent: Handler<"get_sent"> = async (mailbox, args) => {
  const page = await loadPage(mailbox, { name: args.awaiting_reply ? "awaiting" : "sent" }, args);
  const receipts = await mailbox.postOffice.fetchReceipts({ ids: page.mails.map(({ copy }) => copy.id) });
  const { result } = await showPage(mailbox, page, (mail) => presentSent(mailbox, mail, receipts));
  const shown = receipts.filter(({ id }) => result.messages.some((row) => row.id === id && !row.error));
  await hearUndelivered(
    mailbox,
    shown.flatMap(({ transit }) => transit?.unheardSeq ?? []).slice(0, LIMITS.pageSize),
  );
  return { ...result, hint: await hintAfter(mailbox, "sent", result.has_more) };
};
