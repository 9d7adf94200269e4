import { outOfScope, rejectionRequest } from "@agentmail/protocol";
import { Hono } from "hono";
import { authenticate, type KeyCaller } from "../identity/authenticate.ts";
import { reject } from "../mail/approvals/decide.ts";
import { presentList, presentSummary } from "../mail/approvals/present.ts";
import { currentApproval } from "../mail/approvals/steps.ts";
import { readBody, readId } from "../platform/http/arguments.ts";
import { author, type Relay } from "../platform/relay.ts";

/** Under /v1/approvals, for an API key: its own agent's requests, without their text. None of these approves. */
export function agentsApprovalRoutes(relay: Relay) {
  return new Hono<{ Variables: { caller: KeyCaller } }>()
    .use(async (context, next) => {
      const caller = await authenticate(relay, context.req.raw);
      const refusal = relay.callLimit.count(caller.handle);
      if (refusal) throw refusal;
      if (caller.scope !== "full" && !(caller.scope === "read" && context.req.method === "GET"))
        throw outOfScope(caller.scope);
      context.set("caller", caller);
      await next();
    })
    .get("/", async (context) =>
      context.json(await presentList(relay, { handle: context.var.caller.handle }, presentSummary)),
    )
    .get("/:id", async (context) => {
      const approval = await currentApproval(
        relay,
        { handle: context.var.caller.handle },
        readId(context, "request"),
      );
      return context.json(presentSummary(relay, approval));
    })
    .post("/:id/reject", async (context) => {
      const { handle, actor } = context.var.caller;
      const { note } = await readBody(context, rejectionRequest);
      await reject(relay, author(relay, actor), { handle }, readId(context, "request"), note);
      return context.json({});
    });
}
