// How a request's steps and its end are put on record, here and at the relay.
import { toBase64 } from "@agentmail/crypto";
import type { MailAccount } from "../accounts/mail-account.ts";
import type { Bridge } from "../bridge.ts";
import { recipientsOf } from "../sending/compose.ts";
import { appendRecord, type Entry, ruleActor } from "../store/record.ts";
import {
  type Ending,
  type Executed,
  endRequest,
  type HeldRequest,
  type NewRequest,
  type Plan,
  ruleOf,
} from "../store/requests.ts";

export const executed = (provider_result: Executed["provider_result"], success = true) =>
  ({ state: "executed", outcome: { status: "executed", success, provider_result } }) as const;

function detailOf(request: string, plan: Plan) {
  switch (plan.kind) {
    case "mail":
      return {
        request,
        recipients: recipientsOf(plan.mail),
        mode: plan.rule && (plan.rule.isAuto ? "auto" : "semi"),
      };
    case "trash_messages":
      return { request, messages: plan.messages.length };
    case "trash_folder":
      return { request, folder: plan.folder };
    case "one_click":
      return { request, host: new URL(plan.url).host };
    case "create_event":
      return { request, recipients: plan.event.attendees };
    case "delete_event":
      return { request, recipients: plan.told };
    case "upload":
      return { request, sha256: plan.sha256 };
    case "trash_file":
      return { request, file: plan.ref };
  }
}

export function note(
  { db, clock }: Bridge,
  account: MailAccount,
  { id, agent, tool, plan }: NewRequest,
  outcome: Entry["outcome"],
) {
  const rule = ruleOf({ plan });
  appendRecord(db, clock(), {
    actor: rule ? ruleActor(rule.name) : agent,
    account: account.address,
    action: tool,
    outcome,
    detail: detailOf(id, plan),
  });
}

function report({ relay }: Bridge, { agent, id }: HeldRequest, { state, outcome }: Ending) {
  const refused = state === "executed" ? outcome.provider_result.refused?.length : undefined;
  return relay("report", { agent, id, outcome: state, refused });
}

export async function end(
  bridge: Bridge,
  account: MailAccount,
  request: HeldRequest,
  ending: Ending,
  unfiled?: Uint8Array,
) {
  const { db } = bridge;
  db.transaction(() => {
    endRequest(db, request.id, ending, unfiled && toBase64(unfiled));
    note(bridge, account, request, ending.state === "executed" ? "done" : ending.state);
  });
  if (ruleOf(request)?.isAuto) return;
  // Without it the dashboard says "unknown" in time, and the agent still gets the truth.
  await report(bridge, request, ending).catch(() => {});
}
