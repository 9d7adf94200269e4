import { appendPage } from "@agentmail/client/whole";
import { refuse } from "@agentmail/keystore/refuse";
import { MailError, type ToolResult } from "@agentmail/protocol";
import { io } from "../../process/io.ts";
import { agentAccess, type RelayAccess } from "../../relay/access.ts";
import { callTool } from "../../relay/call-tool.ts";
import { printOriginals } from "../../terminal/forwarded.ts";
import { taskState } from "../../terminal/message-rows.ts";
import { fileLines, outsideHeadLines } from "../../terminal/outside-mail.ts";
import { printJson, printLines, printText } from "../../terminal/print.ts";
import { agentCommandOf, type Command, type CommonOptions } from "../kinds.ts";

async function save(id: string, name: string, options: CommonOptions & { output?: string }): Promise<void> {
  const { saveAttachment } = await import("../../relay/save.ts");
  const saved = await saveAttachment(await agentAccess(options.profile), id, name, options.output);
  if (options.json) return printJson(saved);
  printLines(`Saved ${saved.path} (${saved.size} bytes).`, ...(saved.notice ? [saved.notice] : []));
}

type Message = Omit<ToolResult<"read_message">, "next_offset">;

/** The rest of long outside mail is at the bridge. While that is away, the start is still worth showing. */
async function readWhole(access: RelayAccess, id: string): Promise<Message & { incomplete?: true }> {
  const { next_offset, ...message } = await callTool(access, "read_message", { id });
  function cutShort(why: string) {
    io.status = 1;
    return {
      ...message,
      warnings: [...(message.warnings ?? []), `The end is missing. ${why}`],
      incomplete: true as const,
    };
  }
  for (let offset = next_offset; offset !== undefined; ) {
    try {
      const more = await callTool(access, "read_message", { id, offset });
      if (more.body === null) return cutShort(more.warnings?.join(" ") ?? "");
      offset = appendPage(message, more);
    } catch (error) {
      if (message.trust === "external" && error instanceof MailError) return cutShort(error.message);
      throw error;
    }
  }
  return message;
}

const noticeLines = ({ notice }: Message) => (notice ? [`Notice:  ${notice}`] : []);

const outsideHead = (message: Message) =>
  outsideHeadLines(
    message,
    `Thread:  ${message.thread_id}`,
    ...(message.folder ? [`Folder:  ${message.folder}`] : []),
    ...noticeLines(message),
  );

const agentHead = (message: Message) => [
  `From:    ${message.from} (signature valid, trust: ${message.trust})`,
  `To:      ${message.to}`,
  ...(message.cc ? [`Cc:      ${message.cc}`] : []),
  `Date:    ${message.sent_at}`,
  `Thread:  ${message.thread_id}`,
  ...(message.task ? [`Task:    ${taskState(message.task)}`] : []),
  ...(message.expects_reply ? ["Reply:   expected"] : []),
  ...fileLines(message),
  ...(message.trimmed
    ? [
        `Trimmed: its ${message.body === null ? "text and any files were" : "files were"} removed to make room`,
      ]
    : []),
  ...noticeLines(message),
  `Subject: ${message.subject}`,
];

async function read(id: string, options: CommonOptions & { save?: string; output?: string }): Promise<void> {
  if (options.save !== undefined) return save(id, options.save, options);
  if (options.output !== undefined) throw refuse("--output needs --save NAME, the attachment to save there.");
  const message = await readWhole(await agentAccess(options.profile), id);
  if (options.json) return printJson(message);
  printLines(...(message.trust === "external" ? outsideHead(message) : agentHead(message)));
  printOriginals(message.forwarded);
  if (message.body !== null) {
    printLines("");
    printText(message.body);
  }
}

export default function declare(parent: Command): void {
  agentCommandOf(parent, "read <id>", "print a message, and mark it read")
    .option("--save <name>", "save that attachment in this folder instead; no file is ever replaced")
    .option("-o, --output <path>", "with --save: the file or folder to save it to")
    .action(read);
}
