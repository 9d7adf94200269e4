import { ping } from "@agentmail/db";
import { toMailError } from "@agentmail/mailbox";
import { MINUTE, VERSION } from "@agentmail/protocol";
import { logOf } from "../platform/http/observe.ts";
import { unavailableResponse } from "../platform/http/responses.ts";
import { requireKnownSchema } from "../platform/monitoring/newer-schema.ts";
import { STORAGE_ADVICE } from "../platform/monitoring/storage-watch.ts";
import type { Relay } from "../platform/relay.ts";

/** Hosts ask every few seconds. A query each time would keep the database from sleeping, and use up its traffic. */
function hasToAsk({ storage, usage, clock, isolatesRequests }: Relay): boolean {
  if (storage.answeredAt === undefined) return true;
  if (usage.isIdle) return false;
  return usage.hasChanges || isolatesRequests || Math.abs(clock() - storage.answeredAt) >= MINUTE;
}

/** A host restarts a relay that does not answer 200, so one whose mail can still be read is only "degraded". */
export async function healthResponse(relay: Relay, request: Request): Promise<Response> {
  const { storage, isEmbedded } = relay;
  try {
    if (isEmbedded || hasToAsk(relay)) {
      await (isEmbedded ? ping(relay.db) : requireKnownSchema(relay));
      storage.answeredAt = relay.clock();
    }
    const problem = await storage.recheck({ isIdle: !isEmbedded && relay.usage.isIdle });
    if (!problem) return Response.json({ status: "ok", version: VERSION });
    return Response.json({ status: "degraded", version: VERSION, problem, message: STORAGE_ADVICE[problem] });
  } catch (fault) {
    storage.answeredAt = undefined;
    return unavailableResponse(
      toMailError(fault, (error) => logOf(relay, request).fault("request.failed", error)),
    );
  }
}
