import { toMailError } from "@agentmail/mailbox";
import { firstCharacters, MailError } from "@agentmail/protocol";
import {
  createMcpHandler,
  INVALID_REQUEST,
  isLegacyRequest,
  PARSE_ERROR,
  type Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { Hono } from "hono";
import { authenticate, type KeyCaller, offersApiKey } from "../../identity/authenticate.ts";
import { challengeOf } from "../../identity/oauth/routes.ts";
import { grantOf } from "../../mail/bridges/calls.ts";
import { hasLargeBody } from "../../platform/http/body.ts";
import { STREAM_HEADERS } from "../../platform/http/event-stream.ts";
import { readJson } from "../../platform/http/read-json.ts";
import { errorResponse } from "../../platform/http/responses.ts";
import type { Relay } from "../../platform/relay.ts";
import { hostedTools, type ToolCaller } from "./hosted-tools.ts";
import { plainCallIn } from "./mcp-plain-call.ts";
import { eventOf, OpenWaits, type WaitCall, withoutCancellations } from "./mcp-waits.ts";
import { type ToolAccess, toolResult, toolServer } from "./tool-server.ts";

const JSON_TYPE = "application/json";
const STREAM_TYPE = "text/event-stream";

/** It is sent back every few seconds, so a longer one counts as none. */
const LONGEST_PROGRESS_TOKEN = 256;
const LONGEST_REFUSAL = 4_000;

function createServer(call: ToolCaller, waits: WaitCall[], findAccess: () => Promise<ToolAccess>) {
  return toolServer(async ({ params: { name, arguments: args } }, { mcpReq }) => {
    if (name !== "wait_for_mail") return toolResult(await call(name, args));
    const token = mcpReq._meta?.progressToken;
    waits.push({
      id: mcpReq.id,
      args,
      progressToken: String(token).length > LONGEST_PROGRESS_TOKEN ? undefined : token,
    });
    return { content: [] };
  }, findAccess);
}

/** Revisions up to 2025-11-25. Their transport answers 406 unless both types are accepted, and many don't. */
async function serveLegacy(server: Server, request: Request, parsedBody: unknown): Promise<Response> {
  const accept = request.headers.get("accept") ?? "";
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  if (accept.includes(JSON_TYPE) && accept.includes(STREAM_TYPE))
    return transport.handleRequest(request, { parsedBody });
  const headers = new Headers(request.headers);
  headers.set("accept", `${JSON_TYPE}, ${STREAM_TYPE}`);
  return transport.handleRequest(new Request(request.url, { method: "POST", headers }), { parsedBody });
}

async function readMessages(request: Request): Promise<unknown> {
  const body = await readJson(request);
  if (body === null)
    throw new MailError("VALIDATION_ERROR", "The request has no body. Send a JSON-RPC message.");
  // Some clients write null for no arguments, which the SDK refuses.
  for (const message of [body].flat() as ({ params?: { arguments?: unknown } } | null)[]) {
    if (message?.params?.arguments === null) delete message.params.arguments;
  }
  return body;
}

function unreadable(error: MailError): Response {
  const code = error.code === "VALIDATION_ERROR" ? PARSE_ERROR : INVALID_REQUEST;
  const body = error.toJSON();
  return errorResponse(body, {
    jsonrpc: "2.0",
    id: null,
    error: { code, message: body.message, data: body },
  });
}

/** The SDK's refusals quote the request, however long it is. */
async function shortened(refusal: Response): Promise<Response> {
  const text = await refusal.text();
  if (text.length <= LONGEST_REFUSAL) return new Response(text, refusal);
  const { id, error } = JSON.parse(text) as { id: unknown; error: { code: number; message: string } };
  const message = `${firstCharacters(error.message, 300)}…`;
  return Response.json(
    { jsonrpc: "2.0", id, error: { code: error.code, message } },
    { status: refusal.status },
  );
}

function refuseCaller(relay: Relay, request: Request, error: unknown): Response {
  if (!(error instanceof MailError)) throw error;
  const response = errorResponse(error.toJSON());
  if (error.code === "UNAUTHORIZED" && relay.settings.oauth && !offersApiKey(request))
    response.headers.set("www-authenticate", challengeOf(relay, request));
  return response;
}

/** Streamable HTTP without sessions: every request carries its key and gets a server of its own. */
export function mcpRoutes(relay: Relay): Hono {
  const servers = new Map<Request, Server>();
  const modern = createMcpHandler(
    ({ requestInfo }) => {
      const server = requestInfo && servers.get(requestInfo);
      if (!server) throw new Error("expected an authenticated request");
      return server;
    },
    // Nothing is published, so a subscription would only hold a connection open.
    { legacy: "reject", maxSubscriptions: 0 },
  );

  async function serve(server: Server, request: Request, parsedBody: unknown): Promise<Response> {
    if (await isLegacyRequest(request, parsedBody)) return serveLegacy(server, request, parsedBody);
    servers.set(request, server);
    return modern.fetch(request, { parsedBody }).finally(() => servers.delete(request));
  }
  const sharedWaits = relay.isolatesRequests ? undefined : new OpenWaits();

  async function answer(request: Request, caller: KeyCaller): Promise<Response> {
    if (request.method !== "POST") {
      const error = { code: INVALID_REQUEST, message: "This server keeps no sessions or streams. Use POST." };
      return Response.json({ jsonrpc: "2.0", id: null, error }, { status: 405, headers: { allow: "POST" } });
    }
    let parsedBody: unknown;
    try {
      parsedBody = await readMessages(request);
    } catch (error) {
      if (error instanceof MailError) return unreadable(error);
      throw error;
    }

    const call = hostedTools(relay, caller);
    const plain = plainCallIn(request, parsedBody);
    if (plain) return plain.respond(await call(plain.name, plain.args));

    await caller.confirm();
    const { apiKeyId } = caller;
    sharedWaits?.cancelAsAsked(apiKeyId, parsedBody);
    const waits: WaitCall[] = [];
    // The SDK would pass a fault's own message on to the client.
    const findAccess = async () => ({
      scope: caller.scope,
      grant: await grantOf(relay, caller).catch((error) => {
        throw toMailError(error, (fault) => caller.log.fault("tool_list.failed", fault));
      }),
    });
    const response = await serve(
      createServer(call, waits, findAccess),
      request,
      withoutCancellations(parsedBody),
    );
    if (!response.ok) return shortened(response);
    const accept = request.headers.get("accept") ?? "";
    const takesStream = accept.includes(STREAM_TYPE);
    const onlyStream = takesStream && !accept.includes(JSON_TYPE);
    if (response.status !== 200 || (waits.length === 0 && !onlyStream)) return response;

    const held = { apiKeyId, call, waits, answer: await response.json() };
    const wantsProgress = takesStream && waits.some(({ progressToken }) => progressToken !== undefined);
    // Never on Workers, where a request's database goes with its answer.
    if (sharedWaits && wantsProgress && !hasLargeBody(request)) return sharedWaits.stream(held);
    const completed = await (sharedWaits ?? new OpenWaits()).complete(held, request.signal);
    return onlyStream
      ? new Response([completed].flat().map(eventOf).join(""), { headers: STREAM_HEADERS })
      : Response.json(completed);
  }

  return new Hono().all("/", async ({ req: { raw: request } }) => {
    try {
      const caller = await authenticate(relay, request, {
        takesTokens: relay.settings.oauth,
        mayGuess: true,
      });
      // Whatever the answer, only a caller that has been checked gets it.
      return await answer(request, caller).finally(caller.confirm);
    } catch (error) {
      return refuseCaller(relay, request, error);
    }
  });
}
