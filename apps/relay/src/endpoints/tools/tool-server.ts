// The MCP server around the tools, for the relay and for the command that serves them on a user's machine.
import {
  ALL_TOOL_NAMES,
  ALL_TOOLS,
  allowsTool,
  type BridgeGrant,
  bridgeToolsOf,
  inputSchemaOf,
  isToolName,
  type Scope,
  SERVER_INSTRUCTIONS,
  type ToolReply,
  VERSION,
} from "@agentmail/protocol";
import {
  type CallToolRequest,
  type CallToolResult,
  type jsonSchemaValidator,
  Server,
  type ServerContext,
  type Tool,
} from "@modelcontextprotocol/server";

export const SERVER_INFO = { name: "agentmail", title: "AgentMail Relay", version: VERSION };

const TOOL_LIST = ALL_TOOL_NAMES.map(
  (name): Tool => ({
    name,
    description: ALL_TOOLS[name].description,
    inputSchema: inputSchemaOf(name) as Tool["inputSchema"],
    annotations: ALL_TOOLS[name].annotations,
  }),
);

// The SDK validates only answers to elicitations, which this server never makes.
const NO_VALIDATOR: jsonSchemaValidator = {
  getValidator() {
    throw new Error("the relay asks clients for nothing");
  },
};

const jsonBlock = (value: object) => ({ type: "text" as const, text: JSON.stringify(value) });

/** Never with `structuredContent`, beside which Claude Code drops a picture. */
export function toolResult(reply: ToolReply): CallToolResult {
  if ("error" in reply) return { content: [jsonBlock(reply)], isError: true };
  if (!("image" in reply.result && reply.result.image)) return { content: [jsonBlock(reply)] };
  const { image, ...result } = reply.result;
  return { content: [jsonBlock({ result }), { type: "image", data: image, mimeType: result.content_type }] };
}

/** What decides which tools are listed. */
export interface ToolAccess {
  scope: Scope;
  grant: BridgeGrant | null;
}

/** The low-level server with a prebuilt list: registering tools for each request costs ten times as much. */
export function toolServer(
  onCall: (request: CallToolRequest, context: ServerContext) => Promise<CallToolResult>,
  findAccess: () => Promise<ToolAccess>,
  instructions = SERVER_INSTRUCTIONS,
): Server {
  const server = new Server(SERVER_INFO, {
    capabilities: { tools: {} },
    instructions,
    jsonSchemaValidator: NO_VALIDATOR,
  });
  server.setRequestHandler("tools/list", async () => {
    const { scope, grant } = await findAccess();
    const granted: string[] = bridgeToolsOf(grant?.toolsets ?? []);
    return {
      tools: TOOL_LIST.filter(
        ({ name }) => (isToolName(name) || granted.includes(name)) && allowsTool(scope, name),
      ),
    };
  });
  server.setRequestHandler("tools/call", onCall);
  return server;
}
