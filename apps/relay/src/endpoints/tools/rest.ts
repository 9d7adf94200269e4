import { LIMITS } from "@agentmail/protocol";
import { Hono } from "hono";
import { authenticate } from "../../identity/authenticate.ts";
import { readJson } from "../../platform/http/read-json.ts";
import { errorResponse } from "../../platform/http/responses.ts";
import type { Relay } from "../../platform/relay.ts";
import { hostedTools } from "./hosted-tools.ts";

export function restRoutes(relay: Relay): Hono {
  return new Hono().post("/:name", async (context) => {
    const request = context.req.raw;
    const name = context.req.param("name");
    const caller = await authenticate(relay, request, {
      mayGuess: name === "send_message" || name === "reply",
    });
    const args = await readJson(request).catch(async (error) => {
      await caller.confirm();
      throw error;
    });
    // A request's signal is made on first use, at a cost that other calls need not pay.
    const waitOptions =
      name === "wait_for_mail"
        ? { longestSeconds: LIMITS.silentWaitSeconds, signal: request.signal }
        : undefined;
    const reply = await hostedTools(relay, caller)(name, args, waitOptions);
    return "error" in reply ? errorResponse(reply.error) : context.json(reply);
  });
}
