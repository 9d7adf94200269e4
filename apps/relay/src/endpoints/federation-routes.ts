// The way in for other relays. docs/internals/federation.md is the specification.
import { toUtf8 } from "@agentmail/crypto";
import type { Peer } from "@agentmail/db";
import {
  DISCOVERY_PATH,
  FEDERATION_WIRE,
  type FederationOperation,
  type FederationReply,
  type FederationRequest,
  federationPath,
  MailError,
} from "@agentmail/protocol";
import { Hono } from "hono";
import * as z from "zod";
import { callPeer } from "../mail/federation/call-peer.ts";
import { answerLookUp } from "../mail/federation/incoming/admit.ts";
import { peerAuthenticator } from "../mail/federation/incoming/authenticate.ts";
import { receive } from "../mail/federation/incoming/receive.ts";
import { receiveChunks } from "../mail/federation/incoming/receive-files.ts";
import { RefusedRequest } from "../mail/federation/incoming/refused-request.ts";
import { loadOwnKeys, ownDocument } from "../mail/federation/own-keys.ts";
import { asPeerError } from "../mail/federation/peer-error.ts";
import { digestOf, sign } from "../mail/federation/signatures.ts";
import { STRIKES_RETRY_SECONDS, strike } from "../mail/federation/strikes.ts";
import { allowLargeBody } from "../platform/http/body.ts";
import { parseBody } from "../platform/http/read-json.ts";
import type { Relay } from "../platform/relay.ts";

/** Within the caller's own time-out. */
const CALL_BACK_MS = 7_000;

async function answerPing(
  relay: Relay,
  peer: Peer,
  { callBack }: FederationRequest<"ping">,
): Promise<FederationReply<"ping">> {
  if (!callBack) return { time: relay.clock(), callBack: null };
  if (!(await strike(relay, peer, "guess")))
    throw new RefusedRequest("rate_limited", { retryAfter: STRIKES_RETRY_SECONDS });
  const calling = callPeer(relay, peer, "ping", { callBack: false }).then(
    () => "ok" as const,
    (error) => asPeerError(error).trouble,
  );
  const late = new Promise<"timed_out">((end) =>
    AbortSignal.timeout(CALL_BACK_MS).addEventListener("abort", () => end("timed_out")),
  );
  return { callBack: await Promise.race([calling, late]), time: relay.clock() };
}

const HANDLERS: {
  [Name in FederationOperation]: (
    relay: Relay,
    peer: Peer,
    request: FederationRequest<Name>,
  ) => Promise<FederationReply<Name>>;
} = {
  ping: answerPing,
  look_up: answerLookUp,
  deliver: receive,
  store_chunks: receiveChunks,
};

export function federationRoutes(relay: Relay): Hono {
  const { primitives, domains } = relay;
  const authenticate = peerAuthenticator(relay);
  function ownDomain(): string {
    if (domains.public) return domains.public;
    throw new MailError(
      "NOT_FOUND",
      "This relay takes no part in federation. Its owner sees why on the Relay page.",
    );
  }

  async function serve<Name extends FederationOperation>(name: Name, request: Request): Promise<Response> {
    ownDomain();
    const { peer, nonce } = await authenticate(request);
    // Anyone can make up relays, so those that nobody has added share one allowance of memory.
    allowLargeBody(request, peer.introduced ? peer.id : "strangers");
    const json = await parseBody(request, (body) => {
      if (request.headers.get("content-digest") !== digestOf(primitives, body))
        throw new RefusedRequest("bad_signature");
    });
    const schemas: { request: z.ZodType; reply: z.ZodType } = FEDERATION_WIRE[name];
    const parsed = schemas.request.safeParse(json);
    if (!parsed.success) throw new RefusedRequest("malformed");
    const reply = await HANDLERS[name](relay, peer, parsed.data as FederationRequest<Name>);
    const body = toUtf8(JSON.stringify(z.encode(schemas.reply, reply)));
    // A proxy that compressed it would break its digest.
    const headers = {
      "content-type": "application/json",
      "cache-control": "no-store, no-transform",
      "content-digest": digestOf(primitives, body),
    };
    return new Response(body, {
      headers: await sign({ status: 200, headers }, await loadOwnKeys(relay), relay.clock(), nonce),
    });
  }

  const routes = new Hono().get(DISCOVERY_PATH, async (context) =>
    context.json(await ownDocument(relay, ownDomain())),
  );
  for (const name of Object.keys(HANDLERS) as FederationOperation[]) {
    routes.post(federationPath(name), (context) =>
      serve(name, context.req.raw).catch((error) => {
        if (error instanceof RefusedRequest) return error.response;
        throw error;
      }),
    );
  }
  return routes;
}
