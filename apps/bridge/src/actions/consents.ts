// Asks the owner's passkey for a setting that lets the bridge do more by itself.
import { randomUUID } from "node:crypto";
import { LIMITS, MailError } from "@agentmail/protocol";
import { checkIn } from "../core/relay/check-in.ts";
import { listAccounts } from "../store/accounts.ts";
import { type Consent, closeConsent, insertConsent, listOpenConsents } from "../store/consents.ts";
import { approvalUrl, holdAtRelay, type Linked, LONGEST_WAIT_MS, notThisRequest } from "./hold.ts";

type Topic = Pick<Consent, "tool" | "subject">;

export const openConsentsOn = ({ db }: Pick<Linked, "db">, { tool, subject }: Topic) =>
  listOpenConsents(db).filter((consent) => consent.tool === tool && consent.subject === subject);

/** They are void before this returns its promise, whether or not the relay then hears of it. */
export async function withdrawConsents(bridge: Linked, topic: Topic): Promise<void> {
  const open = openConsentsOn(bridge, topic).filter(({ id }) => closeConsent(bridge.db, id));
  for (const { id } of open)
    await bridge.relay("decide", { agent: bridge.pairing.handle, id, decision: "rejected" }).catch(() => {});
}

/** It takes the place of any earlier one on the topic. A running bridge acts on the approval. */
export async function askConsent(bridge: Linked, asked: Topic & Pick<Consent, "action">): Promise<Consent> {
  const { db, clock } = bridge;
  const { tool, action } = asked;
  const { reviewKey } = await checkIn(bridge, { accounts: listAccounts(db).length });
  const held = await holdAtRelay(bridge, { tool, action, content: randomUUID(), reviewKey });
  if (held.state === "rate_limited")
    throw new MailError(
      "RATE_LIMITED",
      `${LIMITS.openRequests} of the bridge's requests wait under Approvals in the dashboard. Decide some of them first.`,
      held.retryAfter,
    );
  const { id, expiresAt } = held;
  const consent = { ...asked, id, expiresAt, url: approvalUrl(bridge, id) };
  await withdrawConsents(bridge, asked);
  if (expiresAt > clock() + LONGEST_WAIT_MS || !insertConsent(db, consent)) throw notThisRequest();
  return consent;
}
