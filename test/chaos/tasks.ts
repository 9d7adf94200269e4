// Agents that race for tasks, and the audit of who held each.
import { LIMITS, MailError } from "@agentmail/protocol";
import type { Agent } from "./agents.ts";
import type { Job, Ledger } from "./ledger.ts";
import type { Run } from "./run.ts";

export interface Crew {
  planner: Agent;
  workers: Agent[];
}

/** All claim at once. Gives those that were told they hold the task. */
async function race({ ledger }: Run, job: Job, workers: Agent[]): Promise<Agent[]> {
  const claims = workers.map(async (worker) => {
    try {
      await worker.call("update_task", { id: job.id, action: "claim" });
      return [worker];
    } catch (error) {
      if (!(error instanceof MailError && error.code === "TASK_TAKEN")) throw error;
      ledger.count("claims lost");
      return [];
    }
  });
  const winners = (await Promise.all(claims)).flat();
  job.races.push(winners.map(({ handle }) => handle));
  return winners;
}

/** One task, from its offer to its end. With `isReleased`, its first holder gives it back for the others to race again. */
export async function workOn(run: Run, { planner, workers }: Crew, subject: string, isReleased = false) {
  const to = workers.map(({ handle }) => handle).join();
  const offer = { to, subject, body: "Count the crates", task: true, idempotency_key: subject };
  const sent = await planner.call("send_message", offer);
  if (sent.status !== "stored") throw new Error(`"${subject}" is ${sent.status}.`);
  const job: Job = { id: sent.id, subject, races: [] };
  run.ledger.jobs.push(job);

  let [holder] = await race(run, job, workers);
  if (!holder) return void run.ledger.problems.push(`Nobody won "${subject}".`);
  if (isReleased) {
    await holder.call("update_task", { id: job.id, action: "release" });
    run.ledger.count("tasks released");
    const others = workers.filter((worker) => worker !== holder);
    // A claim that a fault held up may give it back to its first holder.
    holder = (await race(run, job, others))[0] ?? holder;
  }
  await holder.call("update_task", { id: job.id, action: "done", note: `Done with ${subject}` });
  job.finisher = holder.handle;
  run.ledger.count("tasks done");
}

export async function handOutTasks(run: Run, crew: Crew): Promise<void> {
  const dice = run.dice("tasks");
  for (let number = 0; run.isStormy; number++) {
    await workOn(run, crew, `Task ${number}`, number % 2 === 0);
    await run.pause(dice.between(0, 500));
  }
}

/** What the planner's cursor brings from the start: the ids of the tasks that ended, and of the threads of the notes. */
async function newsFor(planner: Agent) {
  const [ended, notes]: [string[], (string | null)[]] = [[], []];
  for (let after = "c1_0", hasMore = true; hasMore; ) {
    const page = await planner.call("wait_for_mail", { after, timeout_seconds: 0 });
    ended.push(...page.tasks.filter(({ change }) => change === "done").map(({ id }) => id));
    notes.push(...page.messages.map(({ thread_id }) => thread_id));
    [after, hasMore] = [page.cursor, page.has_more];
  }
  return { ended, notes };
}

export async function auditTasks({ jobs }: Ledger, { planner }: Crew): Promise<string[]> {
  const finishers = new Map<string, string | undefined>();
  for (let before: string | null | undefined; before !== null; ) {
    const page = await planner.call("list_tasks", { finished: true, limit: LIMITS.pageSize, before });
    for (const { id, state, holder } of page.tasks)
      if (state === "done") finishers.set(id, holder?.split("@")[0]);
    before = page.next_before;
  }
  const { ended, notes } = await newsFor(planner);
  return jobs.flatMap(({ id, subject, races, finisher }) => {
    const times = (ids: (string | null)[]) => ids.filter((other) => other === id).length;
    const flaws = [
      ...races.map(
        (holders) => holders.length > 1 && `had ${holders.length} holders at once: ${holders.join(", ")}`,
      ),
      finishers.get(id) !== finisher && `is not listed as done by ${finisher}`,
      times(ended) !== 1 && `was reported as done ${times(ended)} times`,
      times(notes) !== 1 && `has ${times(notes)} notes`,
    ];
    return flaws.flatMap((flaw) => (flaw ? `"${subject}" ${flaw}.` : []));
  });
}
