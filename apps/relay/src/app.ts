import { toMailError } from "@agentmail/mailbox";
import { MailError } from "@agentmail/protocol";
import { Hono } from "hono";
import { accountRoutes } from "./account/routes.ts";
import { adminRoutes } from "./admin/routes.ts";
import { agentsApprovalRoutes } from "./approvals/routes.ts";
import { bridgeRoutes } from "./bridges/routes.ts";
import { dashboardRoutes } from "./dashboard/routes.ts";
import { requireAdmin } from "./http/authenticate.ts";
import { trackBodies } from "./http/body.ts";
import { hostCheck } from "./http/host-check.ts";
import { logOf, observe } from "./http/observe.ts";
import { openApiDocument } from "./http/openapi.ts";
import { originCheck } from "./http/origin-check.ts";
import { errorResponse } from "./http/responses.ts";
import { oauthRoutes } from "./oauth/routes.ts";
import { healthResponse } from "./operation/health.ts";
import { renderMetrics } from "./operation/metrics.ts";
import { schemaCheck } from "./operation/newer-schema.ts";
import { pairingRoutes } from "./pairing/routes.ts";
import { postOfficeRoutes } from "./post-office/routes.ts";
import type { Relay } from "./relay.ts";
import { outsideProviders } from "./sign-in/providers.ts";
import { signInRoutes } from "./sign-in/routes.ts";
import { mcpRoutes } from "./tools/mcp.ts";
import { restRoutes } from "./tools/rest.ts";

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
    .route("/v1/tools", restRoutes(relay))
    .route("/v1/post", postOfficeRoutes(relay))
    .route("/v1/approvals", agentsApprovalRoutes(relay))
    .route("/v1/pair", pairingRoutes(relay))
    .route("/v1/bridge", bridgeRoutes(relay))
    .route("/v1/admin", adminRoutes(relay))
    .route("/v1/sign-in", signInRoutes(relay, providers))
    .route("/v1/account", accountRoutes(relay, providers))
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
