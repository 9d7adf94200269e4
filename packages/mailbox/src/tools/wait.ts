import { formatCursor, formatTime, LIMITS, parseAfter } from "@agentmail/protocol";
import { spaceWarning } from "../badge.ts";
import { isStored } from "../faults.ts";
import { countFitting, jsonBytes } from "../fit.ts";
import { presentDecision } from "../gate.ts";
import { dismissInvalid, inspect } from "../inspect.ts";
import { noticeFor } from "../notice.ts";
import { snippetsOf } from "../outside/snippets.ts";
import { parseAwaitedSender, waitForSender } from "../outside/wait-for-sender.ts";
import { presentRow } from "../present.ts";
import { presentTaskChange } from "../present-task.ts";
import { hearUndelivered, presentUndelivered } from "../remote.ts";
import type { Handler } from "./handler.ts";

/** Enough for the code or the link in a sign-up mail. */
const AWAITED_CHARACTERS = 2_000;

export const waitForMail: Handler<"wait_for_mail"> = async (mailbox, args, waitOptions) => {
  const { thread_id: threadId, timeout_seconds } = args;
  const after = parseAfter(args.after);
  const { from, outside } = await parseAwaitedSender(mailbox, args.from);
  const awaited = { after, from, threadId, newOnly: args.peek };
  const seconds = Math.min(timeout_seconds, waitOptions?.longestSeconds ?? LIMITS.silentWaitSeconds);
  const { copies, decisions, tasks, undelivered, lastSeq } = await (outside
    ? waitForSender(mailbox, outside, awaited, seconds, waitOptions?.signal)
    : mailbox.postOffice.wait({ awaited, limit: LIMITS.pageSize + 1, seconds }, waitOptions?.signal));

  // Waiting is idle, or anyone could keep an agent's keys unlocked by writing to it.
  const keyring = copies.length > 0 ? await mailbox.keychain.peek() : null;
  const locked = copies.length > 0 ? !keyring : (await mailbox.keychain.status()).locked;
  // On the relay, a pin would put a commit between the mail and the waiter, so it is left to the reading.
  const pinning = mailbox.keychain.custody === "local";
  const mails = await inspect(mailbox, keyring, copies.slice(0, LIMITS.pageSize), { pinning });
  const snippets = await snippetsOf(
    mailbox,
    mails,
    outside || mails.length === 1 ? AWAITED_CHARACTERS : LIMITS.snippetCharacters,
  );
  const rows = mails.map((mail) => ({ ...presentRow(mailbox, mail), snippet: snippets.get(mail.copy.id) }));
  const approvals = decisions.map(presentDecision);
  const changes = tasks.map((task) => presentTaskChange(mailbox, task));
  const failures = undelivered.map((failed) => presentUndelivered(mailbox, failed));

  // The four kinds are numbered together, so the result ends at one number for all.
  const events = [
    ...copies.map(({ seq }, at) => ({ seq, shown: rows[at] })),
    ...decisions.map(({ seq }, at) => ({ seq, shown: approvals[at] })),
    ...tasks.map(({ seq }, at) => ({ seq, shown: changes[at] })),
    ...undelivered.map(({ seq }, at) => ({ seq, shown: failures[at] })),
  ].sort((one, other) => one.seq - other.seq);
  const fitting = countFitting(events.slice(0, LIMITS.pageSize), ({ shown }) => jsonBytes(shown));
  const end = (fitting < events.length ? events[fitting - 1]?.seq : undefined) ?? lastSeq;
  const countShown = (list: readonly { seq: number }[]) => list.filter(({ seq }) => seq <= end).length;
  const messages = rows.slice(0, countShown(copies));
  await dismissInvalid(mailbox, mails.slice(0, messages.length));
  const seqs = tasks.slice(0, countShown(tasks)).map(({ seq }) => seq);
  const decided = decisions.slice(0, countShown(decisions)).map(({ seq }) => seq);
  // A caller that has gone is told by its next wait.
  const isHeard = !args.peek && !waitOptions?.signal.aborted;
  if (isHeard && seqs.length > 0) await isStored(mailbox.postOffice.hearTasks({ seqs }), mailbox.reportFault);
  if (isHeard && decided.length > 0)
    await isStored(mailbox.postOffice.hearDecisions({ seqs: decided }), mailbox.reportFault);
  const failed = undelivered.slice(0, countShown(undelivered)).map(({ seq }) => seq);
  if (isHeard) await hearUndelivered(mailbox, failed);
  const inbox = await mailbox.postOffice.inboxState();

  return {
    messages,
    approvals: approvals.slice(0, decided.length),
    tasks: changes.slice(0, seqs.length),
    undelivered: failed.length > 0 ? failures.slice(0, failed.length) : undefined,
    cursor: formatCursor(end),
    has_more: fitting < events.length,
    keychain: locked ? "locked" : "unlocked",
    warning: spaceWarning(mailbox, inbox),
    refusing_since: inbox.refusal ? formatTime(inbox.refusal.at) : undefined,
    notice: noticeFor(messages),
  };
};
