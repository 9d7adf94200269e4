// Puts a finished draft before the owner, or sends it on the strength of its rule's approval.
import { randomUUID } from "node:crypto";
import type { MailAccount } from "../accounts/mail-account.ts";
import type { Bridge } from "../bridge.ts";
import { execute } from "../gate/execute.ts";
import { openRequest } from "../gate/propose.ts";
import { checkInOnTime } from "../relay/check-in.ts";
import { actionOf } from "../sending/letters.ts";
import { type Draft, type Reply, updateReply } from "../store/replies.ts";
import { findRequest, insertRequest, type MailPlan } from "../store/requests.ts";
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
  const reason = "The relay takes no more drafts in this hour.";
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

export async function dispatch(
  bridge: Bridge,
  account: MailAccount,
  reply: Reply,
  draft: Draft,
): Promise<void> {
  if (!account.canSend)
    return endReply(bridge, reply, "failed", "The mail account has no SMTP server.", "not_sent");
  // The owner has seen it before, and has renewed it or asked for this one.
  if (reply.request !== null) return ask(bridge, account, reply, draft);
  // So that a revoked bridge, or a rule whose passkey was removed, sends nothing.
  await checkInOnTime(bridge);
  const allowed = permission(bridge, reply);
  if ("refusal" in allowed) return skipReply(bridge, reply, allowed.refusal);
  const isAuto = allowed.rule.terms.mode === "auto" && draft.doubts.length === 0;
  await (isAuto ? sendUnasked : ask)(bridge, account, reply, draft);
}
