// Puts mail that expired or failed before the owner again, as a new request, with any edit that they had made.
import { MailError } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import { findPinned } from "../store/grants.ts";
import { askedReplies, updateReply } from "../store/replies.ts";
import { finishRenewal, type HeldRequest } from "../store/requests.ts";
import { openRequest } from "./open-request.ts";
import { ANSWERED, isAnswered, lostRight } from "./withdraw.ts";

/** False while that is not possible yet. */
export async function renewRequest(bridge: Bridge, request: HeldRequest): Promise<boolean> {
  const { db } = bridge;
  const { id, tool, plan } = request;
  // The relay may have dropped them by now. The bridge has its own copies.
  const { uploads: _, ...action } = request.action;
  const account = bridge.accounts.get(request.account);
  const reason =
    lostRight(bridge, request) ?? (account?.canSend === false && "Its mail account has no SMTP server.");
  if (reason) {
    await bridge
      .relay("report", { agent: request.agent, id, outcome: "not_renewed", reason })
      .catch((error) => {
        if (!(error instanceof MailError && error.code === "NOT_FOUND")) throw error;
      });
    finishRenewal(db, id);
    return true;
  }
  const answers = plan.kind === "mail" ? plan.answers : undefined;
  if (account && answers !== undefined && (await isAnswered(bridge, account, answers)))
    action.fields = [...action.fields, ["Take care", [ANSWERED]]];
  const agent = tool === "rule_reply" ? undefined : findPinned(db, request.agent);
  const held = account && (await openRequest(bridge, agent, tool, { account, action, plan }, id));
  if (held?.state !== "held") return false;
  db.transaction(() => {
    finishRenewal(db, id, held.id);
    const reply = askedReplies(db).find((asked) => asked.request === id);
    if (reply) updateReply(db, reply, { state: "waiting", request: held.id });
  });
  return true;
}
