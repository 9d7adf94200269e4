// Finds new mail in the watched folders, and queues it for each agent in the commit that moves the cursor.

import { DAY } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import type { Listed, MailProvider } from "../providers/mail-provider.ts";
import { hasFault } from "../providers/mail-provider.ts";
import { hasArrived, markArrived } from "../store/arrived.ts";
import { listGrants } from "../store/grants.ts";
import { remember } from "../store/messages.ts";
import type { Sqlite } from "../store/sqlite.ts";
import { concerns } from "./confine.ts";
import { matchRules } from "./match-rules.ts";

const PAGE = 50;
/** When a folder is numbered anew, mail from this long before the watch began is known to be old. */
const OVERLAP_MS = 2 * DAY;

interface Watch {
  cursor: string;
  since: number;
  is_rereading: number;
}

/** Notes where a folder ends now, so that only later mail is delivered. Returns the way to store that. */
export async function surveyFolder(provider: MailProvider, folder: string, now: number) {
  const since = now - OVERLAP_MS;
  const recent: string[] = [];
  for (let total = 1; recent.length < total; ) {
    const page = await provider.list(
      folder,
      { since },
      { order: "oldest", offset: recent.length, limit: 500 },
    );
    recent.push(...page.messages.map(({ identity }) => identity));
    total = page.messages.length > 0 ? page.total : 0;
  }
  const cursor = await provider.endOf(folder);
  return (db: Sqlite, account: number) => {
    const { changes } = db.run(
      "insert or ignore into watches values (?, ?, ?, ?, 0)",
      account,
      folder,
      cursor,
      since,
    );
    for (const identity of changes > 0 ? recent : []) markArrived(db, account, { identity });
  };
}

export function keepWatches(db: Sqlite, account: number, folders: string[]): void {
  const query = "delete from watches where account = ? and folder not in (select value from json_each(?))";
  db.run(query, account, JSON.stringify(folders));
}

/** Of those that began while the clock was ahead. */
export function redateWatches(db: Sqlite, now: number): void {
  db.run("update watches set since = ?1 where since > ?1", now - OVERLAP_MS);
}

/** One page. True if there is more. */
export async function queueArrivals(bridge: Bridge, account: MailAccount, folder: string): Promise<boolean> {
  const { db, reader } = bridge;
  const watch = db.first<Watch>("select * from watches where account = ? and folder = ?", account.id, folder);
  // Its owner has just stopped watching it.
  if (!watch) return false;
  const { messages, cursor, restarted, mayHoldOld, remaining } = await account.provider.additions(
    folder,
    watch.cursor,
    PAGE,
  );
  if (cursor === watch.cursor) return false;
  const isRereading = restarted || watch.is_rereading === 1;
  // A watch that began while the clock was ahead would take all mail for old.
  const since = Math.min(watch.since, bridge.clock() - OVERLAP_MS);
  const read = await Promise.all(
    messages.map(async (listed) => ({ listed, head: await reader.head(listed.head) })),
  );
  let isMatched = false;
  db.transaction(() => {
    const readers = listGrants(db).filter((grant) => grant.account === account.id);
    for (const { listed, head } of read) {
      // A restored backup may give old mail today's time of arrival, so its own date counts too.
      const isOld = Math.min(listed.receivedAt, head.sentAt ?? listed.receivedAt) < since;
      if (mayHoldOld && listed.receivedAt < since) continue;
      if ((isRereading && isOld) || !markArrived(db, account.id, listed)) continue;
      const { id } = remember(db, account.id, listed, head);
      for (const { agent, address } of readers)
        if (!address || concerns(head, address))
          db.run("insert or ignore into outbox values (?, ?)", id, agent);
      const arrival = { account: account.id, message: id, listed, head, isRereading };
      if (matchRules(bridge, arrival)) isMatched = true;
    }
    db.run(
      "update watches set cursor = ?, is_rereading = ? where account = ? and folder = ?",
      ...[cursor, Number(isRereading && remaining > 0), account.id, folder],
    );
  });
  if (isMatched) bridge.wakeRequestLoops();
  return remaining > 0;
}

/** Mail that a tool puts into a watched folder has not arrived there. What did arrive is queued first, or it never would be. */
export async function passOver(bridge: Bridge, account: MailAccount, messages: Listed[]): Promise<void> {
  const { db } = bridge;
  if (messages.every((listed) => hasArrived(db, account.id, listed))) return;
  for (const folder of account.watched) {
    try {
      while (await queueArrivals(bridge, account, folder));
    } catch (error) {
      if (!hasFault(error, "folder_missing", "refused")) throw error;
    }
  }
  db.transaction(() => {
    for (const listed of messages) markArrived(db, account.id, listed);
  });
}
