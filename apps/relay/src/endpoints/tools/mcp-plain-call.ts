// A server and a transport for one request cost a fifth of a send. So an ordinary tool call is only checked by the SDK,
// and answered here. Anything else, and so every refusal, is left to the SDK.
import type { ToolReply } from "@agentmail/protocol";
import {
  classifyInboundRequest,
  SERVER_INFO_META_KEY,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/server";
import * as z from "zod";
import { SERVER_INFO, toolResult } from "./tool-server.ts";

const MODERN_REVISION = "2026-07-28";
const MODERN_FRAME = { resultType: "complete", _meta: { [SERVER_INFO_META_KEY]: SERVER_INFO } };

const toolCall = z.object({
  id: z.union([z.string(), z.number()]),
  method: z.literal("tools/call"),
  params: z.strictObject({
    name: z.string().refine((name) => name !== "wait_for_mail"),
    arguments: z.custom((args) => typeof args === "object" && !Array.isArray(args)).optional(),
    _meta: z.unknown().optional(),
  }),
});

export function plainCallIn({ headers }: Request, body: unknown) {
  const { data: call } = toolCall.safeParse(body);
  const isJson = /^application\/json($|;)/.test(headers.get("content-type") ?? "");
  if (!call || !isJson || !headers.get("accept")?.includes("application/json")) return undefined;
  const { name, arguments: args } = call.params;
  const version = headers.get("mcp-protocol-version") ?? undefined;
  const method = headers.get("mcp-method") ?? undefined;
  const { kind } = classifyInboundRequest({
    httpMethod: "POST",
    protocolVersionHeader: version,
    mcpMethodHeader: method,
    body,
  });
  const isModern =
    kind === "modern" && version === MODERN_REVISION && method && headers.get("mcp-name") === name;
  const isLegacy =
    kind === "legacy" && (version === undefined || SUPPORTED_PROTOCOL_VERSIONS.includes(version));
  if (!isModern && !isLegacy) return undefined;
  const respond = (reply: ToolReply) =>
    Response.json({
      result: Object.assign(toolResult(reply), isModern && MODERN_FRAME),
      jsonrpc: "2.0",
      id: call.id,
    });
  return { name, args, respond };
}
