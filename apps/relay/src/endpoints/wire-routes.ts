// The routes that a bridge or a local agent calls: /vPROTOCOL/OPERATION.
import { MailError, type Peer, PROTOCOL, requireProtocol } from "@agentmail/protocol";
import { Hono } from "hono";
import { errorResponse } from "../platform/http/responses.ts";

/** `serve` gives an operation's result. A path without a version is of protocol 1. */
export function wireRoutes(peer: Peer, serve: (operation: string, request: Request) => Promise<unknown>) {
  return new Hono().on("POST", ["/:protocol{v[0-9]+}/:operation", "/:operation"], async (context) => {
    const { protocol = "v1", operation = "" }: Record<string, string | undefined> = context.req.param();
    try {
      requireProtocol(peer, Number(protocol.slice(1)));
      return context.json({ result: await serve(operation, context.req.raw) });
    } catch (error) {
      if (!(error instanceof MailError)) throw error;
      return errorResponse(error.toJSON(), { error, protocol: PROTOCOL });
    }
  });
}
