import { deleteAccountIfEmpty, findOwnedAgent, isOwnerName, renameAccount } from "@agentmail/db";
import { deleteAccountRequest, fieldError, isHandle, MailError, renameRequest } from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import { contactRoutes } from "../address-book/contact-routes.ts";
import { addressBookRoutes } from "../address-book/routes.ts";
import { apiKeyRoutes } from "../agents/api-key-routes.ts";
import { agentListRoutes, agentRoutes, removeAgent } from "../agents/routes.ts";
import { ownersApprovalRoutes } from "../approvals/routes.ts";
import { noticeRoutes } from "../bridges/notices.ts";
import { ownersBridgeRoutes } from "../bridges/owner-routes.ts";
import { custodyRoutes } from "../custody/routes.ts";
import { noSuch, readBody } from "../http/arguments.ts";
import { authorization } from "../http/authenticate.ts";
import { allowLargeBody } from "../http/body.ts";
import { logOf } from "../http/observe.ts";
import { sameOriginOnly, uncached } from "../http/same-origin.ts";
import { connectedAppRoutes } from "../oauth/connected-app-routes.ts";
import { consentRoutes } from "../oauth/consent-routes.ts";
import { oversightRoutes } from "../oversight/routes.ts";
import { pairingCodeRoutes } from "../pairing/code-routes.ts";
import { pushRoutes } from "../push/routes.ts";
import { author, type Relay } from "../relay.ts";
import type { Providers } from "../sign-in/providers.ts";
import { accountOfIdentity, nameTaken } from "../sign-in/register.ts";
import { actorOf, sessionVisitor, signedOut, signOut, suspended, type Visitor } from "../sign-in/sessions.ts";
import { supervisionRoutes } from "../supervision/routes.ts";
import { supervise } from "../supervision/supervised.ts";
import { CallLimit } from "../tools/call-limit.ts";
import { webhookRoutes } from "../webhooks/routes.ts";
import { webmailRoutes } from "../webmail/routes.ts";
import { activityRoutes } from "./activity-routes.ts";
import type { OwnAgent, SignedIn } from "./context.ts";
import { signInMethodRoutes } from "./sign-in-method-routes.ts";

/** Several tabs, each polling, stay far below it. */
const CALLS_PER_MINUTE = 1_200;
/** Each adds to the audit log for good. Mail has limits of its own. */
const CHANGES_PER_MINUTE = 60;
const MAIL_ROUTES = /\/agents\/[^/]+\/(post|tools)\/[^/]+$/;

async function identify(relay: Relay, providers: Providers, context: Context): Promise<Visitor | undefined> {
  const bearer = authorization(context.req.raw);
  if (!providers.isJwt(bearer)) return sessionVisitor(relay, context);
  const account = await accountOfIdentity(relay, context, await providers.verifyJwt(bearer));
  return { account, actor: actorOf(account.id) };
}

function ownAgentRoutes(relay: Relay) {
  return new Hono<OwnAgent>()
    .use(async (context, next) => {
      const { account, actor } = context.var.visitor;
      const handle = context.req.param("handle") ?? "";
      const agent = isHandle(handle) && (await findOwnedAgent(relay.db, account.id, handle));
      if (!agent) throw noSuch("agent");
      context.set("agent", { ...agent, actor, isOwnersHand: true, log: logOf(relay, context.req.raw) });
      await next();
    })
    .route("/", agentRoutes(relay))
    .route("/api-keys", apiKeyRoutes(relay))
    .route("/apps", connectedAppRoutes(relay))
    .route("/webhook", webhookRoutes(relay))
    .route("/keyring", custodyRoutes(relay))
    .route("/contacts", contactRoutes(relay))
    .route("/", webmailRoutes(relay));
}

/** The dashboard's API. */
export function accountRoutes(relay: Relay, providers: Providers) {
  const callLimit = new CallLimit(relay.settings.callsPerMinute && CALLS_PER_MINUTE, relay.clock);
  const changeLimit = new CallLimit(relay.settings.callsPerMinute && CHANGES_PER_MINUTE, relay.clock);
  return new Hono<SignedIn>()
    .use(uncached, sameOriginOnly, async (context, next) => {
      const visitor = await identify(relay, providers, context);
      if (!visitor) throw signedOut();
      if (visitor.account.suspendedAt !== null) throw suspended();
      const { id } = visitor.account;
      const isChange = context.req.method !== "GET" && !MAIL_ROUTES.test(context.req.path);
      const refusal = callLimit.count(id) ?? (isChange && changeLimit.count(id));
      if (refusal) throw refusal;
      allowLargeBody(context.req.raw, id);
      context.set("visitor", visitor);
      context.set("by", author(relay, visitor.actor));
      await next();
    })
    .use(supervise(relay))
    .route("/", supervisionRoutes(relay))
    .route("/", ownersApprovalRoutes(relay))
    .route("/bridges", ownersBridgeRoutes(relay))
    .route("/notices", noticeRoutes(relay))
    .route("/push", pushRoutes(relay))
    .route("/", pairingCodeRoutes(relay))
    .route("/", signInMethodRoutes(relay, providers))
    .route("/", agentListRoutes(relay))
    .route("/agents/:handle", ownAgentRoutes(relay))
    .route("/", addressBookRoutes(relay))
    .route("/oauth", consentRoutes(relay))
    .route("/activity", activityRoutes(relay))
    .route("/relay", oversightRoutes(relay))
    .put("/name", async (context) => {
      const { visitor, by } = context.var;
      const { name } = await readBody(context, renameRequest);
      if (visitor.account.isOwner) throw new MailError("FORBIDDEN", "The owner's account keeps its name.");
      if (isOwnerName(name) || !(await renameAccount(relay.db, by, visitor.account.id, name)))
        throw nameTaken(name);
      return context.json({});
    })
    .delete("/", async (context) => {
      const { visitor, by } = context.var;
      const { id, name, isOwner } = visitor.account;
      if (isOwner) {
        throw new MailError(
          "FORBIDDEN",
          "A relay cannot be without its owner. Delete your agents, or the relay's data.",
        );
      }
      if ((await readBody(context, deleteAccountRequest)).name.trim().normalize() !== name.normalize()) {
        throw fieldError("name", "That is not this account's name. Type it as shown.");
      }
      for (;;) {
        const handles = await deleteAccountIfEmpty(relay.db, by, id);
        if (handles.length === 0) break;
        for (const handle of handles) await removeAgent(relay, by, handle);
      }
      await signOut(relay, context);
      return context.json({});
    });
}
