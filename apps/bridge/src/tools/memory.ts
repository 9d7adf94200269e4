import { countFitting, jsonBytes, noticeFor } from "@agentmail/mailbox";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { allPatterns, type Pattern } from "../knowledge/memory/lessons.ts";
import { recallSender } from "../knowledge/memory/sender-history.ts";
import { parseRecipients } from "../platform/addresses.ts";
import { accountFor, type Handler, idsFor } from "./call.ts";
import { continuing, parseCursor } from "./cursor.ts";

const addressIn = ({ restore }: MailAccount, given: string) =>
  parseRecipients("address", [given], restore).join();

export const showSenderHistory: Handler<"sender_history"> = async (call, { address, account_id }) => {
  const account = accountFor(call, "knowledge", account_id);
  const { history, shown } = await recallSender(call.bridge, account, addressIn(account, address));
  const exchanges = call.bridge.db.transaction(() =>
    shown.map(({ message, exchange }) => ({ ...idsFor(call, message), ...exchange })),
  );
  const trust = "external" as const;
  return { ...history, exchanges, trust, notice: noticeFor([{ trust }]) };
};

/** A draft may repeat a stranger's words, and no classifier saw it when it was learned. */
async function screened({ guard }: Bridge, pattern: Pattern): Promise<Pattern> {
  if (pattern.kind === "note") return pattern;
  const { reasons } = await guard.check(pattern.changes.map(({ before }) => before).join("\n"));
  return reasons.length > 0 ? { ...pattern, changes: [], rewritten: true } : pattern;
}

export const showLearnedPatterns: Handler<"learned_patterns"> = async (call, { address, limit, ...args }) => {
  const account = accountFor(call, "knowledge", args.account_id);
  const { skip } = parseCursor(args.before);
  const all = [...allPatterns(call.bridge.db, account, address && addressIn(account, address))];
  const page = [];
  for (const pattern of all.slice(skip, skip + limit)) page.push(await screened(call.bridge, pattern));
  const patterns = page.slice(0, countFitting(page, jsonBytes));
  const next = skip + patterns.length;
  return { patterns, ...continuing(next < all.length, { skip: next }) };
};
