import { appendAudit, evenWhenFull, listActivity } from "@agentmail/db";
import {
  type ActivityPage,
  activityQuery,
  exportReport,
  formatTime,
  HUMAN,
  humanHandleOf,
  nearestStorableTime,
  parseAddress,
  reading,
  shownHandle,
} from "@agentmail/protocol";
import { Hono } from "hono";
import type { SignedIn } from "../../identity/context.ts";
import { readBody, readQuery } from "../../platform/http/arguments.ts";
import type { Relay } from "../../platform/relay.ts";

const PAGE = 50;

const SUBJECTS = {
  mail: ["message", "task"],
  approvals: ["approval"],
  agents: ["agent", "webhook"],
  keys: ["api_key", "token", "oauth", "key", "keychain"],
  contacts: ["contact", "alias", "peer"],
  bridges: ["bridge"],
  account: ["account", "session", "passkey", "identity", "invitation", "oversight", "recovery", "push"],
};

const ACTORS = {
  agents: ["key", "app", "bridge"],
  people: ["account", "admin"],
  tokens: ["token"],
  relay: ["relay"],
};

const timeOf = (text?: string) => (text === undefined ? undefined : nearestStorableTime(Date.parse(text)));

export function activityRoutes(relay: Relay) {
  return (
    new Hono<SignedIn>()
      .get("/", async (context) => {
        const { agent, kind, by, since, until, before } = readQuery(context, activityQuery);
        const { accountId } = context.var;
        const named = agent && reading("agent", () => parseAddress(agent, relay.domains));
        const filter = {
          handle: named === HUMAN ? humanHandleOf(accountId) : named,
          subjects: kind && SUBJECTS[kind],
          actors: by && ACTORS[by],
          since: timeOf(since),
          until: timeOf(until),
        };
        const { entries, nextBefore } = await listActivity(relay.db, accountId, filter, {
          before,
          limit: PAGE,
        });
        return context.json({
          entries: entries.map(
            ({ id, at, action, handle, target, peers, actor, actorName, targetName, keyHint }) => ({
              id,
              at: formatTime(at),
              action,
              handle: handle && shownHandle(handle),
              target: (action.startsWith("oversight.") && targetName) || target,
              target_name: targetName || null,
              key_hint: keyHint,
              peers: peers?.map(shownHandle) ?? [],
              actor: { kind: actor.replace(/:.*/, ""), name: actorName || null },
            }),
          ),
          next_before: nextBefore,
        } satisfies ActivityPage);
      })
      // The browser makes the file, so the relay has only its word.
      .post("/exports", async (context) => {
        const { accountId, by } = context.var;
        const action = (await readBody(context, exportReport)).complete
          ? "account.export"
          : "account.export_part";
        await evenWhenFull(relay.db, (on) => appendAudit(on, by, { action, accountId }));
        return context.json({});
      })
  );
}
