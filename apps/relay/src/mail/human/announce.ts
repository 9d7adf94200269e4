import type { Header } from "@agentmail/crypto";
import { findAccountsOf, resetPushTurns, takePushTurn } from "@agentmail/db";
import { isHumanHandle, LIMITS, lately, MINUTE } from "@agentmail/protocol";
import { notifyOwner } from "../../identity/push/notify.ts";
import type { Relay } from "../../platform/relay.ts";

/**
 * Pushes for mail that reached a person, or found their mailbox full. An agent then has to wait for its next push,
 * unless the person writes to it. A question or task has a turn of its own, so that a report cannot silence it.
 */
export async function announceToHuman(
  relay: Relay,
  { sender, recipients, flags }: Header,
  expectsReply: boolean,
) {
  const { db } = relay;
  if (isHumanHandle(sender.handle))
    return resetPushTurns(
      db,
      recipients.map(({ handle }) => handle),
    );
  const human = recipients.find(({ handle }) => isHumanHandle(handle));
  if (!human) return;
  const at = relay.clock();
  const turn = {
    handle: sender.handle,
    question: (expectsReply || flags.includes("task")) && human.role === "to",
    at,
  };
  if (!(await takePushTurn(db, turn, lately(at, LIMITS.mailPushMinutes * MINUTE)))) return;
  const accountId = (await findAccountsOf(db, [human.handle])).get(human.handle);
  if (accountId) await notifyOwner(relay, accountId, "mail");
}
