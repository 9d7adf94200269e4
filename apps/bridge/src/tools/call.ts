// What every tool starts from: who calls, and what that agent may touch.

import { refuse } from "@agentmail/keystore/refuse";
import { presentHeld } from "@agentmail/mailbox";
import {
  type ArgumentsOf,
  forbidden,
  type GatedBridgeTool,
  type HandedFile,
  type LiveToolName,
  MailError,
  noBridge,
  notFound,
  type ResultOf,
  type Toolset,
} from "@agentmail/protocol";
import { openRequest, type Proposal } from "../actions/open-request.ts";
import type { Bridge } from "../core/bridge.ts";
import { dryRun } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { confine } from "../mail/confine.ts";
import { hasFault } from "../providers/mail-provider.ts";
import { appendAuditEntry, type Entry } from "../store/audit-log.ts";
import { listGrants, type PinnedAgent } from "../store/grants.ts";
import { findItem, type Item, itemGone, nameItem } from "../store/items.ts";
import { findNamed, idsOf, type KnownMessage } from "../store/messages.ts";

export interface Call {
  bridge: Bridge;
  agent: PinnedAgent;
  tool: LiveToolName;
  uploads: HandedFile[];
  /** The one that the call turned out to be about. */
  account?: MailAccount;
}

export type Handler<Name extends LiveToolName> = (
  call: Call,
  args: ArgumentsOf<Name>,
) => Promise<ResultOf<Name>>;

/** Read afresh for each call, so that withdrawing one holds at once. The first is the default. */
export const grantsOf = ({ bridge, agent }: Call) =>
  listGrants(bridge.db).filter((grant) => grant.agent === agent.handle);

export function accountFor(call: Call, toolset: Toolset, id: number | undefined): MailAccount {
  const grants = grantsOf(call);
  if (grants.length === 0) throw noBridge();
  const grant = id === undefined ? grants[0] : grants.find(({ account }) => account === id);
  if (!grant)
    throw new MailError(
      "NOT_FOUND",
      `You have no mail account ${id}. Take an account_id from list_accounts.`,
    );
  if (!grant.toolsets.includes(toolset))
    throw forbidden(
      `You were not granted "${toolset}" in the mail account ${grant.account}. list_accounts says what you may do where.`,
    );
  const whole = call.bridge.accounts.get(grant.account);
  call.account = whole && grant.address ? confine(call.bridge, whole, grant.address) : whole;
  if (call.account) return call.account;
  throw new MailError("UNAVAILABLE", "The bridge is taking up a change to that mail account. Try again.", 1);
}

/** An id that is another agent's, or of an account that was withdrawn, reads as one that does not exist. */
export function messagesFor(call: Call, toolset: Toolset, ids: readonly string[], accountId?: number) {
  const grants = grantsOf(call);
  const messages = [...new Set(ids)].map((id) => {
    const known = findNamed(call.bridge.db, call.agent.handle, id);
    if (known && grants.some(({ account }) => account === known.account)) return known;
    throw notFound(call.tool === "get_thread" ? "thread" : "message");
  });
  const wanted = accountId ?? messages[0]?.account;
  if (messages.some(({ account }) => account !== wanted)) {
    throw refuse(
      "Those messages are not all in the one mail account. Call once for each, without account_id.",
    );
  }
  return { account: accountFor(call, toolset, wanted), messages };
}

export function messageFor(call: Call, toolset: Toolset, id: string, accountId?: number) {
  const { account, messages } = messagesFor(call, toolset, [id], accountId);
  return { account, message: messages[0] as KnownMessage };
}

export const idsFor = ({ bridge: { db, pairing }, agent }: Call, message: KnownMessage) =>
  db.transaction(() => idsOf(db, pairing.handle, agent.handle, message));

export function itemFor(call: Call, kind: Item["kind"], id: string, accountId?: number) {
  const item = findItem(call.bridge.db, call.agent.handle, kind, id);
  const isGranted = grantsOf(call).some(({ account }) => account === item?.account);
  if (!item || !isGranted || (accountId ?? item.account) !== item.account) throw itemGone(kind);
  return { account: accountFor(call, kind, item.account), ref: item.ref };
}

/** One commit for all the ids. */
export const withIds = <Found extends { ref: string }>(
  { bridge, agent }: Call,
  account: MailAccount,
  kind: Item["kind"],
  found: Found[],
) =>
  bridge.db.transaction(() =>
    found.map((item) => ({
      ...item,
      id: nameItem(bridge, { agent: agent.handle, account: account.id, kind, ref: item.ref }),
    })),
  );

export function record(
  { bridge, agent, tool }: Call,
  account: MailAccount,
  outcome: Entry["outcome"],
  detail: Entry["detail"],
) {
  appendAuditEntry(bridge.db, bridge.clock(), {
    actor: agent.handle,
    account: account.address,
    action: tool,
    outcome,
    detail,
  });
}

/** Every write that needs no approval goes through here. It is on record before it begins. */
export async function write<Result>(
  call: Call,
  account: MailAccount,
  detail: Entry["detail"],
  work: () => Promise<Result>,
) {
  const { isDryRun } = call.bridge.condition;
  record(call, account, isDryRun ? "dry_run" : "started", detail);
  if (isDryRun) throw dryRun();
  const result = await account.inTurn(work).catch((error) => {
    record(call, account, hasFault(error, "in_doubt") ? "unknown" : "failed", detail);
    throw error;
  });
  record(call, account, "done", detail);
  account.onChanged();
  return result;
}

/** A gated tool's first call. The preview is for the agent. */
export async function propose<Preview>(
  { bridge, agent }: Call,
  tool: GatedBridgeTool,
  { preview, ...proposal }: Proposal & { preview: Preview },
) {
  return presentHeld(await openRequest(bridge, agent, tool, proposal), preview);
}
