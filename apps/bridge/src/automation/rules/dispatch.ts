// Puts a finished draft before the owner, or sends it on the strength of its rule's approval.

import { randomUUID } from "node:crypto";
import { LIMITS } from "@agentmail/protocol";
import { execute } from "../../actions/execute.ts";
import { openRequest } from "../../actions/open-request.ts";
import { actionOf } from "../../actions/sending/prepare.ts";
import { ANSWERED, isAnswered } from "../../actions/withdraw.ts";
import type { Bridge } from "../../core/bridge.ts";
import type { MailAccount } from "../../core/mail-account.ts";
import { checkInOnTime } from "../../core/relay/check-in.ts";
import { type Draft, type Reply, updateReply } from "../../store/replies.ts";
import { findRequest, insertRequest, type MailPlan } from "../../store/requests.ts";
import { permission } from "./caps.ts";
import { endReply, skipReply } from "./endings.ts";

function proposalOf(
  { ruleName: name, message }: Reply,
  { mail, original, doubts, hasGap }: Draft,
  isAuto: boolean,
) {
  const plan: MailPlan = { kind: "mail", mail, answers: message, rule: { name, isAuto, hasGap } };
  return {
    plan,
    action: actionOf("Send this reply?", mail, [...original, ["Rule", [name]], ["Take care", doubts]]),
  };
}

async function ask(bridge: Bridge, account: MailAccount, reply: Reply, draft: Draft): Promise<void> {
  const { db, clock } = bridge;
  const held = await openRequest(bridge, undefined, "rule_reply", {
    account,
    ...proposalOf(reply, draft, false),
  });
  if (held.state === "held")
    return updateReply(db, reply, {
      state: "waiting",
      request: held.id,
      reason: draft.doubts.join(" ") || null,
    });
  const reason = `${LIMITS.openRequests} drafts wait for you already.`;
  updateReply(db, reply, { dueAt: clock() + held.retryAfter * 1000, reason });
}

/** It is spent before this first waits, and so in the same turn as the last look at its rule. */
async function sendUnasked(bridge: Bridge, account: MailAccount, reply: Reply, draft: Draft): Promise<void> {
  const { db, clock, pairing } = bridge;
  const id = randomUUID();
  const request = db.transaction(() => {
    const asked = {
      id,
      agent: pairing.handle,
      tool: "rule_reply",
      account: account.id,
      expiresAt: clock(),
    } as const;
    insertRequest(db, { ...asked, ...proposalOf(reply, draft, true) });
    updateReply(db, reply, { state: "waiting", request: id, countedAt: clock() });
    return findRequest(db, id);
  });
  if (request) await execute(bridge, account, request);
}

export async function dispatch(bridge: Bridge, account: MailAccount, reply: Reply, draft: Draft) {
  if (!account.canSend)
    return endReply(bridge, reply, "failed", "The mail account has no SMTP server.", "not_sent");
  if (await isAnswered(bridge, account, reply.message)) return skipReply(bridge, reply, ANSWERED);
  // The owner has asked for this one, or it could not be sent unasked.
  if (reply.request !== null) return ask(bridge, account, reply, draft);
  // So that a revoked bridge, or a rule whose passkey was removed, sends nothing.
  await checkInOnTime(bridge);
  const allowed = permission(bridge, reply);
  if ("refusal" in allowed) return skipReply(bridge, reply, allowed.refusal);
  const isAuto = allowed.rule.terms.mode === "auto" && draft.doubts.length === 0;
  await (isAuto ? sendUnasked : ask)(bridge, account, reply, draft);
}
