// Whether an agent on another relay may write to one here, and asking its owner where nobody has said.
import {
  type Admission,
  fetchAdmissions,
  lookUpAgents,
  openContactRequest,
  type Peer,
  renewContactRequest,
} from "@agentmail/db";
import { type FederationRequest, type ItemResult, MINUTE } from "@agentmail/protocol";
import { notifyOwner } from "../../../identity/push/notify.ts";
import type { Relay } from "../../../platform/relay.ts";
import { profileOf, remoteOn } from "../profiles.ts";
import { STRIKES_RETRY_SECONDS, strike } from "../strikes.ts";
import { RefusedRequest } from "./refused-request.ts";

const OPEN_REQUESTS = { perDomain: 20, perAccount: 50, inAll: 500 };

export const LATER: ItemResult = { status: "later", retryAfter: STRIKES_RETRY_SECONDS };

export const isLetIn = ({ standing }: Admission) => ["added", "domain", "known", "open"].includes(standing);

/** For a sender that is not let in. A first answer says whether the handle exists, so it counts as a guess. */
export async function turnAway(
  relay: Relay,
  peer: Peer,
  { from, to, keyId }: { from: string; to: string; keyId: Uint8Array },
  { standing }: Admission,
): Promise<ItemResult> {
  const now = relay.clock();
  const request = { handle: to, peerId: peer.id, sender: from, keyId, createdAt: now };
  if (standing === "none" && (await renewContactRequest(relay.db, request))) return { status: "awaiting" };
  if (!(await strike(relay, peer, "guess"))) return LATER;
  if (standing !== "none")
    return { status: "refused", reason: standing === "blocked" ? "not_accepted" : "no_agent" };
  const { isOpen, first } = await openContactRequest(relay.db, request, {
    ...OPEN_REQUESTS,
    quietSince: now - 10 * MINUTE,
  });
  if (first) await notifyOwner(relay, first, "contact");
  return isOpen ? { status: "awaiting" } : LATER;
}

/** One agent's keys, by its exact handle. */
export async function answerLookUp(relay: Relay, peer: Peer, { from, handle }: FederationRequest<"look_up">) {
  const [admission] = await fetchAdmissions(relay.db, [{ handle, remote: remoteOn(peer, from), id: null }]);
  const isKnown = admission !== undefined && isLetIn(admission);
  if (!isKnown && !(await strike(relay, peer, "guess")))
    throw new RefusedRequest("rate_limited", { retryAfter: STRIKES_RETRY_SECONDS });
  const exists = admission && admission.standing !== "unknown" && admission.standing !== "deleted";
  const [entry] = exists ? await lookUpAgents(relay.db, [handle]) : [];
  return { profile: entry ? profileOf(entry, isKnown) : null };
}
