// Asks the relay what has become of open requests. It is asked nothing while there are none.
import { type BridgeReply, DAY, LIMITS } from "@agentmail/protocol";
import type { Bridge } from "../bridge.ts";
import { inChunks } from "../chunks.ts";
import { closeConsent, listOpenConsents } from "../store/consents.ts";
import { listExpiredDrafts, listUndecided, markDecided, markRenewed } from "../store/requests.ts";
import { takeUpConsent } from "./consented.ts";
import { takeRejection, takeUp } from "./take-up.ts";

type Standing = BridgeReply<"follow">[number];

/** One that the relay does not know, as after pairing again, is as good as expired. */
async function* withStanding<Asked extends { id: string }>(
  { relay }: Bridge,
  all: Asked[],
  signal: AbortSignal,
) {
  for (const page of inChunks(all, LIMITS.pageSize)) {
    const known = await relay("follow", { ids: page.map(({ id }) => id) }, signal);
    for (const asked of page) {
      const lost: Standing = { id: asked.id, state: "expired", note: null, isRenewed: false };
      if (!signal.aborted) yield [asked, known.find(({ id }) => id === asked.id) ?? lost] as const;
    }
  }
}

/** It is `executing` where the answer to an earlier claim was lost. */
const isApproved = ({ state }: Standing) => state === "approved" || state === "executing";

/** True if anything has changed. An agent's request is carried out only when the agent calls again. */
export async function followOpen(bridge: Bridge, signal: AbortSignal): Promise<boolean> {
  const { db } = bridge;
  let isNews = false;
  for await (const [consent, standing] of withStanding(bridge, listOpenConsents(db), signal)) {
    if (isApproved(standing)) await takeUpConsent(bridge, consent);
    else if (standing.state !== "pending") closeConsent(db, consent.id);
  }
  for await (const [request, standing] of withStanding(bridge, listUndecided(db), signal)) {
    if (standing.state === "pending") continue;
    if (standing.state === "rejected") takeRejection(bridge, request, standing.note);
    else if (!isApproved(standing)) markDecided(db, request.id, "expired");
    else {
      const account = request.tool === "rule_reply" && bridge.accounts.get(request.account);
      if (!account || (await takeUp(bridge, account, request))) continue;
    }
    isNews = true;
  }
  return isNews;
}

/** True if the owner has renewed any. */
export async function followExpired(bridge: Bridge, signal: AbortSignal): Promise<boolean> {
  const expired = listExpiredDrafts(bridge.db, bridge.clock() - LIMITS.draftRenewalDays * DAY);
  let isNews = false;
  for await (const [{ id }, { isRenewed }] of withStanding(bridge, expired, signal))
    if (isRenewed && markRenewed(bridge.db, id)) isNews = true;
  return isNews;
}
