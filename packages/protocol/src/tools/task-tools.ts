import * as z from "zod";
import { TASK_ACTIONS } from "../tasks.ts";
import { READS, SENDS } from "./annotations.ts";
import * as fields from "./fields.ts";
import { addresses, more, notice, time } from "./result-fields.ts";
import { keychainState, rowError, taskStatus, trust, unsent } from "./results.ts";

const updated = z.object({
  id: z.string(),
  ...taskStatus,
  status: z.enum(["updated", "unchanged", "queued"]),
  next: z.string().optional(),
  note_id: z.string().optional(),
});

const row = z.object({
  id: z.string(),
  thread_id: z.string().nullable(),
  subject: z.string().nullable(),
  from: z.string().nullable(),
  to: addresses.nullable(),
  kind: z.enum(["task", "question"]),
  role: z.enum(["mine", "asked"]),
  ...taskStatus,
  holder_last_seen_at: time.nullable(),
  updated_at: time,
  awaiting: addresses.optional(),
  trust,
  error: rowError,
});

export const TASK_TOOLS = {
  update_task: {
    description:
      "Changes a task: claim it before you start, then done, fail or release. Its sender may release or cancel. TASK_TAKEN if another holds it, TASK_CLOSED if it is over.",
    annotations: { ...SENDS, idempotentHint: true },
    input: z.strictObject({
      id: fields.idFrom("list_tasks"),
      action: z.enum(TASK_ACTIONS),
      note: fields.body.describe("The result or the reason, sent as a reply").optional(),
      request_id: fields.requestId.optional(),
    }),
    result: z.discriminatedUnion("status", [updated, unsent]),
  },
  list_tasks: {
    description:
      "Gives unfinished tasks and questions: role mine (to claim, finish or answer) or asked (you await it). Call it after a context reset. Fails on a bad cursor.",
    annotations: READS,
    input: z.strictObject({
      finished: z.boolean().describe("Finished ones instead").default(false),
      limit: fields.limit(50),
      before: fields.before,
    }),
    result: z.object({ tasks: z.array(row), ...more, keychain: keychainState, notice }),
  },
} as const;
