import { listGrants, revokeGrant } from "@agentmail/db";
import { type ConnectedApp, formatTime } from "@agentmail/protocol";
import { Hono } from "hono";
import type { OwnAgent } from "../account/context.ts";
import { noSuch, readId } from "../http/arguments.ts";
import type { Relay } from "../relay.ts";
import { describeRedirect } from "./redirects.ts";

export function connectedAppRoutes({ db }: Relay) {
  return new Hono<OwnAgent>()
    .get("/", async (context) => {
      const grants = await listGrants(db, context.var.agent.handle, context.var.by.now);
      const items = grants.map(
        ({ id, name, redirectUri, createdAt, lastUsedAt }): ConnectedApp => ({
          id,
          name,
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
