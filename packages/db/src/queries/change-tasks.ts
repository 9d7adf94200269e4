import { and, gte, type SQL, sql } from "drizzle-orm";
import { type Database, onlyRow, perDatabase } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { taskParties, type tasks } from "../schema/index.ts";
import type { Author } from "./audit.ts";
import { callFunction, functionCall } from "./call-function.ts";

export type TaskAction = "claim" | "release" | "done" | "fail" | "cancel";

/** Why an action changed nothing. `task_unchanged` says that it had been taken already. */
export type TaskRefusal =
  `task_${"unchanged" | "missing" | "is_mail" | "taken" | "closed" | "forbidden" | "loop" | "unreachable"}`;

const judging = (name: string, argumentNames: string[]) =>
  perDatabase((db) =>
    db
      .select({
        outcome: sql<"allowed" | TaskRefusal>`o_outcome`,
        state: sql<typeof tasks.$inferSelect.state | null>`o_state`,
        holder: sql<string | null>`o_holder`,
        /** In the outbox, where the action waits for the relay of the task's sender. */
        position: sql`o_position`.mapWith(Number) as SQL<number | null>,
      })
      .from(functionCall(name, ["actor", "now", "id", "action", ...argumentNames]))
      .prepare(name),
  );

const byAgent = judging("update_task", ["handle", "applies"]);
const byOwner = judging("overrule_task", ["accountId"]);

/** Gives the task as it is afterwards. Unless it `applies`, the action is only judged. */
export async function changeTask(
  db: Database,
  { actor, now }: Author,
  change: { id: string; handle: string; action: TaskAction; applies: boolean },
) {
  return onlyRow(await byAgent(db).execute({ actor, now: toTimestamp(now), ...change }));
}

export type TaskVerdict = Awaited<ReturnType<typeof changeTask>>;

export async function changeTaskAsOwner(
  db: Database,
  { actor, now }: Author,
  change: { id: string; accountId: string; action: "release" | "cancel" },
): Promise<TaskVerdict> {
  return onlyRow(await byOwner(db).execute({ actor, now: toTimestamp(now), ...change }));
}

export const hearTaskChanges = (db: Database, handle: string, seqs: readonly number[]) =>
  callFunction<number>(db, "hear_tasks", { handle, seqs });

/** The agents that a change of a task has concerned since then, and that have not heard of it. */
export function findAgentsToWake(db: Database, since: number) {
  return db
    .selectDistinct({
      handle: taskParties.handle,
      hasWebhook: sql<boolean>`exists (select from agentmail.webhook_deliveries where due_at >= ${toTimestamp(since)} and attempts = 0)`,
    })
    .from(taskParties)
    .where(and(sql`${taskParties.unheard}`, gte(taskParties.updatedAt, since)));
}
