import { countPending } from "@agentmail/db";
import {
  type Attention,
  assertionRequest,
  editedApprovalRequest,
  formatTime,
  parseArguments,
  rejectionRequest,
} from "@agentmail/protocol";
import { Hono } from "hono";
import type { SignedIn } from "../account/context.ts";
import { bridgeTroubles } from "../bridges/health.ts";
import { unseenNotices } from "../bridges/notices.ts";
import { readBody, readId } from "../http/arguments.ts";
import { authenticate, type KeyCaller } from "../http/authenticate.ts";
import { readJson } from "../http/read-json.ts";
import { author, type Relay } from "../relay.ts";
import { pendingRecovery } from "../supervision/recovery.ts";
import { approve, reject } from "./decide.ts";
import { inTime } from "./lifetimes.ts";
import { presentDetail, presentList, presentSummary } from "./present.ts";
import { renew } from "./renew.ts";
import { currentApproval } from "./steps.ts";

/** A blank option would be read as absent, but a blank edit must not stand for the text that it was to replace. */
const readConsent = (json: unknown) =>
  parseArguments(Object.hasOwn(json ?? {}, "text") ? editedApprovalRequest : assertionRequest, json);

/** Under /v1/account. */
export function ownersApprovalRoutes(relay: Relay) {
  return new Hono<SignedIn>()
    .get("/attention", async (context) => {
      const { visitor, by } = context.var;
      return context.json({
        pending: await countPending(relay.db, visitor.account.id, inTime(by.now)),
        recovery_at: formatTime(pendingRecovery(visitor.account, by.now)),
        ...(await bridgeTroubles(relay, visitor.account.id)),
        ...(await unseenNotices(relay, visitor.account.id)),
      } satisfies Attention);
    })
    .get("/approvals", async (context) =>
      context.json(await presentList(relay, { accountId: context.var.visitor.account.id })),
    )
    .get("/approvals/:id", async (context) => {
      const approval = await currentApproval(
        relay,
        { accountId: context.var.visitor.account.id },
        readId(context, "request"),
      );
      return context.json(await presentDetail(relay, approval));
    })
    .post("/approvals/:id/approve", async (context) => {
      const { account, actor } = context.var.visitor;
      const consent = readConsent(await readJson(context.req.raw));
      await approve(relay, author(relay, actor), account.id, readId(context, "request"), consent);
      return context.json({});
    })
    .post("/approvals/:id/renew", async (context) => {
      const { visitor, by } = context.var;
      await renew(relay, by, visitor.account.id, readId(context, "request"));
      return context.json({});
    })
    .post("/approvals/:id/reject", async (context) => {
      const { account, actor } = context.var.visitor;
      const { note } = await readBody(context, rejectionRequest);
      await reject(relay, author(relay, actor), { accountId: account.id }, readId(context, "request"), note);
      return context.json({});
    });
}

/** Under /v1/approvals, for an API key: its own agent's requests, without their text. None of these approves. */
export function agentsApprovalRoutes(relay: Relay) {
  return new Hono<{ Variables: { caller: KeyCaller } }>()
    .use(async (context, next) => {
      const caller = await authenticate(relay, context.req.raw);
      const refusal = relay.callLimit.count(caller.handle);
      if (refusal) throw refusal;
      context.set("caller", caller);
      await next();
    })
    .get("/", async (context) =>
      context.json(await presentList(relay, { handle: context.var.caller.handle })),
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
