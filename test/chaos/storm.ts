// One run: sets everything up, lets agents and faults loose together, and waits until all is quiet again.

import { catchUp, correspond, makeAgent } from "./agents.ts";
import { lanesOf } from "./faults.ts";
import { askAndSend } from "./gated.ts";
import { openOutside } from "./outside.ts";
import { OWNER, signInOwner } from "./owner.ts";
import type { Run } from "./run.ts";
import { followSchedule } from "./schedule.ts";
import { openSite, type Site } from "./site.ts";
import { handOutTasks } from "./tasks.ts";

const WRITERS = 16;

function makeAgents(site: Site, name: string, count: number, order: (index: number) => { account: string }) {
  return Promise.all(
    Array.from({ length: count }, (_, index) =>
      makeAgent(site, { handle: `${name}-${index}`, ...order(index) }),
    ),
  );
}

async function purge(run: Run, { admin }: Site): Promise<void> {
  while (run.isStormy) {
    await admin.ok("POST", "/v1/admin/purge");
    await run.pause(1_000);
  }
}

/** The caller closes `run`, whatever happens. */
export async function storm(run: Run) {
  const site = await openSite(run);
  // Four accounts, so that there are siblings, contacts and strangers.
  const writers = await makeAgents(site, "writer", WRITERS, (index) => ({ account: `team-${index % 4}` }));
  // An agent may ask for few approvals, so a longer run needs more of them.
  const gatedCount = 2 + Math.ceil(run.seconds / 10);
  const gated = await makeAgents(site, "gated", gatedCount, () => ({
    account: OWNER,
    send_policy: "always",
  }));
  const bridgedCount = site.database ? Math.min(Math.ceil(run.seconds / 30), 4) : 0;
  const bridged = await makeAgents(site, "bridged", bridgedCount, () => ({ account: OWNER }));
  const crew = {
    planner: await makeAgent(site, { handle: "planner", account: "crew" }),
    workers: await makeAgents(site, "worker", 3, () => ({ account: "crew" })),
  };
  const owner = await signInOwner(run, site);
  const outside = site.database && (await openOutside(run, site, owner, bridged));

  run.tell("all is set up");
  const lanes = lanesOf(run, site, outside);
  const faults = lanes.map((lane) => followSchedule(run, lane));
  const actors = [
    ...faults,
    Promise.all([...faults, run.pause(run.seconds * 1_000)]).then(() => {
      run.isStormy = false;
    }),
    ...writers.map((agent) => correspond(run, agent, writers)),
    ...gated.map((agent) => askAndSend(run, owner, agent, writers)),
    ...(outside?.work() ?? []),
    handOutTasks(run, crew),
    purge(run, site),
  ];
  // The first to fail stops the others. All are waited for, so that none starts a process after the clean-up.
  await Promise.all(actors.map((actor) => actor.catch(run.end)));
  await Promise.all(run.stragglers);
  run.signal.throwIfAborted();

  run.tell("the faults are over");
  // The faults may have caught every other one.
  await outside?.send(run.dice("last"), "Outgoing at last", "approved");
  await owner.repeatSecondCalls();
  run.tell("every second call is repeated");
  await outside?.settle();
  const agents = [...writers, ...gated, ...bridged];
  for (const agent of agents) await catchUp(run, agent);
  run.tell("all is quiet");
  return { site, outside, agents, crew, faultKinds: lanes.flatMap(({ faults }) => Object.keys(faults)) };
}

export type Aftermath = Awaited<ReturnType<typeof storm>>;
