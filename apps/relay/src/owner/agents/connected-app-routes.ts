import { listGrants, revokeGrant } from "@agentmail/db";
import { type ConnectedApp, formatTime } from "@agentmail/protocol";
import { Hono } from "hono";
import type { OwnAgent } from "../../identity/context.ts";
import { describeRedirect } from "../../identity/oauth/redirects.ts";
import { noSuch, readId } from "../../platform/http/arguments.ts";
import type { Relay } from "../../platform/relay.ts";

export function connectedAppRoutes({ db }: Relay) {
  return new Hono<OwnAgent>()
    .get("/", async (context) => {
      const grants = await listGrants(db, context.var.agent.handle, context.var.by.now);
      const items = grants.map(
        ({ id, name, scope, redirectUri, createdAt, lastUsedAt }): ConnectedApp => ({
          id,
          name,
          scope,
          returns_to: describeRedirect(redirectUri).returns_to,
          created_at: formatTime(createdAt),
          last_used_at: formatTime(lastUsedAt),
        }),
      );
      return context.json({ items });
    })
    .delete("/:id", async (context) => {
      const grant = { id: readId(context, "app"), handle: context.var.agent.handle };
      if (!(await revokeGrant(db, context.var.by, grant, "oauth.revoke"))) throw noSuch("app");
      return context.json({});
    });
}
