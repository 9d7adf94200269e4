// A gated tool's second call.
import { refuse } from "@agentmail/keystore/refuse";
import { presentUnsent } from "@agentmail/mailbox";
import { BRIDGE_TOOLS, MailError, noSuchRequest } from "@agentmail/protocol";
import { findRequest, type HeldRequest } from "../store/requests.ts";
import { accountFor, type Call } from "../tools/call.ts";
import { resolveDoubt } from "./execute.ts";
import { takeUp } from "./take-up.ts";

const IN_DOUBT =
  "It is not known whether this was carried out: the bridge or its connection failed midway. It is not tried again. Ask your user to check before you request it anew.";

function outcomeOf({ id, state, outcome }: HeldRequest) {
  if (state === "executed") return outcome;
  if (state === "failed") throw new MailError(outcome.code, `${outcome.message} This request is used up.`);
  if (state === "unknown") return { status: state, request_id: id, next: IN_DOUBT };
  return presentUnsent(id, { state: "executing" });
}

export async function redeem(call: Call, id: string) {
  const { bridge, agent } = call;
  function current(): HeldRequest {
    const request = findRequest(bridge.db, id);
    if (request?.agent !== agent.handle) throw noSuchRequest();
    return request;
  }
  const { tool, account: accountId, state } = current();
  if (tool !== call.tool) throw refuse(`That request is for ${tool}. Call that tool with it.`);
  const account = accountFor(call, BRIDGE_TOOLS[tool].toolset, accountId);

  if (state === "held") {
    const unsent = await takeUp(bridge, account, current());
    // Another call may have carried it out meanwhile.
    if (unsent && current().state === "held") return presentUnsent(id, unsent);
  }
  await resolveDoubt(bridge, account, current());
  return outcomeOf(current());
}
