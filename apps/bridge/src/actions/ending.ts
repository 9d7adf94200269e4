// How a request's steps and its end are put on record, here and at the relay.

import { toBase64 } from "@agentmail/crypto";
import { firstCharacters, LIMITS, MailError } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { appendAuditEntry, type Entry, ruleActor } from "../store/audit-log.ts";
import {
  type Ending,
  type Executed,
  endRequest,
  type HeldRequest,
  listUnreported,
  markReported,
  type NewRequest,
  noteReason,
  type Plan,
  ruleOf,
} from "../store/requests.ts";
import { recipientsOf } from "./sending/compose.ts";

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
    case "junk_messages":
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

export function recordStep(
  { db, clock }: Bridge,
  account: MailAccount,
  { id, agent, tool, plan }: NewRequest,
  outcome: Entry["outcome"],
) {
  const rule = ruleOf({ plan });
  appendAuditEntry(db, clock(), {
    actor: rule ? ruleActor(rule.name) : agent,
    account: account.address,
    action: tool,
    outcome,
    detail: detailOf(id, plan),
  });
}

export const shortReason = (reason: string | null) =>
  reason === null ? undefined : firstCharacters(reason, LIMITS.noteCharacters);

async function report({ relay }: Bridge, request: HeldRequest): Promise<void> {
  const { agent, id, state, note } = request;
  if (state === "held") {
    await relay("decide", { agent, id, decision: "withdrawn", note: note ?? undefined }).catch((error) => {
      if (!(error instanceof MailError && error.code === "VALIDATION_ERROR")) throw error;
      // The relay has given it up meanwhile.
      return relay("report", { agent, id, outcome: "failed", reason: shortReason(note) });
    });
  } else if (state !== "executing") {
    const refused = state === "executed" ? request.outcome.provider_result.refused?.length : undefined;
    await relay("report", { agent, id, outcome: state, refused, reason: shortReason(request.reason) });
  }
}

/** Each is told until the relay has heard it, or says that it knows no such request. */
export async function reportEndings(bridge: Bridge): Promise<void> {
  for (const request of listUnreported(bridge.db)) {
    await report(bridge, request).catch((error) => {
      if (!(error instanceof MailError && error.code === "NOT_FOUND")) throw error;
    });
    markReported(bridge.db, request);
  }
}

export async function end(
  bridge: Bridge,
  account: MailAccount,
  request: HeldRequest,
  ending: Ending,
  { unfiled, reason = null }: { unfiled?: Uint8Array; reason?: string | null } = {},
) {
  const { db } = bridge;
  db.transaction(() => {
    endRequest(db, request.id, ending, unfiled && toBase64(unfiled));
    noteReason(db, request.id, reason);
    recordStep(bridge, account, request, ending.state === "executed" ? "done" : ending.state);
  });
  // A loop tries again.
  await reportEndings(bridge).catch(() => {});
}
