// The post office for an API key: sealed envelopes only.
import { aboutResponse } from "@agentmail/protocol";
import type { Hono } from "hono";
import * as z from "zod";
import { reviewKeyOf } from "../approvals/held-mail.ts";
import { authenticate, standstill } from "../http/authenticate.ts";
import { readJson } from "../http/read-json.ts";
import { wireRoutes } from "../http/wire-routes.ts";
import type { Relay } from "../relay.ts";
import { CallLimit } from "../tools/call-limit.ts";
import { hostedMailbox } from "../tools/hosted-tools.ts";
import { serveWire } from "./serve-wire.ts";

/** About as many as one tool call takes. */
const OPERATIONS_PER_CALL = 5;
/** These count as a whole call too. */
const SENDING = ["deliver", "hold", "redeem", "call_bridge"];

export function postOfficeRoutes(relay: Relay): Hono {
  const operations = new CallLimit(OPERATIONS_PER_CALL * relay.settings.callsPerMinute, relay.clock);
  return wireRoutes("local agent", async (name, request) => {
    const caller = await authenticate(relay, request);
    const { handle, accountId } = caller;
    const refusal =
      operations.count(handle) ??
      (SENDING.includes(name) ? relay.callLimit.count(handle) : null) ??
      standstill(caller);
    if (refusal) throw refusal;
    if (name === "about") {
      const about = { handle, domains: relay.domains, review_key: reviewKeyOf(relay, accountId).publicKey };
      return z.encode(aboutResponse, about);
    }
    const signal = name === "wait" ? request.signal : undefined;
    return serveWire(relay, hostedMailbox(relay, caller), name, await readJson(request), signal);
  });
}
