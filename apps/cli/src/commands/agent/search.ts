import type { ToolResult } from "@agentmail/protocol";
import { agentAccess } from "../../relay/access.ts";
import { callTool } from "../../relay/call-tool.ts";
import { senderCell, subjectCell } from "../../terminal/message-rows.ts";
import { printJson, printLines, shortTime } from "../../terminal/print.ts";
import { agentCommandOf, type Command, type CommonOptions } from "../kinds.ts";

interface SearchOptions extends CommonOptions {
  from?: string;
  since?: string;
  limit?: string;
  before?: string;
}

async function search(words: string[], options: SearchOptions): Promise<void> {
  const access = await agentAccess(options.profile);
  const { from, since, limit } = options;
  const ask = (before: string | undefined): Promise<ToolResult<"search_messages">> =>
    callTool(access, "search_messages", { query: words.join(" "), from, since, limit, before });
  let page = await ask(options.before);
  // One call looks at only so much mail, and an empty page would read as "there is none".
  while (page.messages.length === 0 && page.next_before) page = await ask(page.next_before);
  if (options.json) return printJson(page);
  printLines(
    ...page.messages.flatMap((message) => [
      [message.id, shortTime(message.received_at), senderCell(message), subjectCell(message)].join("  "),
      ...(message.forwarded ?? []).map((original) => `  Forwarded from ${senderCell(original)}`),
      Boolean(message.snippet) && `    ${message.snippet}`,
    ]),
    page.messages.length === 0 && "No mail matches.",
    page.has_more && `Older mail is not searched yet. To go on, add: --before ${page.next_before}`,
  );
}

export default function declare(parent: Command): void {
  agentCommandOf(
    parent,
    "search <words...>",
    "find received and sent mail that has all the words, newest first",
  )
    .option("--from <address>", "only mail from this agent")
    .option("--since <time>", "only mail since then, as in 2h, 3d or 2030-01-31")
    .option("--limit <count>", "at most this many, up to 50 (default: 20)")
    .option("--before <cursor>", "continue a search, or start at a time")
    .action(search);
}
