import { forbidden, quote } from "@agentmail/protocol";
import type { MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import type { Relay } from "../relay.ts";
import { hostOf } from "./host-check.ts";

/** The web apps whose connectors call a relay, and may name their site in Origin. */
const CONNECTOR_ORIGINS = ["https://claude.ai", "https://claude.com", "https://chatgpt.com"];

/** These paths, and those under them, never read a cookie. Any other is shut to other origins, so a new one is too. */
const COOKIELESS_PATHS = [
  "/mcp",
  "/.well-known",
  "/oauth/register",
  "/oauth/token",
  "/oauth/revoke",
  "/v1/tools",
  "/v1/files",
  "/a2a",
  "/v1/post",
  "/v1/approvals",
  "/v1/pair",
  "/v1/bridge",
  "/v1/admin",
  "/v1/openapi.json",
  "/v1/health",
  "/metrics",
];

const takesNoCookie = (path: string) => COOKIELESS_PATHS.some((open) => `${path}/`.startsWith(`${open}/`));

/** Refuses another site's page, unless the site is listed and the route takes no cookie. */
export function originCheck({ publicUrl, allowedOrigins }: Relay["settings"]): MiddlewareHandler {
  const listed = [...CONNECTOR_ORIGINS, ...allowedOrigins];
  // It allows whichever headers a preflight names, and never credentials.
  const admit = cors({
    origin: listed,
    allowMethods: ["GET", "POST", "PUT", "DELETE"],
    exposeHeaders: ["www-authenticate", "retry-after", "x-request-id"],
    maxAge: 7_200,
  });

  return (context, next) => {
    const origin = context.req.header("origin")?.toLowerCase();
    const isOwn =
      origin === undefined ||
      origin === publicUrl ||
      origin.replace(/^https?:\/\//, "") === hostOf(context.req.raw);
    if (isOwn) return next();
    if (!takesNoCookie(context.req.path))
      throw forbidden(
        `This route takes no requests from pages at ${quote(origin)}. Use the relay's own page.`,
      );
    if (listed.includes(origin)) return admit(context, next);
    throw forbidden(
      `The relay takes no requests from pages at ${quote(origin)}. Its operator can name that origin in ALLOWED_ORIGINS.`,
    );
  };
}
