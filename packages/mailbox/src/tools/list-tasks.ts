import { formatCursor, formatTime, parseBefore, type ReplyOf, type ToolResult } from "@agentmail/protocol";
import { isStored } from "../faults.ts";
import { countFitting, jsonBytes } from "../fit.ts";
import { inspect, type Mail } from "../inspect.ts";
import type { Mailbox } from "../mailbox.ts";
import { noticeFor } from "../notice.ts";
import { formatAddresses, handlesIn, presentRow } from "../present.ts";
import { presentStatus } from "../present-task.ts";
import type { Handler } from "./handler.ts";

type Row = ToolResult<"list_tasks">["tasks"][number];
type Listing = ReplyOf<"list_tasks">[number]["listing"];

function presentListed(mailbox: Mailbox, mail: Mail, listing: Listing): Row {
  const { id, thread_id, subject, from, trust } = presentRow(mailbox, mail);
  const { outgoing, awaits, task } = mail.copy;
  const isTask = mail.error ? Boolean(task) : mail.header.flags.includes("task");
  return {
    id,
    thread_id,
    subject,
    from,
    to: mail.error ? null : formatAddresses(mailbox, handlesIn(mail.header, "to")),
    kind: isTask ? "task" : "question",
    role: outgoing ? "asked" : "mine",
    ...presentStatus(mailbox, listing),
    holder_last_seen_at: formatTime(listing.holderLastSeenAt),
    updated_at: formatTime(listing.updatedAt),
    awaiting: awaits?.length ? formatAddresses(mailbox, awaits) : undefined,
    trust,
    error: mail.error,
  };
}

export const listTasks: Handler<"list_tasks"> = async (mailbox, { finished, limit, before }) => {
  const { postOffice } = mailbox;
  const [found, keyring] = await Promise.all([
    postOffice.listTasks({ finished, limit: limit + 1, before: parseBefore(before) }),
    mailbox.keychain.use(),
  ]);
  const mails = await inspect(mailbox, keyring, found.slice(0, limit));
  const rows = found.flatMap(({ listing }, at) =>
    mails[at] ? presentListed(mailbox, mails[at], listing) : [],
  );
  const tasks = rows.slice(0, countFitting(rows, jsonBytes));

  // A change whose outcome is shown here need not end a later wait.
  const shown = found.slice(0, tasks.length);
  const seqs = shown.flatMap(({ listing }) => listing.unheardSeq ?? []);
  if (seqs.length > 0) await isStored(postOffice.hearTasks({ seqs }), mailbox.reportFault);

  const last = shown.length < found.length ? shown.at(-1) : undefined;
  return {
    tasks,
    has_more: last !== undefined,
    next_before: last ? formatCursor(last.seq) : null,
    keychain: keyring ? "unlocked" : "locked",
    notice: noticeFor(tasks),
  };
};
