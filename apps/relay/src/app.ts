import { toMailError } from "@agentmail/mailbox";
import { MailError } from "@agentmail/protocol";
import { Hono } from "hono";
import { a2aRoutes } from "./endpoints/a2a/routes.ts";
import { agentsApprovalRoutes } from "./endpoints/approval-routes.ts";
import { bridgeRoutes } from "./endpoints/bridge-routes.ts";
import { dashboardRoutes } from "./endpoints/dashboard-routes.ts";
import { federationRoutes } from "./endpoints/federation-routes.ts";
import { fileRoutes } from "./endpoints/file-routes.ts";
import { openApiDocument } from "./endpoints/openapi.ts";
import { pairingRoutes } from "./endpoints/pairing-routes.ts";
import { postOfficeRoutes } from "./endpoints/post-office-routes.ts";
import { mcpRoutes } from "./endpoints/tools/mcp.ts";
import { restRoutes } from "./endpoints/tools/rest.ts";
import { requireAdmin } from "./identity/authenticate.ts";
import { oauthRoutes } from "./identity/oauth/routes.ts";
import { outsideProviders } from "./identity/sign-in/providers.ts";
import { signInRoutes } from "./identity/sign-in/routes.ts";
import { adminRoutes } from "./operator/admin/routes.ts";
import { healthResponse } from "./operator/health.ts";
import { renderMetrics } from "./operator/metrics.ts";
import { relayPageRoutes } from "./operator/relay-page/routes.ts";
import { accountRoutes } from "./owner/routes.ts";
import { trackBodies } from "./platform/http/body.ts";
import { hostCheck } from "./platform/http/host-check.ts";
import { logOf, observe } from "./platform/http/observe.ts";
import { originCheck } from "./platform/http/origin-check.ts";
import { errorResponse } from "./platform/http/responses.ts";
import { schemaCheck } from "./platform/monitoring/newer-schema.ts";
import type { Relay } from "./platform/relay.ts";

const FORM_ROUTES = /^\/v1\/(account|sign-in)\b/;

/** The relay's routes. Nothing below here needs Node. */
export function createApp(relay: Relay): Hono {
  const { settings } = relay;
  const signposts = `MCP is at ${settings.publicUrl}/mcp, and ${settings.publicUrl}/v1/openapi.json lists the other routes and their methods.`;
  const toError = (error: unknown, request: Request) =>
    toMailError(error, (fault) => logOf(relay, request).fault("request.failed", fault));
  const providers = outsideProviders(relay);
  let openApi: object | undefined;

  return new Hono({ strict: false })
    .use(observe(relay), hostCheck(settings), originCheck(settings), trackBodies(relay), schemaCheck(relay))
    .route("/mcp", mcpRoutes(relay))
    .route("/a2a", a2aRoutes(relay))
    .route("/v1/tools", restRoutes(relay))
    .route("/v1/files", fileRoutes(relay))
    .route("/v1/post", postOfficeRoutes(relay))
    .route("/v1/approvals", agentsApprovalRoutes(relay))
    .route("/v1/pair", pairingRoutes(relay))
    .route("/v1/bridge", bridgeRoutes(relay))
    .route("/v1/admin", adminRoutes(relay))
    .route("/v1/sign-in", signInRoutes(relay, providers))
    .route("/v1/account", accountRoutes(relay, providers, relayPageRoutes(relay)))
    .route("/", federationRoutes(relay))
    .route("/", oauthRoutes(relay))
    .get("/v1/openapi.json", (context) => {
      openApi ??= openApiDocument(settings.publicUrl);
      return context.json(openApi);
    })
    .get("/v1/health", (context) => healthResponse(relay, context.req.raw))
    .get("/metrics", async (context) => {
      requireAdmin(relay, context.req.raw);
      return context.body(await renderMetrics(relay), 200, {
        "content-type": "text/plain; version=0.0.4; charset=utf-8",
      });
    })
    .route("/", dashboardRoutes(relay.dashboard))
    .notFound(() =>
      errorResponse(new MailError("NOT_FOUND", `There is no such route. ${signposts}`).toJSON()),
    )
    .onError((fault, context) => {
      const error = toError(fault, context.req.raw);
      return errorResponse(FORM_ROUTES.test(context.req.path) ? error.forForm() : error.toJSON());
    });
}
