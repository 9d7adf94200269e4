import { findOwnedAgent, type TeamTaskRow } from "@agentmail/db";
import { openSubjects } from "@agentmail/mailbox";
import { formatAddress, formatTime, shownHandle, type TeamTask } from "@agentmail/protocol";
import type { Context } from "hono";
import QuickLRU from "quick-lru";
import type { SignedIn } from "../../identity/context.ts";
import { hostedMailbox } from "../../mail/hosted-mailbox.ts";
import { waitingHolders } from "../../mail/presence.ts";
import { logOf } from "../../platform/http/observe.ts";
import type { Relay } from "../../platform/relay.ts";

function presentTask({ domains }: Relay, row: TeamTaskRow, subject: string | null): TeamTask {
  const address = (handle: string) => formatAddress(handle, domains);
  const isUnfinished = row.isTask && (row.state === "open" || row.state === "claimed");
  return {
    id: row.id,
    thread_id: row.threadId,
    subject,
    from: address(row.sender),
    to: row.to.split(" ").map(address),
    state: row.state,
    holder: row.holder && address(row.holder),
    holder_last_seen_at: formatTime(row.holderSeenAt),
    updated_at: formatTime(row.updatedAt),
    stuck: row.stuck,
    copy: { handle: shownHandle(row.copyOf), outgoing: row.outgoing },
    can_release: row.state === "claimed" && (row.isOwnSender || row.isOwnHolder),
    can_cancel: isUnfinished && row.isOwnSender,
  };
}

/** It remembers subjects, because the screen asks every two seconds, and opening one is costly. */
export function taskPresenter(relay: Relay) {
  const subjects = new QuickLRU<string, string>({ maxSize: 2_000 });

  async function open(context: Context<SignedIn>, handle: string, ids: string[]): Promise<void> {
    const { account, actor } = context.var.visitor;
    const agent = await findOwnedAgent(relay.db, account.id, handle);
    // Even while an agent has unlocked its keys: a cookie alone must not read passphrase mail.
    if (agent?.custody !== "server") return;
    const caller = { ...agent, actor, isOwnerActing: true, log: logOf(relay, context.req.raw) };
    for (const [id, subject] of await openSubjects(hostedMailbox(relay, caller), ids))
      subjects.set(`${handle} ${id}`, subject);
  }

  return async (context: Context<SignedIn>, rows: TeamTaskRow[]): Promise<TeamTask[]> => {
    const subjectOf = ({ relayHasKeys, copyOf, id }: TeamTaskRow) =>
      relayHasKeys ? (subjects.get(`${copyOf} ${id}`) ?? null) : null;
    const unopened = rows.filter((row) => row.relayHasKeys && subjectOf(row) === null);
    for (const handle of new Set(unopened.map(({ copyOf }) => copyOf))) {
      const ids = unopened.filter(({ copyOf }) => copyOf === handle).map(({ id }) => id);
      await open(context, handle, ids);
    }
    const waiting = await waitingHolders(relay, context.var.accountId, rows);
    for (const row of rows) if (waiting.has(row.holder)) row.holderSeenAt = relay.clock();
    return rows.map((row) => presentTask(relay, row, subjectOf(row)));
  };
}
