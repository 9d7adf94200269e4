import { clearReadMail, listUnanswered, startEventLog } from "@agentmail/db";
import { runTool } from "@agentmail/mailbox";
import { HUMAN, type HumanDetail } from "@agentmail/protocol";
import type { Context } from "hono";
import { Hono } from "hono";
import type { Caller } from "../identity/authenticate.ts";
import type { OwnAgent, SignedIn } from "../identity/context.ts";
import { hostedMailbox } from "../mail/hosted-mailbox.ts";
import { ensureHuman } from "../mail/human/principal.ts";
import { logOf } from "../platform/http/observe.ts";
import { readJson } from "../platform/http/read-json.ts";
import type { Relay } from "../platform/relay.ts";
import { presentDetail } from "./agents/present.ts";
import { webhookRoutes } from "./agents/webhook-routes.ts";
import { webmailRoutes } from "./webmail/routes.ts";

/** The signed-in person as the caller of tools. There is no other way to act as one. */
async function humanCaller<Env extends SignedIn>(relay: Relay, context: Context<Env>): Promise<Caller> {
  const { account, actor } = context.var.visitor;
  const human = await ensureHuman(relay, account.id);
  return { ...human, actor, isOwnerActing: true, log: logOf(relay, context.req.raw) };
}

/** Under /v1/account/agents/human: an agent's mail routes, and none of its keys, settings or contacts. */
export function humanRoutes(relay: Relay) {
  return new Hono<OwnAgent>()
    .use(async (context, next) => {
      context.set("agent", await humanCaller(relay, context));
      await next();
    })
    .get("/", async (context) => {
      const { agent } = context.var;
      const [detail, questions] = await Promise.all([
        presentDetail(relay, agent),
        listUnanswered(relay.db, agent.handle),
      ]);
      return context.json({
        ...detail,
        handle: HUMAN,
        unanswered: questions.map(({ id }) => id),
        // An asker may withdraw its question, which changes nothing in this mailbox.
        mail_revision: `${detail.mail_revision}.${questions.length}`,
      } satisfies HumanDetail);
    })
    .post("/mail/clear", async (context) => {
      const { agent, by } = context.var;
      return context.json({ deleted: await clearReadMail(relay.db, by, agent.handle) });
    })
    .post("/tools/update_task", async (context) => {
      const args = await readJson(context.req.raw);
      return context.json({
        result: await runTool(hostedMailbox(relay, context.var.agent), "update_task", args),
      });
    })
    .route("/", webmailRoutes(relay));
}

/** An account's webhook is stored as its person's, and gets the events of all its agents. */
export function accountWebhookRoutes(relay: Relay) {
  return new Hono<OwnAgent>()
    .use(async (context, next) => {
      context.set("agent", await humanCaller(relay, context));
      if (context.req.method === "PUT") await startEventLog(relay.db, relay.clock(), context.var.accountId);
      await next();
    })
    .route("/", webhookRoutes(relay));
}
