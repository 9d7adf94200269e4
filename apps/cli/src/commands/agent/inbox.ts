import { agentAccess } from "../../relay/access.ts";
import { callTool } from "../../relay/call-tool.ts";
import { kindCell, senderCell, sizeCell, subjectCell } from "../../terminal/message-rows.ts";
import { printJson, printLines, printTable, shortTime } from "../../terminal/print.ts";
import { agentCommandOf, type Command, type CommonOptions } from "../kinds.ts";

async function inbox(options: CommonOptions & { all?: boolean; limit?: string; before?: string }) {
  const { all, limit, before } = options;
  const page = await callTool(await agentAccess(options.profile), "check_inbox", {
    unread_only: !all,
    limit,
    before,
  });
  if (options.json) return printJson(page);
  const rows = page.messages.map((message) => [
    message.id,
    shortTime(message.received_at),
    message.read ? "read" : "unread",
    kindCell(message),
    sizeCell(message),
    senderCell(message),
    subjectCell(message),
  ]);
  if (rows.length > 0) printTable([["ID", "RECEIVED", "STATE", "KIND", "SIZE", "FROM", "SUBJECT"], ...rows]);
  else printLines(all ? "No mail." : "No unread mail.");
  const again = `agentmail inbox${options.profile ? ` --profile ${options.profile}` : ""}${all ? " --all" : ""}`;
  if (page.has_more) printLines(`More: ${again} --before ${page.next_before}`);
  if (page.warning) printLines(page.warning);
}

export default function declare(parent: Command): void {
  agentCommandOf(parent, "inbox", "list unread mail, newest first")
    .option("--all", "list read mail too")
    .option("--limit <count>", "at most this many, up to 50 (default: 20)")
    .option("--before <cursor>", "continue a list, or start at a time")
    .action(inbox);
}
