// A request that expired or failed is never revived. Its bridge hears of the wish, and holds a new request.
import { type Approval, type Author, listBridges, markRenewed } from "@agentmail/db";
import { type ApprovalDetail, isRenewable, LIMITS, MailError } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";
import { currentApproval, hintBridge } from "./steps.ts";

export function renewalOf({ renewableUntil, renewedAt }: Approval, now: number): ApprovalDetail["renewal"] {
  if (renewedAt !== null) return "asked";
  return renewableUntil !== null && now < renewableUntil ? "possible" : null;
}

function whyNot({ tool, state }: Approval): string {
  if (!isRenewable(tool)) return "Only outside mail can be renewed.";
  if (state !== "expired" && state !== "failed")
    return `Only mail that expired or failed can be renewed, and this is ${state}.`;
  return `The bridge keeps its text for only ${LIMITS.renewalDays} days. Write the mail yourself.`;
}

export async function renew(relay: Relay, by: Author, accountId: string, id: string): Promise<void> {
  const approval = await currentApproval(relay, { accountId }, id);
  if (!renewalOf(approval, by.now)) throw new MailError("VALIDATION_ERROR", whyNot(approval));
  if (!(await listBridges(relay.db, accountId)).some(({ handle }) => handle === approval.bridge))
    throw new MailError("VALIDATION_ERROR", "Its bridge has been revoked, so it cannot ask again.");
  await markRenewed(relay.db, by, approval);
  await hintBridge(relay, by, approval);
}
