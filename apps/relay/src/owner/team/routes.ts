import {
  countHeldTasks,
  countPending,
  listAgentsOf,
  listFinishedTasks,
  listStoppedAgents,
  listStuckWork,
  listUnfinishedTasks,
  type Search,
} from "@agentmail/db";
import {
  formatAddress,
  formatTime,
  HOUR,
  MailError,
  MINUTE,
  type StuckWork,
  type TeamMember,
  teamTasksQuery,
} from "@agentmail/protocol";
import { type Context, Hono } from "hono";
import type { SignedIn } from "../../identity/context.ts";
import { inTime } from "../../mail/approvals/lifetimes.ts";
import { presenceOf } from "../../mail/presence.ts";
import { overruleTask } from "../../mail/tasks/update.ts";
import { readId, readQuery } from "../../platform/http/arguments.ts";
import { namedPage } from "../../platform/http/named-page.ts";
import type { Relay } from "../../platform/relay.ts";
import { presentAgent } from "../agents/present.ts";
import { taskPresenter } from "./present.ts";

/** How long a task may go unclaimed, or a question unanswered. */
const UNTAKEN_MS = 15 * MINUTE;
/** An agent may work for a long time without a call. */
const UNSEEN_MS = HOUR;
const STUCK_SHOWN = 20;
const FINISHED_SHOWN = 50;

function viewOf({ var: { accountId, by } }: Context<SignedIn>, limit: number) {
  return { accountId, limit, stuckBefore: { untaken: by.now - UNTAKEN_MS, unseen: by.now - UNSEEN_MS } };
}

/** Under /v1/account/team. A task is handed out as mail from `human`. */
export function teamRoutes(relay: Relay) {
  const { db, domains } = relay;
  const present = taskPresenter(relay);

  const overrule = (action: "release" | "cancel") => async (context: Context<SignedIn>) => {
    const { accountId, by } = context.var;
    const id = readId(context, "task");
    const { state, holder, isQueued } = await overruleTask(relay, by.actor, { id, accountId, action });
    if (isQueued)
      throw new MailError(
        "UNAVAILABLE",
        "The relay of this task's sender has not answered. The release stays queued, and happens once it does.",
      );
    return context.json({ id, state, holder: holder && formatAddress(holder, domains) });
  };

  return new Hono<SignedIn>()
    .get("/agents", async (context) => {
      const { accountId, by } = context.var;
      async function find(search: Search): Promise<TeamMember[]> {
        const agents = await listAgentsOf(db, domains, by.now, accountId, search);
        const handles = agents.map(({ handle }) => handle);
        const presence = await presenceOf(relay, accountId, handles);
        const held = await countHeldTasks(db, handles);
        return agents.map((agent) => {
          const { waiting = false, lastSeenAt = null } =
            presence.find(({ handle }) => handle === agent.handle) ?? {};
          const tasks_held = held.get(agent.handle) ?? 0;
          return { ...presentAgent(relay, agent), last_seen_at: formatTime(lastSeenAt), waiting, tasks_held };
        });
      }
      return context.json(await namedPage(context, find, ({ handle }) => handle));
    })
    .get("/tasks", async (context) => {
      const { after } = readQuery(context, teamTasksQuery);
      const find = async ({ limit }: Search) =>
        present(context, await listUnfinishedTasks(db, viewOf(context, limit), after));
      return context.json(await namedPage(context, find, ({ id }) => id));
    })
    .get("/tasks/finished", async (context) => {
      const rows = await listFinishedTasks(db, viewOf(context, FINISHED_SHOWN));
      return context.json({ items: await present(context, rows), next_after: null });
    })
    .get("/stuck", async (context) => {
      const { accountId, by } = context.var;
      const rows = await listStuckWork(db, viewOf(context, STUCK_SHOWN + 1));
      const agents = await listStoppedAgents(db, by.now, accountId, STUCK_SHOWN);
      return context.json({
        tasks: await present(context, rows.slice(0, STUCK_SHOWN)),
        more_tasks: rows.length > STUCK_SHOWN,
        agents: agents.map((agent) => presentAgent(relay, agent)),
        approvals_waiting: await countPending(db, accountId, inTime(relay)),
      } satisfies StuckWork);
    })
    .post("/tasks/:id/release", overrule("release"))
    .post("/tasks/:id/cancel", overrule("cancel"));
}
