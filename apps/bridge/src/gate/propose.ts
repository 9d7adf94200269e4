// The first half of a gated action: it is finished and kept, and put before the owner.
import { presentHeld } from "@agentmail/mailbox";
import { type BridgeAction, type GatedBridgeTool, MailError } from "@agentmail/protocol";
import type { MailAccount } from "../accounts/mail-account.ts";
import type { Bridge } from "../bridge.ts";
import { checkIn, healthOf } from "../relay/check-in.ts";
import { findRequest, insertRequest, type NewRequest, type Plan } from "../store/requests.ts";
import type { Call } from "../tools/call.ts";
import { note } from "./ending.ts";
import { type Holding, holdAtRelay, longestWait, notThisRequest } from "./hold.ts";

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
) {
  const { db, pairing, clock } = bridge;
  if (plan.kind === "mail" && !account.canSend)
    throw new MailError(
      "FORBIDDEN",
      "That mail account has no SMTP server, so nothing can be sent from it. Tell your user.",
    );
  const isLetter = plan.kind === "mail" && tool !== "unsubscribe";
  const action = isLetter ? { ...shown.action, editable: true as const } : shown.action;
  const asked = { agent: agent?.handle ?? pairing.handle, tool, account: account.id, action, plan };
  const content = contentOf(asked);
  const { reviewKey } = await checkIn(bridge, healthOf(bridge));
  const held = await holdAtRelay(bridge, { agent, tool, action, content, reviewKey });
  if (held.state === "rate_limited") return held;

  const request = { ...asked, id: held.id, expiresAt: held.expiresAt };
  const earlier = findRequest(db, held.id);
  const isSound = earlier
    ? contentOf(earlier) === content && !earlier.decision
    : held.expiresAt <= clock() + longestWait(tool);
  if (!isSound) throw notThisRequest();
  if (insertRequest(db, request)) note(bridge, account, request, "requested");
  return held;
}

/** A gated tool's first call. The preview is for the agent. */
export async function propose<Preview>(
  { bridge, agent }: Call,
  tool: GatedBridgeTool,
  { preview, ...proposal }: Proposal & { preview: Preview },
) {
  return presentHeld(await openRequest(bridge, agent, tool, proposal), preview);
}
