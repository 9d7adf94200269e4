// Asks the relay what has become of open requests. It is asked nothing while there are none.

import { type BridgeReply, DAY, LIMITS, MailError } from "@agentmail/protocol";
import { applyDecision, applyRejection, isResting } from "../actions/apply-decision.ts";
import { reportEndings } from "../actions/ending.ts";
import { execute } from "../actions/execute.ts";
import { renewRequest } from "../actions/renew.ts";
import { ANSWERED, isOvertakenDraft, lostRight, withdraw } from "../actions/withdraw.ts";
import type { Bridge } from "../core/bridge.ts";
import { inChunks } from "../platform/chunks.ts";
import { closeConsent, listOpenConsents } from "../store/consents.ts";
import {
  findRequest,
  type HeldRequest,
  listRenewable,
  listRenewing,
  listUndecided,
  markDecided,
  markRenewed,
  replaceText,
  ruleOf,
} from "../store/requests.ts";
import { applyConsent } from "./apply-consent.ts";
import { finalDrafts } from "./rules/advance.ts";

type Standing = BridgeReply<"follow">[number];

/** The relay does not know one that was made before the bridge was paired again. */
async function* withStanding<Asked extends { id: string }>(
  { relay }: Bridge,
  all: Asked[],
  signal: AbortSignal,
  isFinal: (asked: Asked) => boolean = () => false,
) {
  const idsOf = (list: Asked[]) => list.map(({ id }) => id);
  for (const page of inChunks(all, LIMITS.pageSize)) {
    const known = await relay("follow", { ids: idsOf(page), final: idsOf(page.filter(isFinal)) }, signal);
    for (const asked of page)
      if (!signal.aborted) yield [asked, known.find(({ id }) => id === asked.id)] as const;
  }
}

/** It is `executing` where the answer to an earlier claim was lost. */
const isApproved = ({ state }: Standing) => state === "approved" || state === "executing";

async function follow(bridge: Bridge, request: HeldRequest, standing: Standing | undefined): Promise<void> {
  const { db } = bridge;
  const { id } = request;
  const account = bridge.accounts.get(request.account);
  const lost = lostRight(bridge, request);
  if (!standing) {
    // Its agent has been told of the withdrawal, and can ask again. A rule cannot.
    if (!ruleOf(request)) markDecided(db, id, "withdrawn", "The bridge was paired again.");
    else if (markDecided(db, id, "expired")) markRenewed(db, id);
  } else if (standing.state === "rejected") applyRejection(bridge, request, standing.note);
  else if (standing.state === "expired") markDecided(db, id, "expired");
  else if (lost) await withdraw(bridge, request, lost);
  else if (!account || standing.state === "pending") return;
  else if (!isApproved(standing)) await execute(bridge, account, request, interrupted(request));
  else if (isResting(bridge, request)) return;
  else if (await isOvertakenDraft(bridge, account, request)) await withdraw(bridge, request, ANSWERED);
  else await applyDecision(bridge, account, request);
}

/** The relay has given up on a claim that the bridge never acted on, or whose delay it never heard of. */
const interrupted = ({ reason }: HeldRequest) =>
  new MailError("UNAVAILABLE", reason ?? "The bridge was cut off before it began, so nothing was done.");

/** Carries out what has been approved, oldest first. True if anything has changed. */
export async function followOpen(bridge: Bridge, signal: AbortSignal): Promise<boolean> {
  const { db } = bridge;
  await reportEndings(bridge);
  for await (const [consent, standing] of withStanding(bridge, listOpenConsents(db), signal)) {
    if (standing && isApproved(standing)) await applyConsent(bridge, consent);
    else if (standing?.state !== "pending") closeConsent(db, consent.id);
  }
  const open = listUndecided(db);
  const final = finalDrafts(bridge);
  for await (const [{ id }, standing] of withStanding(bridge, open, signal, ({ id }) => final.has(id))) {
    // Sending an earlier one takes time, and may have withdrawn this one.
    const request = findRequest(db, id);
    if (request?.state === "held" && !request.decision) await follow(bridge, request, standing);
  }
  const left = new Set(listUndecided(db).map(({ id }) => id));
  return open.some(({ id }) => !left.has(id));
}

/** True if any was asked for again. */
export async function followRenewable(bridge: Bridge, signal: AbortSignal): Promise<boolean> {
  const { db } = bridge;
  const renewable = listRenewable(db, bridge.clock() - LIMITS.renewalDays * DAY);
  for await (const [{ id }, standing] of withStanding(bridge, renewable, signal)) {
    if (!standing?.isRenewed) continue;
    // The owner reads it again before anything is sent.
    if (standing.edit !== undefined) replaceText(db, id, standing.edit);
    markRenewed(db, id);
  }
  let isNews = false;
  for (const request of listRenewing(db)) if (await renewRequest(bridge, request)) isNews = true;
  return isNews;
}
