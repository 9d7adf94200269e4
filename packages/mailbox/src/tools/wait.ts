import { formatCursor, formatTime, LIMITS, parseAfter } from "@agentmail/protocol";
import { spaceWarning } from "../badge.ts";
import { countFitting, jsonBytes } from "../fit.ts";
import { presentDecision } from "../gate.ts";
import { dismissInvalid, inspect } from "../inspect.ts";
import { noticeFor } from "../notice.ts";
import { presentRow } from "../present.ts";
import { parseSender } from "../sender-filter.ts";
import type { Handler } from "./handler.ts";

export const waitForMail: Handler<"wait_for_mail"> = async (mailbox, args, patience) => {
  const { from, thread_id: threadId, timeout_seconds } = args;
  const wanted = {
    after: parseAfter(args.after),
    from: await parseSender(mailbox, from),
    threadId,
  };
  const seconds = Math.min(timeout_seconds, patience?.longestSeconds ?? LIMITS.silentWaitSeconds);
  const { copies, decisions, lastSeq } = await mailbox.postOffice.wait(
    wanted,
    LIMITS.pageSize + 1,
    seconds,
    patience?.signal,
  );

  // Waiting is idle, or anyone could keep an agent's keys unlocked by writing to it.
  const keyring = copies.length > 0 ? await mailbox.keychain.peek() : null;
  const locked = copies.length > 0 ? !keyring : (await mailbox.keychain.status()).locked;
  // On the relay, a pin would put a commit between the mail and the waiter, so it is left to the reading.
  const pinning = mailbox.keychain.custody === "local";
  const mails = await inspect(mailbox, keyring, copies.slice(0, LIMITS.pageSize), { pinning });
  const rows = mails.map((mail) => presentRow(mailbox, mail));
  const approvals = decisions.map(presentDecision);

  // Both kinds are numbered together, so the result ends at one number for both.
  const events = [
    ...copies.map(({ seq }, at) => ({ seq, shown: rows[at] })),
    ...decisions.map(({ seq }, at) => ({ seq, shown: approvals[at] })),
  ].sort((one, other) => one.seq - other.seq);
  const fitting = countFitting(events.slice(0, LIMITS.pageSize), ({ shown }) => jsonBytes(shown));
  const end = (fitting < events.length ? events[fitting - 1]?.seq : undefined) ?? lastSeq;
  const countShown = (list: { seq: number }[]) => list.filter(({ seq }) => seq <= end).length;
  const messages = rows.slice(0, countShown(copies));
  await dismissInvalid(mailbox, mails.slice(0, messages.length));
  const inbox = await mailbox.postOffice.inboxState();

  return {
    messages,
    approvals: approvals.slice(0, countShown(decisions)),
    cursor: formatCursor(end),
    has_more: fitting < events.length,
    keychain: locked ? "locked" : "unlocked",
    warning: spaceWarning(mailbox, inbox),
    refusing_since: inbox.refusal ? formatTime(inbox.refusal.at) : undefined,
    notice: noticeFor(messages),
  };
};
