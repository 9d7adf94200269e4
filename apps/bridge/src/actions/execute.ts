// Carries an approved action out, at most once. It is recorded as spent first, and only a certain failure leads to another try.

import { OutboundError } from "@agentmail/outbound";
import { MailError, MINUTE } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import { dryRun } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { screenRemark } from "../mail/screen.ts";
import { hasFault, ProviderError } from "../providers/mail-provider.ts";
import { providerRefusal } from "../providers/refusal.ts";
import {
  type Ending,
  findRequest,
  type HeldRequest,
  listUnfinished,
  putBack,
  spendRequest,
} from "../store/requests.ts";
import { carryOut, lookForResult } from "./carry-out.ts";
import { end, executed, recordStep, shortReason } from "./ending.ts";
import { fileSent } from "./send-mail.ts";
import { rivalOf, withdrawRivals } from "./withdraw.ts";

/** After each attempt at which the mail server was away or busy, and certainly took nothing. */
export const RETRY_MS = [MINUTE, 4 * MINUTE, 15 * MINUTE, 40 * MINUTE];

const UNKNOWN = { state: "unknown", outcome: null } as const;

/** Failed only where it is certain that nothing was done. */
async function endingOf(bridge: Bridge, account: MailAccount, error: unknown): Promise<Ending> {
  const failed = (refusal: MailError) => ({ state: "failed", outcome: refusal.toJSON() }) as const;
  if (error instanceof MailError) return failed(error);
  if (error instanceof OutboundError) {
    if (error.reason === "timed_out") return UNKNOWN;
    return failed(
      new MailError("PROVIDER_ERROR", `The list's address could not be called: ${error.message}.`),
    );
  }
  if (!(error instanceof ProviderError)) {
    bridge.log.fault("action.failed", error);
    return UNKNOWN;
  }
  if (error.fault === "in_doubt") return UNKNOWN;
  const { code, message } = providerRefusal(error);
  return failed(new MailError(code, await screenRemark(bridge, account, message)));
}

async function afterFailure(bridge: Bridge, account: MailAccount, request: HeldRequest, error: unknown) {
  const { id, agent, plan, attempts } = request;
  const restMs = RETRY_MS[attempts];
  if (hasFault(error, "connection", "busy") && plan.kind === "mail" && !plan.rule?.isAuto && restMs) {
    putBack(bridge.db, id, bridge.clock() + restMs, error.message);
    recordStep(bridge, account, request, "failed");
    // Without it the relay has the request down as under way, which it is.
    await bridge
      .relay("report", { agent, id, outcome: "delayed", reason: shortReason(error.message) })
      .catch(() => {});
    return;
  }
  const ending = await endingOf(bridge, account, error);
  const told = ending.state === "failed" ? ending.outcome.message : null;
  const reason =
    error instanceof ProviderError ? error.message : error instanceof MailError ? error.forPerson : told;
  await end(bridge, account, request, ending, { reason });
}

/** With an objection, the request is used up and nothing is done. */
export async function execute(
  bridge: Bridge,
  account: MailAccount,
  request: HeldRequest,
  objection?: MailError,
) {
  const { db, executing } = bridge;
  const { id } = request;
  const refusal = objection ?? (bridge.condition.isDryRun ? dryRun() : undefined);
  const isOurs = db.transaction(() => {
    // While a rival is under way this one waits, since that may yet fail.
    const isSpentHere = !rivalOf(bridge, request) && spendRequest(db, id);
    if (isSpentHere)
      recordStep(bridge, account, request, objection ? "refused" : refusal ? "dry_run" : "started");
    return isSpentHere;
  });
  if (!isOurs) return withdrawRivals(bridge);
  const attempt = (refusal ? Promise.reject(refusal) : carryOut(bridge, account, request))
    .catch((error) => afterFailure(bridge, account, request, error))
    .finally(() => executing.delete(id));
  executing.set(id, attempt);
  await attempt;
  await withdrawRivals(bridge);
  // No agent may be there to ask, and the provider may well have the answer already.
  const ended = findRequest(db, id);
  if (ended) await resolveDoubt(bridge, account, ended);
}

/** By looking, never by trying again. */
export async function resolveDoubt(bridge: Bridge, account: MailAccount, request: HeldRequest) {
  const { id, state } = request;
  if (bridge.executing.has(id) || (state !== "executing" && state !== "unknown")) return;
  if (state === "executing") await end(bridge, account, request, UNKNOWN);
  try {
    const result = await lookForResult(bridge, account, request);
    if (result && findRequest(bridge.db, id)?.state === "unknown")
      await end(bridge, account, request, executed(result));
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
  }
}

export async function finishUnfinished(bridge: Bridge, account: MailAccount): Promise<void> {
  for (const { id } of listUnfinished(bridge.db).filter((request) => request.account === account.id)) {
    const request = findRequest(bridge.db, id);
    if (!request || bridge.executing.has(id)) continue;
    await resolveDoubt(bridge, account, request);
    if (!bridge.condition.isDryRun) await fileSent(bridge, account, id);
  }
}
