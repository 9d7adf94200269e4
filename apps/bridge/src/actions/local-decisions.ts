// Decisions that the owner gives the bridge itself. Whoever calls these has made sure that it is the owner.
import { refuse } from "@agentmail/keystore/refuse";
import { parseArguments, rejectionRequest } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import { findRequest, type HeldRequest, markApprovedHere, markRenewed } from "../store/requests.ts";
import { applyRejection } from "./apply-decision.ts";

const tooLate = () => refuse("It is too late for that: the request is over.");

function undecided({ db }: Bridge, id: string): HeldRequest {
  const request = findRequest(db, id);
  if (request?.state !== "held" || request.decision) throw tooLate();
  return request;
}

export async function rejectHere(bridge: Bridge, id: string, given?: string): Promise<void> {
  const { note } = parseArguments(rejectionRequest, { note: given });
  const request = undecided(bridge, id);
  await bridge.relay("decide", { agent: request.agent, id, decision: "rejected", note });
  // A relay that agrees and then lets it pass is not obeyed.
  applyRejection(bridge, request, note ?? null);
  bridge.wakeRequestLoops();
}

/** It stands in for the passkey, and so is only for a channel that a passkey has enabled. */
export async function approveHere(bridge: Bridge, id: string): Promise<void> {
  const { agent, expiresAt } = undecided(bridge, id);
  if (bridge.clock() >= expiresAt) throw tooLate();
  markApprovedHere(bridge.db, id);
  await bridge.relay("decide", { agent, id, decision: "approved" });
  bridge.wakeRequestLoops();
}

/** Has mail that expired or failed put before the owner again. */
export function renewHere(bridge: Bridge, id: string): void {
  if (!markRenewed(bridge.db, id)) throw refuse("That is no mail that can be renewed.");
  bridge.wakeRequestLoops();
}
