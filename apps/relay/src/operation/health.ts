import { ping } from "@agentmail/db";
import { toMailError } from "@agentmail/mailbox";
import { VERSION } from "@agentmail/protocol";
import { logOf } from "../http/observe.ts";
import { unavailableResponse } from "../http/responses.ts";
import type { Relay } from "../relay.ts";

export async function healthResponse(relay: Relay, request: Request): Promise<Response> {
  try {
    await ping(relay.db);
    return Response.json({ status: "ok", version: VERSION });
  } catch (fault) {
    return unavailableResponse(
      toMailError(fault, (error) => logOf(relay, request).fault("request.failed", error)),
    );
  }
}
