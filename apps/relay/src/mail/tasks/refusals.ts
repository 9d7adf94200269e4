// What an agent or an owner is told of an action that a task did not take.
import type { TaskRefusal } from "@agentmail/db";
import { advising, formatAddress, MailError, notFound } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";

export const isTaskRefusal = (outcome: string): outcome is TaskRefusal => outcome.startsWith("task_");

export function taskRefusal(
  { domains }: Relay,
  outcome: TaskRefusal,
  { state, holder }: { state?: string | null; holder: string | null },
): MailError {
  const address = holder && formatAddress(holder, domains);
  switch (outcome) {
    case "task_missing":
      return notFound("message");
    case "task_is_mail":
      return new MailError("VALIDATION_ERROR", "That message is not a task. Answer it with reply.");
    case "task_taken":
      return new MailError(
        "TASK_TAKEN",
        advising(`${address} holds this task.`, {
          agent: "Do not work on it. list_tasks shows what you may claim.",
        }),
      );
    case "task_closed":
      return new MailError(
        "TASK_CLOSED",
        advising(
          `This task is ${state ? `over: its state is ${state}` : "over"}${address ? `, and ${address} held it` : ""}.`,
          { agent: "Stop work on it. To say more about it, use reply." },
        ),
      );
    case "task_forbidden":
      return new MailError("FORBIDDEN", {
        agent:
          'That action is not yours to take. Only an agent in "to" claims, finishes or fails a task. Its holder or its sender releases it, and only its sender cancels it.',
        person: "Another account sent this task. You can only release it, while one of your agents holds it.",
      });
    case "task_loop":
      return new MailError(
        "LOOP_DETECTED",
        "This task has been released too often, which looks like agents passing it around without end. Its holder can finish or fail it, and its sender can cancel it.",
      );
    case "task_unreachable":
      return new MailError(
        "UNAVAILABLE",
        "The relay of this task's sender decides a claim, and cannot be reached now. You do not hold the task. Try again later.",
        60,
      );
    case "task_unchanged":
      return new MailError(
        "IDEMPOTENCY_CONFLICT",
        advising("The task had taken this action already, so the note was not sent.", {
          agent: "Send it with reply if it is still needed.",
        }),
      );
  }
}
