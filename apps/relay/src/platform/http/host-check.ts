import { DISCOVERY_PATH, forbidden, quote } from "@agentmail/protocol";
import type { MiddlewareHandler } from "hono";
import type { Relay } from "../relay.ts";

const IP_ADDRESS = /^(\d{1,3}(\.\d{1,3}){3}|\[[0-9a-f:.]+\])$/;

/** With its port. */
export const hostOf = (request: Request) =>
  (request.headers.get("host") ?? new URL(request.url).host).toLowerCase();

/**
 * Keeps web pages from reaching a relay on someone's laptop. A page can point its own name at the relay (DNS
 * rebinding), which Host gives away. That page can read the answers given here, so they say nothing of this relay.
 */
export function hostCheck({ publicUrl, allowedHosts, domain }: Relay["settings"]): MiddlewareHandler {
  const names = new Set(["localhost", new URL(publicUrl).hostname, ...allowedHosts]);

  return async (context, next) => {
    const name = hostOf(context.req.raw).replace(/:\d+$/, "");
    // An address cannot be rebound.
    if (names.has(name) || IP_ADDRESS.test(name)) return next();
    // The relay's domain may lead to it for this document alone.
    if (name === domain && context.req.path === DISCOVERY_PATH) return next();

    // A host's probe may send any of the service's domains, and needs only the status.
    if (context.req.path === "/v1/health") {
      await next();
      const { ok, status } = context.res;
      context.res = Response.json({ status: ok ? "ok" : "unavailable" }, { status });
      return;
    }

    const refusal = `The relay does not answer to the host ${quote(name)}.`;
    if (!context.req.header("accept")?.includes("text/html"))
      throw forbidden(`${refusal} Its operator can name it in PUBLIC_URL or ALLOWED_HOSTS.`);
    const page = [
      refusal,
      "If you run this relay and have just given it this domain, change one setting and restart it:",
      "- To move the relay here, set PUBLIC_URL to this page's address, with no path. Passkeys work only at the address where they were made, so then sign in with a recovery code or a login link, and add a new passkey.",
      "- To keep its present address, add this host to ALLOWED_HOSTS. Agents can then use either, and passkeys work only at the present one.",
    ];
    return context.text(`${page.join("\n\n")}\n`, 403, { "x-content-type-options": "nosniff" });
  };
}
