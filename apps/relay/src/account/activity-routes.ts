import { listActivity } from "@agentmail/db";
import {
  type ActivityPage,
  activityQuery,
  formatTime,
  nearestStorableTime,
  parseAddress,
  reading,
} from "@agentmail/protocol";
import { Hono } from "hono";
import { readQuery } from "../http/arguments.ts";
import type { Relay } from "../relay.ts";
import type { SignedIn } from "./context.ts";

const PAGE = 50;

const SUBJECTS = {
  mail: ["message"],
  approvals: ["approval"],
  agents: ["agent", "webhook"],
  keys: ["api_key", "oauth", "key", "keychain"],
  contacts: ["contact", "alias"],
  bridges: ["bridge"],
  account: ["account", "session", "passkey", "identity", "invitation", "oversight", "recovery", "push"],
};

const ACTORS = { agents: ["key", "app", "bridge"], people: ["account", "admin"], relay: ["relay"] };

const timeOf = (text?: string) => (text === undefined ? undefined : nearestStorableTime(Date.parse(text)));

export function activityRoutes(relay: Relay) {
  return new Hono<SignedIn>().get("/", async (context) => {
    const { agent, kind, by, since, until, before } = readQuery(context, activityQuery);
    const filter = {
      handle: agent && reading("agent", () => parseAddress(agent, relay.domains)),
      subjects: kind && SUBJECTS[kind],
      actors: by && ACTORS[by],
      since: timeOf(since),
      until: timeOf(until),
    };
    const accountId = context.var.visitor.account.id;
    const { entries, nextBefore } = await listActivity(relay.db, accountId, filter, { before, limit: PAGE });
    return context.json({
      entries: entries.map(({ id, at, action, handle, target, peers, actor, actorName, targetName }) => ({
        id,
        at: formatTime(at),
        action,
        handle,
        target: targetName || target,
        peers: peers ?? [],
        actor: { kind: actor.replace(/:.*/, ""), name: actorName || null },
      })),
      next_before: nextBefore,
    } satisfies ActivityPage);
  });
}
