import {
  findAgentOverview,
  findTokenExpiry,
  insertInvitation,
  listAccounts,
  listAgentsOf,
  listInvitations,
  measureStorage,
  revokeInvitation,
  type Search,
  setMailboxLimits,
  updateAccount,
} from "@agentmail/db";
import {
  accountLimitsRequest,
  agentLimitsRequest,
  forbidden,
  formatAddress,
  formatTime,
  type Invitation,
  invitationRequest,
  isHandle,
  LIMITS,
  type ManagedAccount,
  type ManagedAgent,
  type RelayOverview,
  suspensionRequest,
} from "@agentmail/protocol";
import { Hono } from "hono";
import { findOrMake, seedOf } from "../../identity/attempt.ts";
import type { SignedIn } from "../../identity/context.ts";
import { LIFE_MS, valid } from "../../identity/sign-in/lifetimes.ts";
import { newToken } from "../../identity/sign-in/secrets.ts";
import { presentUsage } from "../../owner/agents/present.ts";
import { noSuch, readBody, readId } from "../../platform/http/arguments.ts";
import { namedPage } from "../../platform/http/named-page.ts";
import { defaultLimits } from "../../platform/mailbox-limits.ts";
import type { Relay } from "../../platform/relay.ts";
import { accountAccessRoutes, accountIn } from "./account-routes.ts";
import { peerRoutes } from "./peer-routes.ts";

/** For the relay's owner. Nothing here shows another account's mail, keys or activity. */
export function relayPageRoutes(relay: Relay) {
  const { db, settings } = relay;

  return new Hono<SignedIn>()
    .use(async (context, next) => {
      if (!context.var.visitor.account.isOwner)
        throw forbidden("Only the relay's owner may see or change this.");
      await next();
    })
    .get("/", async (context) => {
      const { accounts, agents, mailBytes, databaseBytes } = await measureStorage(db);
      return context.json({
        accounts,
        agents,
        mail_bytes: mailBytes,
        database_bytes: databaseBytes,
        default_quota_bytes: settings.quotaBytes,
        default_daily_limit: settings.dailySendLimit,
      } satisfies RelayOverview);
    })

    .route("/", peerRoutes(relay))
    .route("/accounts", accountAccessRoutes(relay))
    .get("/accounts", async (context) => {
      const find = async (search: Search) =>
        (await listAccounts(db, search)).map(
          ({ account, agents, mailBytes }): ManagedAccount => ({
            id: account.id,
            name: account.name,
            is_owner: account.isOwner,
            suspended: account.suspendedAt !== null,
            created_at: formatTime(account.createdAt),
            last_sign_in_at: formatTime(account.lastSignInAt),
            agents,
            agent_limit: account.agentLimit,
            mail_bytes: mailBytes,
          }),
        );
      return context.json(await namedPage(context, find, ({ name }) => name));
    })
    .put("/accounts/:id/suspension", async (context) => {
      const { by } = context.var;
      const { id: accountId, isOwner } = await accountIn(relay, context);
      const { suspended } = await readBody(context, suspensionRequest);
      if (isOwner) throw forbidden("The owner's account cannot be suspended. Pause its agents instead.");
      const action = suspended ? "account.suspend" : "account.restore";
      await updateAccount(db, by, { accountId, action }, { suspendedAt: suspended ? by.now : null });
      return context.json({});
    })
    .put("/accounts/:id/limits", async (context) => {
      const { id: accountId } = await accountIn(relay, context);
      const { agent_limit: agentLimit = null } = await readBody(context, accountLimitsRequest);
      await updateAccount(db, context.var.by, { accountId, action: "account.set_limit" }, { agentLimit });
      return context.json({});
    })
    .get("/accounts/:id/agents", async (context) => {
      const { id, isOwner } = await accountIn(relay, context);
      const usual = defaultLimits(settings, isOwner);
      const find = async (search: Search) =>
        (await listAgentsOf(db, relay.domains, context.var.by.now, id, search)).map(
          (agent): ManagedAgent => ({
            handle: agent.handle,
            address: formatAddress(agent.handle, relay.domains),
            usage: presentUsage(relay, agent),
            own_limits: { daily_limit: agent.dailyLimit, quota_bytes: agent.quotaBytes },
            default_limits: { daily_limit: usual.dailyLimit, quota_bytes: usual.quotaBytes },
          }),
        );
      return context.json(await namedPage(context, find, ({ handle }) => handle));
    })
    .put("/agents/:handle/limits", async (context) => {
      const { by } = context.var;
      const handle = context.req.param("handle");
      if (!isHandle(handle) || !(await findAgentOverview(db, by.now, handle))) throw noSuch("agent");
      const { daily_limit = null, quota_bytes = null } = await readBody(context, agentLimitsRequest);
      await setMailboxLimits(db, by, handle, { dailyLimit: daily_limit, quotaBytes: quota_bytes });
      return context.json({});
    })

    .get("/invitations", async (context) => {
      const items = (await listInvitations(db, valid("invitation", context.var.by.now))).map(
        ({ id, note, createdAt, expiresAt }): Invitation => ({
          id,
          note,
          created_at: formatTime(createdAt),
          expires_at: formatTime(expiresAt),
        }),
      );
      return context.json({ items });
    })
    .post("/invitations", async (context) => {
      const { by } = context.var;
      const { note } = await readBody(context, invitationRequest);
      const { token, hash } = newToken(relay, seedOf(relay, context));
      async function make(): Promise<number> {
        if ((await listInvitations(db, valid("invitation", by.now))).length >= LIMITS.openInvitations)
          throw forbidden(
            `${LIMITS.openInvitations} invitations are open, which is the limit. Withdraw one.`,
          );
        const expiresAt = by.now + LIFE_MS.invitation;
        await insertInvitation(db, by, { hash, note, expiresAt });
        return expiresAt;
      }
      const expiresAt = await findOrMake(() => findTokenExpiry(db, "invitation", hash), make);
      return context.json(
        { url: `${settings.publicUrl}/join#${token}`, expires_at: formatTime(expiresAt) },
        201,
      );
    })
    .delete("/invitations/:id", async (context) => {
      if (!(await revokeInvitation(db, context.var.by, readId(context, "invitation"))))
        throw noSuch("invitation");
      return context.json({});
    });
}
