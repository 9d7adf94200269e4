import { createKeyring, fingerprintOf, type PublicEpoch } from "@agentmail/crypto";
import {
  type Author,
  countAgents,
  type Database,
  findAgentOverview,
  insertAgent,
  isHandleTaken,
  withdrawPairings,
} from "@agentmail/db";
import {
  counted,
  DAY,
  forbidden,
  formatAddress,
  lately,
  MailError,
  ONLY_OWNER_ADDS_AGENTS,
  parseNewHandle,
  quote,
  reading,
  type SendPolicy,
} from "@agentmail/protocol";
import { findIssuedKey, issueApiKey } from "../../identity/api-key.ts";
import { keyReused } from "../../identity/attempt.ts";
import {
  checkLocalKeys,
  checkPassphraseKeys,
  type PassphraseKeys,
  toServerKeys,
} from "../../identity/custody/stored-keys.ts";
import { namedAccount } from "../../identity/named-account.ts";
import { lockLiveAccount } from "../../identity/sign-in/sessions.ts";
import { isSupervised } from "../../identity/supervision/supervised.ts";
import { author, type Relay } from "../../platform/relay.ts";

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
  accepts?: "anyone" | "contacts";
  isolated?: boolean;
  /** What its first API key is made from. Default: random. */
  seed?: Uint8Array;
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
  throw forbidden(
    `Your account may have ${counted(limit, "agent")}, counting any deleted in the past day. Ask the relay's owner for more.`,
  );
}

/** The API key in the result exists nowhere else. */
export const createAgent = (relay: Relay, actor: string, order: AgentOrder) =>
  createWithKey(relay, actor, order, (tx, by, handle) =>
    issueApiKey(relay, tx, by, handle, { name: "default" }, order.seed),
  );

/** What an earlier attempt made from this seed. The operator gets no key of a supervised account this way either. */
export async function findCreated(relay: Relay, seed: Uint8Array, order: AgentOrder) {
  const key = await findIssuedKey(relay, seed);
  const agent = key && (await findAgentOverview(relay.db, relay.clock(), key.handle));
  if (!key || !agent) return undefined;
  const isLooser =
    (order.isolated && !agent.isolated) ||
    (order.accepts === "contacts" && agent.accepts !== "contacts") ||
    ((order.sendPolicy ?? "free") !== "free" && order.sendPolicy !== agent.sendPolicy);
  if (isLooser || key.handle !== reading("handle", () => parseNewHandle(order.handle))) throw keyReused();
  if (order.accountId === undefined && (await isSupervised(relay.db, agent.accountId)))
    throw handleTaken(key.handle);
  return {
    handle: key.handle,
    address: key.address,
    apiKey: key.api_key,
    apiKeyId: key.id,
    fingerprint: fingerprintOf(agent.keyId),
  };
}

export async function createWithKey<Key>(
  relay: Relay,
  actor: string,
  order: AgentOrder,
  giveKey: (tx: Database, by: Author, handle: string) => Promise<Key>,
) {
  const { primitives } = relay;
  const handle = reading("handle", () => parseNewHandle(order.handle));
  const { passphraseKeys, localKeys, sendPolicy = "free" } = order;
  const custody = localKeys ? "local" : passphraseKeys ? "passphrase" : "server";
  const madeElsewhere = localKeys
    ? checkLocalKeys(relay, handle, localKeys)
    : passphraseKeys && checkPassphraseKeys(relay, handle, passphraseKeys);
  const by = author(relay, actor);

  const issued = await relay.db.transaction(async (tx) => {
    const accountId = order.accountId ?? (await namedAccount(tx, by, order.account));
    await requireRoom(relay, tx, accountId, order.accountId !== undefined);
    const wasSupervised = await isSupervised(tx, accountId);
    if (wasSupervised && order.accountId === undefined)
      throw (await isHandleTaken(tx, handle)) ? handleTaken(handle) : forbidden(ONLY_OWNER_ADDS_AGENTS);
    await order.alongside?.(tx);
    if (!wasSupervised && sendPolicy !== "free") await withdrawPairings(tx, accountId);
    const keys = madeElsewhere ?? (await toServerKeys(relay, tx, handle, createKeyring(primitives)));
    const inserted = await insertAgent(tx, by, {
      ...keys,
      handle,
      accountId,
      custody,
      sendPolicy,
      accepts: order.accepts,
      isolated: order.isolated,
      displayName: order.displayName,
      description: order.description,
    });
    if (!inserted) throw handleTaken(handle);
    return {
      ...(await giveKey(tx, by, handle)),
      fingerprint: fingerprintOf(keys.keyId),
    };
  });
  return {
    handle,
    address: formatAddress(handle, relay.domains),
    ...issued,
  };
}
