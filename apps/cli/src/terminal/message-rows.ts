// The cells that lists of mail share.
import type { ToolResult } from "@agentmail/protocol";
import { megabytes } from "./progress.ts";

type Row = ToolResult<"check_inbox">["messages"][number];

const MARKS: Partial<Record<Row["trust"], string>> = { external: "(outside) ", owner: "(your owner) " };

/** The mark stands before the address, where no sender can hide it. */
export const senderCell = ({ trust, from }: Pick<Row, "trust" | "from">) =>
  `${MARKS[trust] ?? ""}${from ?? "?"}`;

export const subjectCell = ({ withheld, subject, error }: Pick<Row, "withheld" | "subject" | "error">) =>
  withheld ? "(withheld by the guard)" : (subject ?? `(${error ?? "locked"})`);

export const taskState = ({ state, holder }: NonNullable<Row["task"]>) =>
  holder && state !== "cancelled" ? `${state} by ${holder}` : state;

export function kindCell({ task, expects_reply }: Row): string {
  if (task) return `task, ${task.state}`;
  return expects_reply ? "question" : "mail";
}

export function sizeCell({ size }: Row): string {
  if (size === undefined) return "-";
  return size < 1_000_000 ? `${Math.ceil(size / 1000)} kB` : megabytes(size);
}
