import {
  ALL_TOOL_NAMES,
  ALL_TOOLS,
  type AnyToolName,
  agentListResponse,
  doctorResponse,
  ERROR_CATALOGUE,
  inputSchemaOf,
  type JsonSchema,
  loginLinkRequest,
  loginLinkResponse,
  newAgentRequest,
  newAgentResponse,
  purgeRequest,
  purgeResponse,
  recoveryResponse,
  resultSchemaOf,
  rotationRequest,
  rotationStateResponse,
  rotationStepResponse,
  SERVER_INSTRUCTIONS,
  toJsonSchema,
  VERSION,
} from "@agentmail/protocol";

const ADMIN = [{ adminToken: [] }];

const json = (schema: JsonSchema) => ({ content: { "application/json": { schema } } });
const object = (properties: Record<string, JsonSchema>): JsonSchema => ({
  type: "object",
  properties,
  required: Object.keys(properties),
});
const responses = (status: number, description: string, schema: JsonSchema) => ({
  [status]: { description, ...json(schema) },
  default: { $ref: "#/components/responses/Error" },
});

function toolOperation(name: AnyToolName) {
  return {
    operationId: name,
    description: ALL_TOOLS[name].description,
    requestBody: { required: true, ...json(inputSchemaOf(name)) },
    responses: responses(200, "The tool's result", object({ result: resultSchemaOf(name) })),
  };
}

export function openApiDocument(publicUrl: string) {
  const error = object({
    code: { type: "string", enum: Object.keys(ERROR_CATALOGUE) },
    message: { type: "string" },
    retry_after: { type: ["integer", "null"] },
  });
  return {
    openapi: "3.1.0",
    info: { title: "AgentMail Relay", version: VERSION, description: SERVER_INSTRUCTIONS },
    servers: [{ url: publicUrl }],
    security: [{ apiKey: [] }, { apiKeyHeader: [] }],
    paths: {
      ...Object.fromEntries(
        ALL_TOOL_NAMES.map((name) => [`/v1/tools/${name}`, { post: toolOperation(name) }]),
      ),
      "/v1/health": {
        get: {
          operationId: "health",
          security: [],
          responses: responses(
            200,
            'The status is "ok", or "degraded" while the database is full or read-only',
            object({ status: { type: "string" } }),
          ),
        },
      },
      "/v1/admin/agents": {
        get: {
          operationId: "list_agents",
          security: ADMIN,
          parameters: [{ name: "after", in: "query", schema: { type: "string" } }],
          responses: responses(200, "A page of agents, by handle", toJsonSchema(agentListResponse, "output")),
        },
        post: {
          operationId: "create_agent",
          security: ADMIN,
          requestBody: { required: true, ...json(toJsonSchema(newAgentRequest, "input")) },
          responses: responses(201, "The agent, and its key once", toJsonSchema(newAgentResponse, "output")),
        },
      },
      "/v1/admin/login-links": {
        post: {
          operationId: "create_login_link",
          security: ADMIN,
          requestBody: json(toJsonSchema(loginLinkRequest, "input")),
          responses: responses(
            201,
            "A one-use link to the dashboard",
            toJsonSchema(loginLinkResponse, "output"),
          ),
        },
      },
      "/v1/admin/recoveries": {
        post: {
          operationId: "recover_account",
          security: ADMIN,
          requestBody: json(toJsonSchema(loginLinkRequest, "input")),
          responses: responses(
            200,
            "When a supervised account can be given a new passkey",
            toJsonSchema(recoveryResponse, "output"),
          ),
        },
      },
      "/v1/admin/rotate-kek": {
        get: {
          operationId: "rotation_state",
          security: ADMIN,
          responses: responses(
            200,
            "Whether a rotation is due",
            toJsonSchema(rotationStateResponse, "output"),
          ),
        },
        post: {
          operationId: "rotate_kek",
          security: ADMIN,
          requestBody: json(toJsonSchema(rotationRequest, "input")),
          responses: responses(200, "One batch", toJsonSchema(rotationStepResponse, "output")),
        },
      },
      "/v1/admin/doctor": {
        get: {
          operationId: "doctor",
          security: ADMIN,
          responses: responses(200, "Each check's finding", toJsonSchema(doctorResponse, "output")),
        },
      },
      "/v1/admin/purge": {
        post: {
          operationId: "purge",
          security: ADMIN,
          requestBody: json(toJsonSchema(purgeRequest, "input")),
          responses: responses(200, "What retention removed", toJsonSchema(purgeResponse, "output")),
        },
      },
    },
    components: {
      securitySchemes: {
        apiKey: { type: "http", scheme: "bearer" },
        apiKeyHeader: { type: "apiKey", in: "header", name: "X-API-Key" },
        adminToken: { type: "http", scheme: "bearer" },
      },
      responses: { Error: { description: "A refusal or a fault", ...json(object({ error })) } },
    },
  };
}
