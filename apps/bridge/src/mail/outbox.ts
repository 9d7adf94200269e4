// Delivers queued mail. A message's id is fixed before the first attempt, so a repeat after a crash stores nothing twice.

import { fromBase64, sealEnvelope, toUtf8 } from "@agentmail/crypto";
import { nodePrimitives } from "@agentmail/crypto/node";
import { encodeSummary, fitText } from "@agentmail/mailbox";
import { LIMITS, MailError, type OutsideMessage, WARNING_ADVICE } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import { isAway, type MailAccount } from "../core/mail-account.ts";
import { followAgent } from "../core/relay/agents.ts";
import { askRelayId } from "../core/relay/link.ts";
import { type Listed, ProviderError } from "../providers/mail-provider.ts";
import { findPinned, listGrants, type PinnedAgent } from "../store/grants.ts";
import { findKnown, idsOf, type KnownMessage, nameOf } from "../store/messages.ts";
import { confine } from "./confine.ts";
import { loadMail } from "./fetch.ts";
import { findMessage } from "./locate.ts";
import { screenMail } from "./screen.ts";

const UNREAD: OutsideMessage = {
  ...{ from: null, from_name: null, to: "", cc: "", subject: "", sent_at: null, body: "", attachments: [] },
  warnings: [`This message could not be fetched. ${WARNING_ADVICE.unfetched.agent}`],
};
const FOLDER_BYTES = 1_000;
const FETCH_ATTEMPTS = 3;

async function sealCopy(
  bridge: Bridge,
  agent: PinnedAgent,
  message: KnownMessage,
  { subject, body, ...shown }: OutsideMessage,
) {
  const { db, pairing, keyring } = bridge;
  const relay = await askRelayId(bridge.relay);
  const { thread_id: threadId } = db.transaction(() => idsOf(db, pairing.handle, agent.handle, message));
  const { text, nextOffset } = fitText(body ?? "", 0, LIMITS.bridgedBodyBytes);
  const cut = nextOffset === undefined ? undefined : (true as const);
  const outside = {
    ...shown,
    account_id: message.account,
    folder: fitText(message.folder, 0, FOLDER_BYTES).text,
    cut,
  };
  return sealEnvelope(nodePrimitives, {
    kind: "bridged",
    sender: { handle: pairing.handle, relay, identity: keyring.current },
    recipients: [{ ...agent, relay, role: "to" }],
    nonce: fromBase64(nameOf(db, pairing.handle, agent.handle, message.id).nonce),
    threadId,
    parentId: null,
    sentAt: bridge.clock(),
    parts: [
      encodeSummary({ subject: subject ?? "", attachments: [], expects_reply: false, outside }),
      toUtf8(text),
    ],
  }).envelope;
}

/** Undefined for a message that is gone. One that cannot be read is delivered empty, and holds up no other. */
async function contentOf(
  bridge: Bridge,
  account: MailAccount,
  message: KnownMessage,
): Promise<OutsideMessage | undefined> {
  for (let failures = 0; ; failures++) {
    let listed: Listed | undefined;
    try {
      listed = await findMessage(bridge.db, account, message);
      if (!listed) return undefined;
      if (failures === FETCH_ATTEMPTS) return UNREAD;
      return await screenMail(bridge, account, message, (await loadMail(bridge, account, listed)).mail);
    } catch (error) {
      if (error instanceof MailError && error.code === "UNAVAILABLE") throw error;
      // A server that has just found the message is not away, however often it hangs up at its text.
      if (!listed && isAway(error)) throw error;
      if (!(error instanceof MailError || error instanceof ProviderError)) {
        bridge.log.fault("outbox.unread", error);
        return UNREAD;
      }
      if (failures === FETCH_ATTEMPTS) return UNREAD;
    }
  }
}

/** False while the agent cannot be given mail. */
async function deliver(bridge: Bridge, handle: string, message: KnownMessage, content: OutsideMessage) {
  const send = async (agent: PinnedAgent) =>
    bridge.relay("deliver", { envelope: await sealCopy(bridge, agent, message, content) });
  const pinned = findPinned(bridge.db, handle);
  const { agentProblems } = bridge.condition;
  try {
    let outcome = pinned && (await send(pinned));
    if (outcome === "stale_key") outcome = await send(await followAgent(bridge, handle));
    if (outcome === "stored") delete agentProblems[handle];
    return outcome === "stored";
  } catch (error) {
    if (!(error instanceof MailError && error.code === "KEY_CHANGED")) throw error;
    agentProblems[handle] = error.message;
    bridge.reportSoon();
    return false;
  }
}

/** Oldest first. An agent that cannot be given mail keeps its place in the queue, and holds up no other. */
export async function emptyOutbox(bridge: Bridge, account: MailAccount, signal: AbortSignal): Promise<void> {
  const { db } = bridge;
  const skipped: string[] = [];
  while (!signal.aborted) {
    const next = db.first<{ message: number; agent: string }>(
      `select message, agent from outbox cross join messages on id = message
        where account = ? and agent not in (select value from json_each(?)) order by message limit 1`,
      ...[account.id, JSON.stringify(skipped)],
    );
    const message = next && findKnown(db, next.message);
    if (!message) return;
    const own = listGrants(db).find(
      (grant) => grant.agent === next.agent && grant.account === account.id,
    )?.address;
    const content = await contentOf(bridge, own ? confine(bridge, account, own) : account, message);
    if (content && !(await deliver(bridge, next.agent, message, content))) skipped.push(next.agent);
    else db.run("delete from outbox where message = ? and agent = ?", message.id, next.agent);
  }
}
