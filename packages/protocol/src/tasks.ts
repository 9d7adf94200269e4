// What the post office knows of a task: its state and its holder, and never its text.
import * as z from "zod";
import { handle, id, time } from "./wire-fields.ts";

export const TASK_STATES = ["open", "claimed", "done", "failed", "cancelled"] as const;
export type TaskState = (typeof TASK_STATES)[number];

export const TASK_ACTIONS = ["claim", "release", "done", "fail", "cancel"] as const;
export type TaskAction = (typeof TASK_ACTIONS)[number];

/** The changes that wake an agent. A claim is none of them. */
export const TASK_CHANGES = ["done", "failed", "cancelled", "released", "claimed"] as const;

export const taskStatus = z.object({ state: z.enum(TASK_STATES), holder: handle.nullable() });
export type TaskStatus = z.output<typeof taskStatus>;

/** `isRepeat` where the agent had taken this action already, so that nothing changed. `isQueued` where the action still waits for the relay of the task's sender. */
export const taskUpdate = taskStatus.extend({ isRepeat: z.boolean(), isQueued: z.boolean().optional() });
export type TaskUpdate = z.output<typeof taskUpdate>;

/** The last change of a task that concerned an agent, with the task's present state. */
export const taskChange = taskStatus.extend({
  id,
  threadId: id,
  /** Its number among the mailbox's deliveries, so that one cursor serves both. */
  seq: z.int(),
  change: z.enum(TASK_CHANGES),
  /** Null where an owner or a deletion made it. */
  by: handle.nullable(),
  role: z.enum(["sender", "candidate"]),
});
export type TaskChange = z.output<typeof taskChange>;

/** What a list of tasks and questions adds to a copy. */
export const taskListing = taskStatus.extend({
  /** Only of an agent of the same account. */
  holderLastSeenAt: time.nullable(),
  updatedAt: time,
  /** The number of a change that the agent has not been told of. */
  unheardSeq: z.int().nullable(),
});
