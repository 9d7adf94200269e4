import {
  ACCOUNT_ROUTES,
  ADMIN_ROUTES,
  ALL_TOOL_NAMES,
  ALL_TOOLS,
  ERROR_CATALOGUE,
  inputSchemaOf,
  type JsonSchema,
  NAMED_SHAPES,
  OWNER_ROUTES,
  type Route,
  resultSchemaOf,
  SERVER_INSTRUCTIONS,
  toJsonSchema,
  VERSION,
} from "@agentmail/protocol";

const refTo = (name: string) => `#/components/schemas/${name}`;
const REFS = new Map<unknown, string>(
  Object.entries(NAMED_SHAPES).map(([name, shape]) => [shape, refTo(name)]),
);
const STRING = { type: "string" };
const FILE = { content: { "application/octet-stream": { schema: { type: "string", format: "binary" } } } };
const FAILURE = { default: { $ref: "#/components/responses/Error" } };

const json = (schema: JsonSchema) => ({ content: { "application/json": { schema } } });
const object = (properties: Record<string, JsonSchema>): JsonSchema => ({
  type: "object",
  properties,
  required: Object.keys(properties),
});
const responses = (status: number, description: string, schema: JsonSchema) => ({
  [status]: { description, ...json(schema) },
  ...FAILURE,
});

/** Generators make an argument that has a default a required one. */
function withoutDefaults({ properties = {}, ...schema }: JsonSchema): JsonSchema {
  const members = Object.entries(properties as Record<string, JsonSchema>).map(
    ([name, { default: usual, ...member }]) => {
      const words = [member.description, usual !== undefined && `Default: ${JSON.stringify(usual)}`].filter(
        Boolean,
      );
      return [name, words.length > 0 ? { ...member, description: words.join(". ") } : member];
    },
  );
  return { ...schema, properties: Object.fromEntries(members) };
}

export function openApiDocument(publicUrl: string) {
  const schemas = Object.fromEntries(
    Object.entries(NAMED_SHAPES).map(([name, shape]) => [name, toJsonSchema(shape, "output", REFS)]),
  );
  const paths: Record<string, Record<string, object>> = {};
  function named(snakeCase: string, schema: JsonSchema): JsonSchema {
    const name = snakeCase.replace(/(?:^|_)(.)/g, (_, first: string) => first.toUpperCase());
    schemas[name] = schema;
    return { $ref: refTo(name) };
  }
  const bodyOf = (id: string, schema: JsonSchema) => ({
    required: true,
    ...json(named(`${id}_request`, withoutDefaults(schema))),
  });

  function addRoutes(base: string, routes: Record<string, Route>, prefix: string, schemes: string[]): void {
    for (const [name, { method, path, summary, input, reply, status, bytes }] of Object.entries(routes)) {
      const operationId = `${prefix}${name}`;
      const given = input && toJsonSchema(input, "input");
      const takesQuery = method === "GET" || bytes !== undefined;
      const query = takesQuery && given ? Object.entries(withoutDefaults(given).properties ?? {}) : [];
      const $ref = REFS.get(reply);
      const operation = {
        operationId,
        summary,
        security: schemes.map((scheme) => ({ [scheme]: [] })),
        parameters: [
          ...[...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
            name,
            in: "path",
            required: true,
            schema: STRING,
          })),
          ...query.map(([name, schema]) => ({
            name,
            in: "query",
            required: given?.required?.includes(name),
            schema,
          })),
          ...(/^(create_(agent|api_key|pairing|token)|rotate_api_key)$/.test(name)
            ? [{ name: "Idempotency-Key", in: "header", schema: STRING }]
            : []),
        ],
        requestBody:
          bytes === "request" ? FILE : given && !takesQuery ? bodyOf(operationId, given) : undefined,
        responses:
          bytes === "reply"
            ? { 200: { description: summary, ...FILE }, ...FAILURE }
            : responses(
                status,
                summary,
                $ref ? { $ref } : named(`${operationId}_result`, toJsonSchema(reply, "output", REFS)),
              ),
      };
      const whole = `${base}${path}`.replace(/\/$/, "");
      paths[whole] = { ...paths[whole], [method.toLowerCase()]: operation };
    }
  }

  for (const name of ALL_TOOL_NAMES) {
    const post = {
      operationId: name,
      description: ALL_TOOLS[name].description,
      requestBody: bodyOf(name, inputSchemaOf(name)),
      responses: responses(
        200,
        "The tool's result",
        object({ result: named(`${name}_result`, resultSchemaOf(name)) }),
      ),
    };
    paths[`/v1/tools/${name}`] = { post };
  }
  const health = 'The status is "ok", or "degraded" while the database is full or read-only';
  paths["/v1/health"] = {
    get: {
      operationId: "health",
      security: [],
      responses: responses(200, health, object({ status: { type: "string" } })),
    },
  };
  addRoutes("/v1/admin", ADMIN_ROUTES, "", ["adminToken"]);
  addRoutes("/v1/account", ACCOUNT_ROUTES, "account_", ["accountToken", "jwt"]);
  addRoutes("/v1/account", OWNER_ROUTES, "account_", ["jwt"]);
  paths["/v1/account/events"] = {
    get: {
      operationId: "account_events",
      security: [{ accountToken: [] }, { jwt: [] }],
      parameters: [{ name: "Last-Event-ID", in: "header", schema: STRING }],
      responses: {
        200: {
          description: "Server-sent events, each with an Event as its data",
          content: { "text/event-stream": { schema: STRING } },
        },
        ...FAILURE,
      },
    },
  };

  const error = object({
    code: { type: "string", enum: Object.keys(ERROR_CATALOGUE) },
    message: { type: "string" },
    retry_after: { type: ["integer", "null"] },
  });
  const bearer = { type: "http", scheme: "bearer" };
  return {
    openapi: "3.1.0",
    info: { title: "AgentMail Relay", version: VERSION, description: SERVER_INSTRUCTIONS },
    servers: [{ url: publicUrl }],
    security: [{ apiKey: [] }, { apiKeyHeader: [] }],
    paths,
    components: {
      securitySchemes: {
        apiKey: bearer,
        apiKeyHeader: { type: "apiKey", in: "header", name: "X-API-Key" },
        adminToken: bearer,
        accountToken: bearer,
        jwt: { ...bearer, bearerFormat: "JWT" },
      },
      responses: {
        Error: { description: "A refusal or a fault", ...json(object({ error: named("error", error) })) },
      },
      schemas,
    },
  };
}
