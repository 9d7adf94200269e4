// Gives each request an id, counts it, and logs it: by its route's pattern, never by its path or query.

import type { Log } from "@agentmail/protocol";
import type { MiddlewareHandler } from "hono";
import { routePath } from "hono/route";
import type { Relay } from "../relay.ts";

const ids = new WeakMap<Request, string>();

/** The relay's log, with this request's id on every line. */
export function logOf({ log }: Pick<Relay, "log">, request: Request): Log {
  return log.forRequest(ids.get(request));
}

export function observe(relay: Relay): MiddlewareHandler {
  const lowestLogged = { all: 0, failed: 400, none: Number.POSITIVE_INFINITY }[relay.settings.logRequests];
  return async (context, next) => {
    const id = crypto.randomUUID();
    const started = performance.now();
    ids.set(context.req.raw, id);
    await next();
    const { status, headers } = context.res;
    headers.set("x-request-id", id);
    const route = routePath(context);
    const ms = performance.now() - started;
    relay.traffic.countRequest(route, status, ms / 1000);
    relay.usage.noteRequest(context.req.method, route, status);
    if (status >= lowestLogged)
      relay.log.forRequest(id).request({ method: context.req.method, route, status, ms: Math.round(ms) });
  };
}
