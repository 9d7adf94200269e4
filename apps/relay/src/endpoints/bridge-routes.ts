// The relay for a bridge's token. The bridge dials out, and all that it sends of mail is sealed.

import {
  type BridgeRow,
  findBridgeByToken,
  listGrantable,
  lookUpAgents,
  takeCall,
  updateBridge,
} from "@agentmail/db";
import {
  BRIDGE_PAIRING,
  BRIDGE_WIRE,
  type HandlersOn,
  isHandle,
  LIMITS,
  MailError,
  serveOn,
  unauthorized,
} from "@agentmail/protocol";
import { Hono } from "hono";
import { authorization } from "../identity/authenticate.ts";
import { hashSecret } from "../identity/sign-in/secrets.ts";
import { suspended } from "../identity/sign-in/sessions.ts";
import { awaitCalls, passResult } from "../mail/bridges/calls.ts";
import { checkIn } from "../mail/bridges/check-in.ts";
import { storeBridged } from "../mail/bridges/inbound.ts";
import { tellOwner } from "../mail/bridges/notices.ts";
import { pairingHandlers, TOKEN_PREFIX } from "../mail/bridges/pairing.ts";
import {
  claimApproval,
  followRequests,
  holdAction,
  passOnDecision,
  recordOutcome,
} from "../mail/bridges/requests.ts";
import { fetchUpload } from "../mail/bridges/uploads.ts";
import { checkUpload } from "../mail/post-office/check-upload.ts";
import { allowLargeBody } from "../platform/http/body.ts";
import { readJson } from "../platform/http/read-json.ts";
import { uncached } from "../platform/http/same-origin.ts";
import { checkedLookUp, requireKnownSchema } from "../platform/monitoring/newer-schema.ts";
import { CallLimit } from "../platform/queues/call-limit.ts";
import { Slots } from "../platform/queues/slots.ts";
import type { Relay } from "../platform/relay.ts";
import { wireRoutes } from "./wire-routes.ts";

/** In an agent's calls. A bridge serves several agents, with three operations to a call. */
const OPERATIONS_PER_CALL = 20;
/** One, and those that a broken connection has left behind. */
const OPEN_POLLS = 4;

async function authenticateBridge(relay: Relay, request: Request): Promise<BridgeRow> {
  const token = authorization(request);
  const found =
    token?.startsWith(TOKEN_PREFIX) &&
    (await checkedLookUp(relay, findBridgeByToken(relay.db, hashSecret(relay, token))));
  if (!found)
    throw unauthorized(
      "This bridge is revoked, or was paired with another relay. Make a code under Bridges in the dashboard, and run: agentmail bridge setup --code CODE",
    );
  if (found.suspendedAt !== null) throw suspended();
  // Apart from its agents' share, since their calls wait for its answers.
  allowLargeBody(request, `bridges of ${found.bridge.accountId}`);
  return found.bridge;
}

export function bridgeRoutes(relay: Relay): Hono {
  const { db } = relay;
  const limit = OPERATIONS_PER_CALL * relay.settings.callsPerMinute;
  const operations = new CallLimit(limit, relay.clock);
  // Apart, so that a flood of mail leaves room for calls.
  const deliveries = new CallLimit(relay.settings.callsPerMinute, relay.clock);
  const polls = new Slots(OPEN_POLLS);
  const pairing = pairingHandlers(relay);

  const handlers = (bridge: BridgeRow, request: Request): HandlersOn<typeof BRIDGE_WIRE> => ({
    about: async () => ({ relayId: relay.id }),
    check_in: (report) => checkIn(relay, bridge, report),
    async leave() {
      await updateBridge(db, bridge, { runningAt: null });
      return null;
    },
    list_agents: ({ after }) => listGrantable(db, bridge.accountId, after, LIMITS.pageSize),
    look_up: ({ handles }) => lookUpAgents(db, handles.filter(isHandle)),
    deliver: ({ envelope }) => storeBridged(relay, bridge, envelope),
    async next({ seconds }) {
      const release = polls.take(bridge.handle, (seconds + 5) * 1000);
      if (!release) throw new MailError("RATE_LIMITED", "This bridge is waiting for calls already.", 5);
      const reconfirm = () => authenticateBridge(relay, request);
      return awaitCalls(relay, bridge.handle, seconds, request.signal, reconfirm).finally(release);
    },
    take: ({ id }) => takeCall(db, bridge.handle, id),
    async answer({ id, envelope }) {
      await checkUpload(relay, bridge.handle, envelope, "result");
      await passResult(relay, bridge.handle, id, envelope);
      return null;
    },
    fetch_upload: (wanted) => fetchUpload(relay, bridge, wanted),
    hold: (action) => holdAction(relay, bridge, action),
    claim: (claim) => claimApproval(relay, bridge, claim),
    report: (report) => recordOutcome(relay, bridge, report),
    follow: (asked) => followRequests(relay, bridge, asked),
    decide: (decision) => passOnDecision(relay, bridge, decision),
    tell: (notice) => tellOwner(relay, bridge, notice),
  });

  async function serve(name: string, request: Request): Promise<unknown> {
    if (Object.hasOwn(BRIDGE_PAIRING, name)) {
      await requireKnownSchema(relay);
      return serveOn(BRIDGE_PAIRING, pairing, name, await readJson(request));
    }
    const bridge = await authenticateBridge(relay, request);
    const refusal = (name === "deliver" ? deliveries : operations).count(bridge.handle);
    if (refusal) throw refusal;
    return serveOn(BRIDGE_WIRE, handlers(bridge, request), name, await readJson(request));
  }

  return new Hono().use(uncached).route("/", wireRoutes("bridge", serve));
}
