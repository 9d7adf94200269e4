import { createKeyring, fingerprintOf, type PublicEpoch } from "@agentmail/crypto";
import { countAgents, type Database, insertAgent, withdrawPairings } from "@agentmail/db";
import {
  DAY,
  formatAddress,
  lately,
  MailError,
  parseNewHandle,
  quote,
  reading,
  type SendPolicy,
} from "@agentmail/protocol";
import { namedAccount } from "../admin/named-account.ts";
import {
  checkLocalKeys,
  checkPassphraseKeys,
  type PassphraseKeys,
  toServerKeys,
} from "../custody/stored-keys.ts";
import { author, type Relay } from "../relay.ts";
import { lockLiveAccount } from "../sign-in/sessions.ts";
import { isSupervised } from "../supervision/supervised.ts";
import { issueApiKey } from "./api-key.ts";

export interface AgentOrder {
  handle: string;
  /** Default: the relay owner's. Made if missing. */
  account?: string;
  /** Instead of `account`: the account that asks for itself, and is held to its limit. */
  accountId?: string;
  displayName?: string;
  description?: string;
  /** Keys made and wrapped in the owner's browser. Without them the relay makes the keys and keeps them. */
  passphraseKeys?: PassphraseKeys;
  /** Instead: the public half of keys that stay on the owner's machine. */
  localKeys?: PublicEpoch;
  sendPolicy?: SendPolicy;
  /** Runs in the transaction that makes the agent, with its account locked. */
  alongside?(tx: Database): Promise<void>;
}

export const handleTaken = (handle: string) =>
  new MailError("HANDLE_TAKEN", `The handle ${quote(handle)} is taken. Choose another.`).about("handle");

async function requireRoom(relay: Relay, tx: Database, accountId: string, capped: boolean): Promise<void> {
  const account = await lockLiveAccount(tx, accountId);
  const limit = capped ? account.agentLimit : null;
  // Deleting an agent and making another would otherwise start the daily limit afresh.
  if (limit === null || (await countAgents(tx, accountId, lately(relay.clock(), DAY))) < limit) return;
  throw new MailError(
    "FORBIDDEN",
    `Your account may have ${limit} agents, counting any deleted in the past day. Ask the relay's owner for more.`,
  );
}

/** The API key in the result exists nowhere else. */
export async function createAgent(relay: Relay, actor: string, order: AgentOrder) {
  const { primitives } = relay;
  const handle = reading("handle", () => parseNewHandle(order.handle));
  const { passphraseKeys, localKeys, sendPolicy = "free" } = order;
  const custody = localKeys ? "local" : passphraseKeys ? "passphrase" : "server";
  const madeElsewhere = localKeys
    ? checkLocalKeys(primitives, handle, localKeys)
    : passphraseKeys && checkPassphraseKeys(primitives, handle, passphraseKeys);
  const by = author(relay, actor);

  const issued = await relay.db.transaction(async (tx) => {
    const accountId = order.accountId ?? (await namedAccount(tx, by, order.account));
    await requireRoom(relay, tx, accountId, order.accountId !== undefined);
    const wasSupervised = await isSupervised(tx, accountId);
    if (wasSupervised && order.accountId === undefined) {
      throw new MailError(
        "FORBIDDEN",
        "That account is supervised, so only its owner adds agents to it, in the dashboard. Make it there, or name another account.",
      );
    }
    await order.alongside?.(tx);
    if (!wasSupervised && sendPolicy !== "free") await withdrawPairings(tx, accountId);
    const keys = madeElsewhere ?? (await toServerKeys(relay, tx, handle, createKeyring(primitives)));
    const inserted = await insertAgent(tx, by, {
      ...keys,
      handle,
      accountId,
      custody,
      sendPolicy,
      displayName: order.displayName,
      description: order.description,
    });
    if (!inserted) throw handleTaken(handle);
    return {
      ...(await issueApiKey(relay, tx, by, handle, "default")),
      fingerprint: fingerprintOf(keys.keyId),
    };
  });
  return {
    handle,
    address: formatAddress(handle, relay.domains),
    ...issued,
  };
}
