// What each setting that takes a passkey does once it has one.

import { claimApproval, objectionTo } from "../actions/verify.ts";
import type { Bridge } from "../core/bridge.ts";
import { beginRule } from "../mail/rule-lifecycle.ts";
import { recordOwner } from "../store/audit-log.ts";
import { type Consent, closeConsent } from "../store/consents.ts";
import { allowApproving } from "./telegram/approving.ts";

/** Each runs in the transaction that closes the consent. False if what it was about is gone. */
const EFFECTS: Record<Consent["tool"], (bridge: Bridge, subject: string, passkey: string) => boolean> = {
  start_rule: beginRule,
  enable_telegram: allowApproving,
};

export async function applyConsent(bridge: Bridge, consent: Consent): Promise<void> {
  const { db, relay, clock } = bridge;
  const { id, tool, subject } = consent;
  const agent = bridge.pairing.handle;
  const claimed = await claimApproval(bridge, { ...consent, agent });
  if (claimed.state !== "approved") return;
  const passkey = !(await objectionTo(bridge, { ...consent, agent }, claimed)) && claimed.assertion?.id;
  const isDone = db.transaction(() => {
    const isTaken = closeConsent(db, id) && !!passkey && EFFECTS[tool](bridge, subject, passkey);
    const outcome = isTaken ? "done" : "refused";
    recordOwner(db, clock(), { action: tool, outcome, detail: { request: id, subject } });
    return isTaken;
  });
  await relay("report", { agent, id, outcome: isDone ? "executed" : "failed" }).catch(() => {});
}
