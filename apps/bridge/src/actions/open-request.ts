import { type BridgeAction, forbidden } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { checkIn, healthOf } from "../core/relay/check-in.ts";
import { findRequest, insertRequest, type NewRequest, type Plan } from "../store/requests.ts";
import { recordStep, reportEndings } from "./ending.ts";
import { type Holding, holdAtRelay, LONGEST_WAIT_MS, notThisRequest } from "./hold.ts";

export interface Proposal {
  account: MailAccount;
  /** For the owner. */
  action: BridgeAction;
  plan: Plan;
}

const contentOf = ({ agent, tool, account, action, plan }: Omit<NewRequest, "id" | "expiresAt">) =>
  JSON.stringify([agent, tool, account, action, plan]);

/** Without an agent, the bridge asks in its own name. */
export async function openRequest(
  bridge: Bridge,
  agent: Holding["agent"],
  tool: NewRequest["tool"],
  { account, plan, ...shown }: Proposal,
  renews?: string,
) {
  const { db, pairing, clock } = bridge;
  if (plan.kind === "mail" && !account.canSend)
    throw forbidden(
      "That mail account has no SMTP server, so nothing can be sent from it. Tell your user (write to human).",
    );
  const isEditable = plan.kind === "mail" && tool !== "unsubscribe";
  const action = isEditable ? { ...shown.action, editable: true as const } : shown.action;
  const asked = { agent: agent?.handle ?? pairing.handle, tool, account: account.id, action, plan };
  const content = contentOf(asked);
  // The relay may still list one that was withdrawn here, and would give that again.
  await reportEndings(bridge);
  const { reviewKey } = await checkIn(bridge, healthOf(bridge));
  const held = await holdAtRelay(bridge, { agent, tool, action, content, reviewKey, renews });
  if (held.state === "rate_limited") return held;

  const request = { ...asked, id: held.id, expiresAt: held.expiresAt };
  const earlier = findRequest(db, held.id);
  const isSound = earlier
    ? contentOf(earlier) === content && !earlier.decision
    : held.expiresAt <= clock() + LONGEST_WAIT_MS;
  if (!isSound) throw notThisRequest();
  if (insertRequest(db, request)) recordStep(bridge, account, request, "requested");
  return held;
}
