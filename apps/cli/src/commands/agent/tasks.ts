import { TASK_ACTIONS, type TaskAction } from "@agentmail/protocol";
import { io } from "../../process/io.ts";
import { agentAccess } from "../../relay/access.ts";
import { callTool } from "../../relay/call-tool.ts";
import { senderCell, subjectCell, taskState } from "../../terminal/message-rows.ts";
import { printJson, printLines, printResult, printTable, shortTime } from "../../terminal/print.ts";
import {
  AGENT_HELP,
  agentCommandOf,
  type Command,
  type CommonOptions,
  dataCommand,
  profileOption,
} from "../kinds.ts";
import { HELD, reportUnsent } from "./compose.ts";

const DESCRIPTIONS: Record<TaskAction, string> = {
  claim: "take an open task, so that no other agent does",
  release: "make a claimed task open again",
  done: "finish a task",
  fail: "give a task up as failed",
  cancel: "withdraw a task that this agent sent",
};

async function list(options: CommonOptions & { finished?: boolean; limit?: string; before?: string }) {
  const { finished, limit, before } = options;
  const page = await callTool(await agentAccess(options.profile), "list_tasks", { finished, limit, before });
  if (options.json) return printJson(page);
  const rows = page.tasks.map((task) => [
    task.id,
    shortTime(task.updated_at),
    task.kind,
    task.role,
    task.state,
    senderCell(task),
    task.holder ?? "-",
    subjectCell(task),
  ]);
  if (rows.length === 0) printLines(`No ${finished ? "finished" : "unfinished"} tasks or questions.`);
  else printTable([["ID", "UPDATED", "KIND", "ROLE", "STATE", "FROM", "HOLDER", "SUBJECT"], ...rows]);
  printLines(page.has_more && `There are more. To go on, add: --before ${page.next_before}`);
}

async function update(
  action: TaskAction,
  id: string,
  options: CommonOptions & { note?: string; request?: string },
) {
  const access = await agentAccess(options.profile);
  const note =
    options.note === "-"
      ? await (await import("../../input/read-body.ts")).readBody(undefined)
      : options.note;
  const task = await callTool(access, "update_task", { id, action, note, request_id: options.request });
  if (!("state" in task)) return reportUnsent(task, `tasks ${action} ${id}`, options);
  if (task.status === "queued") {
    io.status = HELD;
    return printResult(
      options,
      task,
      `The relay of its sender has not answered, so the task is still ${taskState(task)}. The action stays queued.`,
    );
  }
  const isRepeat = task.status === "unchanged";
  printResult(
    options,
    task,
    `The task ${isRepeat ? "was already" : "is now"} ${taskState(task)}.`,
    task.note_id !== undefined && `The note is ${task.note_id}.`,
  );
}

export default function declare(parent: Command): void {
  const tasks = parent.command("tasks").description("list, claim and finish tasks");
  dataCommand(tasks, "list", "list unfinished tasks and open questions", AGENT_HELP, { isDefault: true })
    .addOption(profileOption())
    .option("--finished", "list finished ones instead")
    .option("--limit <count>", "at most this many, up to 50 (default: 50)")
    .option("--before <cursor>", "continue a list")
    .allowExcessArguments()
    .action((options, { args: [stray] }: Command) => {
      // A mistyped action ends up here, because this is the default.
      if (stray !== undefined) tasks.error(`error: unknown command '${stray}'`);
      return list(options);
    });
  for (const action of TASK_ACTIONS) {
    agentCommandOf(tasks, `${action} <id>`, DESCRIPTIONS[action])
      .option("--note <text>", "also send this as a reply; - reads it from standard input")
      .option("--request <id>", "say what has become of the change whose note was held under this id")
      .action((id, options) => update(action, id, options));
  }
}
