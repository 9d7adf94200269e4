// A gated tool's second call, which fetches the outcome.
import { setTimeout as delay } from "node:timers/promises";
import { presentUnsent } from "@agentmail/mailbox";
import { BRIDGE_TOOLS, isRenewable, MailError, noSuchRequest, requestIsFor } from "@agentmail/protocol";
import { applyDecision } from "../actions/apply-decision.ts";
import { resolveDoubt } from "../actions/execute.ts";
import { lostRight, withdraw } from "../actions/withdraw.ts";
import { findRequest, type HeldRequest } from "../store/requests.ts";
import { accountFor, type Call } from "./call.ts";

/** For an action that is under way, so that a call which comes right after the approval gets its result. */
const PATIENCE_MS = 10_000;

const IN_DOUBT =
  "It is not known whether this was carried out: the bridge or its connection failed midway. It is not tried again. Ask your user (write to human) to check before you request it anew.";
const DELAYED =
  "It is approved, but the mail server is away or busy, so the bridge tries again by itself. Do not ask anew. wait_for_mail tells you when it has ended.";

function outcomeOf({ id, tool, state, outcome, attempts }: HeldRequest) {
  if (state === "executed") return outcome;
  if (state === "failed") {
    const next = isRenewable(tool)
      ? "Your user has been told, and can have it tried again."
      : "This request is used up.";
    throw new MailError(outcome.code, `${outcome.message} ${next}`);
  }
  if (state === "unknown") return { status: state, request_id: id, next: IN_DOUBT };
  return { ...presentUnsent(id, { state: "executing" }), ...(attempts > 0 && { next: DELAYED }) };
}

export async function redeem(call: Call, id: string): Promise<object> {
  const { bridge, agent } = call;
  function current(): HeldRequest {
    const request = findRequest(bridge.db, id);
    if (request?.agent !== agent.handle) throw noSuchRequest();
    return request;
  }
  const request = current();
  const { tool, state, renewal } = request;
  if (tool !== call.tool) throw requestIsFor(tool);
  if (renewal && findRequest(bridge.db, renewal)) return redeem(call, renewal);
  const lost = state === "held" && lostRight(bridge, request);
  if (lost) await withdraw(bridge, request, lost);
  const { decision, note } = current();
  if (decision === "withdrawn") return presentUnsent(id, { state: "rejected", note, by: "bridge" });
  const account = accountFor(call, BRIDGE_TOOLS[tool].toolset, request.account);

  if (state === "held") {
    const unsent = await applyDecision(bridge, account, current());
    // It may have been carried out meanwhile.
    if (unsent && current().state === "held") return presentUnsent(id, unsent);
  }
  const underWay = bridge.executing.get(id);
  if (underWay) await Promise.race([underWay, delay(PATIENCE_MS, undefined, { ref: false })]);
  await resolveDoubt(bridge, account, current());
  return outcomeOf(current());
}
