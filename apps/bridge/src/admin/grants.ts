import { fingerprintOf, sameBytes } from "@agentmail/crypto";
import { refuse } from "@agentmail/keystore/refuse";
import { type Custody, LIMITS, MailError, quote, TOOLSETS, type Toolset } from "@agentmail/protocol";
import { agentKeyChanged, lookUpAgent } from "../core/relay/agents.ts";
import { checkIn } from "../core/relay/check-in.ts";
import { linked, relayLink } from "../core/relay/link.ts";
import { CONFINED_TOOLSETS } from "../mail/confine.ts";
import { addressKey } from "../platform/address-key.ts";
import { isPlainAddress } from "../platform/addresses.ts";
import { lacks, listAccounts, type StoredAccount } from "../store/accounts.ts";
import { configure } from "../store/audit-log.ts";
import {
  deleteGrant,
  findPinned,
  listGrants,
  type PinnedAgent,
  saveGrant,
  savePinned,
} from "../store/grants.ts";
import { type BridgeProfile, bridgeCommand, pairingOf } from "../store/profile.ts";

export interface Grantee {
  keys: PinnedAgent;
  fingerprint: string;
  /** On the relay's word. */
  custody: Custody;
}

/** The agents of the account that the bridge is paired with, each with the bridge that serves it. */
export async function listRelayAgents(profile: BridgeProfile) {
  const relay = relayLink(pairingOf(profile));
  const agents: { handle: string; bridge: string | null }[] = [];
  for (let isFull = true; isFull && agents.length < 100 * LIMITS.pageSize; ) {
    const page = await relay("list_agents", { after: agents.at(-1)?.handle ?? "" });
    agents.push(...page);
    isFull = page.length === LIMITS.pageSize;
  }
  return agents;
}

/** With a fingerprint, the key has to have it, and may then differ from the pinned one. It saves nothing. */
export async function findGrantee(
  profile: BridgeProfile,
  handle: string,
  expected?: string,
): Promise<Grantee> {
  const pairing = pairingOf(profile);
  const own = (await listRelayAgents(profile)).find((agent) => agent.handle === handle);
  const found = own && (await lookUpAgent(relayLink(pairing), handle));
  const latest = found?.history.latest;
  if (!latest)
    throw new MailError(
      "AGENT_NOT_FOUND",
      `Your account has no agent ${quote(handle)}. Make it in the dashboard first.`,
    );
  if (own?.bridge && own.bridge !== pairing.handle)
    throw refuse(
      `${handle} is served by ${own.bridge}, and an agent has one bridge. Withdraw it there, or revoke that bridge.`,
    );

  const fingerprint = fingerprintOf(latest.keyId);
  const digits = (text: string) => text.toLowerCase().replace(/[\s:-]/g, "");
  if (expected !== undefined && digits(expected) !== digits(fingerprint))
    throw new MailError(
      "KEY_CHANGED",
      `The key that the relay gives for ${handle} has another fingerprint. Compare it again.`,
    );
  const pinned = findPinned(profile.db, handle);
  const pin =
    expected === undefined ? found.history.trust(pinned, latest.keyId) : found.history.accept(pinned);
  if (!pin || !sameBytes(pin.keyId, latest.keyId)) throw agentKeyChanged(profile.folder, handle);
  return {
    keys: { ...pin, handle, encPub: latest.encPub, signPub: latest.signPub },
    fingerprint,
    custody: found.entry.custody,
  };
}

/**
 * So that the agent has its tools, and is gated, before the bridge first runs. A running bridge does the same.
 * Gives the agents whose grants the relay refuses.
 */
export async function announceGrants(profile: BridgeProfile): Promise<string[]> {
  const health = { accounts: listAccounts(profile.db).length };
  return (await checkIn(linked(profile), health)).refused;
}

export const findGrant = ({ db }: BridgeProfile, agent: string, { id }: StoredAccount) =>
  listGrants(db).find((held) => held.agent === agent && held.account === id);

export function checkOwnAddress(address: string, toolsets: readonly Toolset[] = []): void {
  if (!isPlainAddress(address))
    throw refuse(`${quote(address)} is not one email address. Give one such as me+signup@example.com.`);
  const wider = toolsets.find((name) => !CONFINED_TOOLSETS.includes(name));
  if (wider)
    throw refuse(
      `"${wider}" works on the whole account. An agent with an address of its own may have only these: ${CONFINED_TOOLSETS.join(", ")}.`,
    );
}

/** `read` is always among them: the other tools work on the ids that it gives. */
export function grant(
  { db }: BridgeProfile,
  { keys }: Grantee,
  account: StoredAccount,
  wanted: readonly Toolset[],
  own: string | null = null,
): Toolset[] {
  if (own !== null) checkOwnAddress(own, wanted);
  if (
    own &&
    wanted.includes("send") &&
    account.provider.kind === "graph" &&
    addressKey(own) !== addressKey(account.address)
  )
    throw refuse(`Through Graph, mail goes out only as ${account.address}. Grant ${own} without "send".`);
  const address = own && addressKey(own);
  const agent = keys.handle;
  const toolsets = TOOLSETS.filter((name) => name === "read" || wanted.includes(name));
  if (new Set([agent, ...listGrants(db).map((other) => other.agent)]).size > LIMITS.agentsPerBridge)
    throw refuse(`A bridge may serve ${LIMITS.agentsPerBridge} agents. Withdraw one first.`);
  configure(
    db,
    { action: "grant", account: account.address, detail: { agent, toolsets, address: address ?? undefined } },
    () => {
      savePinned(db, keys);
      saveGrant(db, { agent, account: account.id, toolsets, address });
    },
  );
  return toolsets;
}

/** From one mail account, or from all. It holds at once, whether or not the relay can be told. */
export function withdraw({ db, folder }: BridgeProfile, agent: string, account?: StoredAccount): void {
  const held = listGrants(db).filter(
    (other) => other.agent === agent && other.account === (account?.id ?? other.account),
  );
  if (held.length === 0)
    throw refuse(`${quote(agent)} has no such grant. See: ${bridgeCommand(folder, "status")}`);
  configure(db, { action: "withdraw", account: account?.address, detail: { agent } }, () => {
    for (const each of held) deleteGrant(db, each);
  });
}

export function requireConnected(
  folder: string,
  account: Pick<StoredAccount, "address" | "calendar" | "drive">,
  toolsets: readonly string[] = [],
): void {
  const missing = toolsets.find((toolset) => lacks(account, toolset));
  if (!missing) return;
  const flags = missing === "drive" ? ["--drive"] : ["--calendar", "KIND"];
  throw refuse(
    `${account.address} has no ${missing} to grant. Connect it first with: ${bridgeCommand(folder, "accounts connect", account.address, ...flags)}`,
  );
}

/** The bridge holds to its grants whatever the relay has heard, so a failure here is a warning. */
export async function announce(bridge: BridgeProfile): Promise<string[]> {
  try {
    return (await announceGrants(bridge)).map(
      (agent) =>
        `The relay refuses the grant of ${agent}: it is deleted, or another bridge serves it. Revoke that bridge in the dashboard, or withdraw the grant.`,
    );
  } catch (error) {
    if (!(error instanceof MailError)) throw error;
    return [`The change holds, and the bridge tells the relay once it can. ${error.message}`];
  }
}
