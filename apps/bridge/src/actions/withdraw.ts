// Requests that the bridge no longer makes, although nobody has rejected them.
import { BRIDGE_TOOLS, MailError } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { findMessage } from "../mail/locate.ts";
import { addressKey } from "../platform/address-key.ts";
import { ProviderError } from "../providers/mail-provider.ts";
import { listAccounts } from "../store/accounts.ts";
import { listGrants } from "../store/grants.ts";
import { findKnown } from "../store/messages.ts";
import { type HeldRequest, listAnswers, listUndecided, markDecided, ruleOf } from "../store/requests.ts";
import { reportEndings } from "./ending.ts";

export const ANSWERED = "That mail has been answered meanwhile.";

const answeredBy = ({ plan }: HeldRequest) => (plan.kind === "mail" ? plan.answers : undefined);

export async function withdraw(bridge: Bridge, { id }: HeldRequest, reason: string): Promise<void> {
  if (!markDecided(bridge.db, id, "withdrawn", reason)) return;
  await reportEndings(bridge).catch(() => {});
  bridge.wakeRequestLoops();
}

/** Why its mail account or its agent's grant no longer allows it, if so. */
export function lostRight({ db }: Pick<Bridge, "db">, { agent, tool, account, plan }: HeldRequest) {
  if (!listAccounts(db).some(({ id }) => id === account))
    return "Its mail account was removed from the bridge.";
  if (tool === "rule_reply") return undefined;
  const grant = listGrants(db).find((each) => each.agent === agent && each.account === account);
  const isOwnAddress = (address: string) =>
    plan.kind === "mail" && addressKey(plan.mail.from.address) === address;
  const isAllowed =
    grant?.toolsets.includes(BRIDGE_TOOLS[tool].toolset) && (!grant.address || isOwnAddress(grant.address));
  return isAllowed ? undefined : "The agent is no longer allowed to do that in the mail account.";
}

/** Through the bridge, or in the owner's own mail program. Where the provider cannot say, it is not. */
export async function isAnswered({ db }: Bridge, account: MailAccount, message: number): Promise<boolean> {
  if (listAnswers(db, message).length > 0) return true;
  const known = findKnown(db, message);
  try {
    return (known && (await findMessage(db, account, known))?.flags.answered) ?? false;
  } catch (error) {
    if (error instanceof ProviderError || error instanceof MailError) return false;
    throw error;
  }
}

export async function isOvertakenDraft(bridge: Bridge, account: MailAccount, request: HeldRequest) {
  const message = ruleOf(request) && answeredBy(request);
  return message !== undefined && isAnswered(bridge, account, message);
}

export async function withdrawOvertakenDrafts(bridge: Bridge, account: MailAccount): Promise<void> {
  for (const request of listUndecided(bridge.db))
    if (request.account === account.id && (await isOvertakenDraft(bridge, account, request)))
      await withdraw(bridge, request, ANSWERED);
}

/** An agent may mean to answer a mail twice. A rule and an agent that both answer it do not know of each other. */
export function rivalOf({ db }: Pick<Bridge, "db">, request: HeldRequest): HeldRequest | undefined {
  const message = answeredBy(request);
  if (message === undefined) return undefined;
  return listAnswers(db, message).find(
    (other) => other.id !== request.id && (ruleOf(request) || ruleOf(other)),
  );
}

export async function withdrawRivals(bridge: Bridge): Promise<void> {
  for (const request of listUndecided(bridge.db)) {
    const rival = rivalOf(bridge, request);
    if (rival && rival.state !== "executing") await withdraw(bridge, request, ANSWERED);
  }
}
