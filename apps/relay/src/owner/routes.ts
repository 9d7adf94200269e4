import { findOwnedAgent, isOwnerName, renameAccount } from "@agentmail/db";
import { forbidden, HUMAN, isHandle, renameRequest } from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import { tokenVisitor } from "../identity/account-token.ts";
import { isAccountToken } from "../identity/api-key.ts";
import { authorization } from "../identity/authenticate.ts";
import type { OwnAgent, SignedIn } from "../identity/context.ts";
import type { Providers } from "../identity/sign-in/providers.ts";
import { accountOfIdentity, nameTaken } from "../identity/sign-in/register.ts";
import {
  actorOf,
  sessionVisitor,
  signedOut,
  signOut,
  suspended,
  type Visitor,
} from "../identity/sign-in/sessions.ts";
import { supervise } from "../identity/supervision/supervised.ts";
import { noSuch, readBody } from "../platform/http/arguments.ts";
import { allowLargeBody } from "../platform/http/body.ts";
import { logOf } from "../platform/http/observe.ts";
import { sameOriginOnly, uncached } from "../platform/http/same-origin.ts";
import { CallLimit } from "../platform/queues/call-limit.ts";
import { author, type Relay } from "../platform/relay.ts";
import { activityRoutes } from "./account/activity-routes.ts";
import { deleteAccount } from "./account/delete-account.ts";
import { pushRoutes } from "./account/push-routes.ts";
import { signInMethodRoutes } from "./account/sign-in-method-routes.ts";
import { supervisionRoutes } from "./account/supervision-routes.ts";
import { tokenRoutes } from "./account/token-routes.ts";
import { contactRoutes } from "./address-book/contact-routes.ts";
import { addressBookRoutes } from "./address-book/routes.ts";
import { apiKeyRoutes } from "./agents/api-key-routes.ts";
import { connectedAppRoutes } from "./agents/connected-app-routes.ts";
import { custodyRoutes } from "./agents/keyring-routes.ts";
import { agentListRoutes, agentRoutes } from "./agents/routes.ts";
import { webhookRoutes } from "./agents/webhook-routes.ts";
import { ownersApprovalRoutes } from "./approval-routes.ts";
import { ownersBridgeRoutes } from "./bridge-routes.ts";
import { confirmationRoutes } from "./confirmation-routes.ts";
import { consentRoutes } from "./consent-routes.ts";
import { eventRoutes } from "./event-routes.ts";
import { accountWebhookRoutes, humanRoutes } from "./human-routes.ts";
import { noticeRoutes } from "./notice-routes.ts";
import { pairingCodeRoutes } from "./pairing-routes.ts";
import { teamRoutes } from "./team/routes.ts";
import { webmailRoutes } from "./webmail/routes.ts";

/** Several tabs, each polling, stay far below it. */
const CALLS_PER_MINUTE = 1_200;
/** Each adds to the audit log for good. Mail has limits of its own. */
const CHANGES_PER_MINUTE = 60;
const TOKEN_CHANGES_PER_MINUTE = 300;
const MAIL_ROUTES = /\/agents\/[^/]+\/(mail|post|tools)\/[^/]+$/;

async function identify(relay: Relay, providers: Providers, context: Context): Promise<Visitor | undefined> {
  const bearer = authorization(context.req.raw);
  if (bearer && isAccountToken(bearer)) return tokenVisitor(relay, context, bearer);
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
      context.set("agent", { ...agent, actor, isOwnerActing: true, log: logOf(relay, context.req.raw) });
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

/** The dashboard's API. `relayPage` is mounted behind the same guards. */
export function accountRoutes(relay: Relay, providers: Providers, relayPage: Hono<SignedIn>) {
  const callLimit = new CallLimit(relay.settings.callsPerMinute && CALLS_PER_MINUTE, relay.clock);
  const changeLimit = new CallLimit(relay.settings.callsPerMinute && CHANGES_PER_MINUTE, relay.clock);
  // Apart, so that a busy program cannot lock its owner out.
  const tokenLimit = new CallLimit(relay.settings.callsPerMinute && CALLS_PER_MINUTE, relay.clock);
  const tokenChangeLimit = new CallLimit(
    relay.settings.callsPerMinute && TOKEN_CHANGES_PER_MINUTE,
    relay.clock,
  );
  return new Hono<SignedIn>()
    .use(uncached, sameOriginOnly, async (context, next) => {
      const visitor = await identify(relay, providers, context);
      if (!visitor) throw signedOut();
      if (visitor.account.suspendedAt !== null) throw suspended();
      const { id } = visitor.account;
      const isChange = context.req.method !== "GET" && !MAIL_ROUTES.test(context.req.path);
      const refusal = visitor.isToken
        ? (tokenLimit.count(id) ?? (isChange && tokenChangeLimit.count(id)))
        : (callLimit.count(id) ?? (isChange && changeLimit.count(id)));
      if (refusal) throw refusal;
      allowLargeBody(context.req.raw, id);
      context.set("visitor", visitor);
      context.set("accountId", id);
      context.set("by", author(relay, visitor.actor));
      await next();
    })
    .use(supervise(relay))
    .route("/", supervisionRoutes(relay))
    .route("/", ownersApprovalRoutes(relay))
    .route("/bridges", ownersBridgeRoutes(relay))
    .route("/confirmations", confirmationRoutes(relay))
    .route("/team", teamRoutes(relay))
    .route("/tokens", tokenRoutes(relay))
    .route(
      "/events",
      eventRoutes(relay, (context) => identify(relay, providers, context)),
    )
    .route("/webhook", accountWebhookRoutes(relay))
    .route("/notices", noticeRoutes(relay))
    .route("/push", pushRoutes(relay))
    .route("/", pairingCodeRoutes(relay))
    .route("/", signInMethodRoutes(relay, providers))
    .route("/", agentListRoutes(relay))
    .route(`/agents/${HUMAN}`, humanRoutes(relay))
    .route("/agents/:handle", ownAgentRoutes(relay))
    .route("/", addressBookRoutes(relay))
    .route("/oauth", consentRoutes(relay))
    .route("/activity", activityRoutes(relay))
    .route("/relay", relayPage)
    .put("/name", async (context) => {
      const { visitor, accountId, by } = context.var;
      const { name } = await readBody(context, renameRequest);
      if (visitor.account.isOwner) throw forbidden("The owner's account keeps its name.");
      if (isOwnerName(name) || !(await renameAccount(relay.db, by, accountId, name))) throw nameTaken(name);
      return context.json({});
    })
    .delete("/", async (context) => {
      await deleteAccount(relay, context, context.var.visitor.account);
      await signOut(relay, context);
      return context.json({});
    });
}
