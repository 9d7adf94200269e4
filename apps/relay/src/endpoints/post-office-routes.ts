// The post office for an API key: sealed envelopes only.
import { aboutResponse, allowsOperation, operationsThat, outOfScope } from "@agentmail/protocol";
import type { Hono } from "hono";
import * as z from "zod";
import { authenticate, pauseOrSuspension } from "../identity/authenticate.ts";
import { reviewKeyOf } from "../mail/approvals/held-mail.ts";
import { hostedMailbox } from "../mail/hosted-mailbox.ts";
import { serveWire } from "../mail/post-office/serve-wire.ts";
import { readJson } from "../platform/http/read-json.ts";
import { CallLimit } from "../platform/queues/call-limit.ts";
import type { Relay } from "../platform/relay.ts";
import { wireRoutes } from "./wire-routes.ts";

/** About as many as one tool call takes. */
const OPERATIONS_PER_CALL = 5;
const SENDING = operationsThat("sends");

export function postOfficeRoutes(relay: Relay): Hono {
  const operations = new CallLimit(OPERATIONS_PER_CALL * relay.settings.callsPerMinute, relay.clock);
  return wireRoutes("local agent", async (name, request) => {
    const caller = await authenticate(relay, request);
    const { handle, accountId } = caller;
    const refusal =
      operations.count(handle) ??
      (SENDING.includes(name) ? relay.callLimit.count(handle) : null) ??
      pauseOrSuspension(caller);
    if (refusal) throw refusal;
    if (!allowsOperation(caller.scope, name)) throw outOfScope(caller.scope);
    if (name === "about") {
      const about = {
        handle,
        scope: caller.scope,
        relay_id: relay.id,
        domains: relay.domains,
        review_key: reviewKeyOf(relay, accountId).publicKey,
      };
      return z.encode(aboutResponse, about);
    }
    const signal = name === "wait" ? request.signal : undefined;
    return serveWire(relay, caller, hostedMailbox(relay, caller), name, await readJson(request), signal);
  });
}
