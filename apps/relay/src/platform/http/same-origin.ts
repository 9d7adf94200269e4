import { forbidden } from "@agentmail/protocol";
import type { MiddlewareHandler } from "hono";

/**
 * For routes that take a cookie. The origin check has already refused another Origin. This also catches the
 * requests that carry none, and pages on a sibling domain or port, to which SameSite still sends the cookie.
 */
export const sameOriginOnly: MiddlewareHandler = async (context, next) => {
  const site = context.req.header("sec-fetch-site");
  if (site !== undefined && site !== "same-origin" && site !== "none")
    throw forbidden("This route takes no requests from other sites. Use the relay's own page.");
  await next();
};

export const uncached: MiddlewareHandler = async (context, next) => {
  await next();
  context.header("cache-control", "no-store");
  context.header("x-content-type-options", "nosniff");
};
