import { refuse } from "@agentmail/keystore/refuse";
import { MailError, type ToolResult } from "@agentmail/protocol";
import { callTool } from "../call-tool.ts";
import { fileLines, outsideHeadLines } from "../outside-mail.ts";
import { agentAccess, type RelayAccess } from "../relay-client.ts";
import { printJson, printLines, printTable, printText, shortTime } from "../terminal.ts";

interface CommonOptions {
  profile?: string;
  json?: boolean;
}

interface SendOptions extends CommonOptions {
  subject: string;
  cc?: string;
  bodyFile?: string;
  encoding?: string;
  inReplyTo?: string;
  thread?: string;
  idempotencyKey?: string;
  attach?: string[];
  expectsReply?: boolean;
}

/** Nothing was sent, or not for certain. A script must not take that for success, nor for a failure to retry. */
const HELD = 3;

const attachments = () => import("../attachments.ts");

async function bodyOf(argument: string | undefined, { bodyFile, encoding }: SendOptions): Promise<string> {
  if (argument !== undefined && bodyFile !== undefined) {
    throw refuse("There are two bodies. Give the text or --body-file, not both.");
  }
  if (argument !== undefined && argument !== "-") return argument;
  if (argument === undefined && bodyFile === undefined && process.stdin.isTTY) {
    throw refuse("There is no body. Give it after the address, pipe it in, or use --body-file.");
  }
  return (await import("../read-body.ts")).readBody(bodyFile === "-" ? undefined : bodyFile, encoding);
}

export async function send(to: string, body: string | undefined, options: SendOptions): Promise<void> {
  const sent = await callTool(await agentAccess(options.profile), "send_message", {
    to,
    cc: options.cc,
    subject: options.subject,
    body: await bodyOf(body, options),
    in_reply_to: options.inReplyTo,
    thread_id: options.thread,
    idempotency_key: options.idempotencyKey,
    attachments: options.attach && (await (await attachments()).readAttachments(options.attach)),
    expects_reply: options.expectsReply,
  });
  reportSent(sent, options);
}

export async function sendHeld(request_id: string, options: CommonOptions): Promise<void> {
  reportSent(await callTool(await agentAccess(options.profile), "send_message", { request_id }), options);
}

function reportSent(sent: ToolResult<"send_message">, options: CommonOptions) {
  if (sent.status !== "stored") process.exitCode = HELD;
  if (options.json) return printJson(sent);
  if (sent.status !== "stored") {
    const again = `agentmail send --request ${sent.request_id}${options.profile ? ` --profile ${options.profile}` : ""}`;
    const waiting = [`Nothing is sent yet. Approve it at ${sent.approval_url}`, `and then run: ${again}`];
    return printLines(
      ...(sent.approval_url ? waiting : [`${sent.status}: ${sent.next}`]),
      ...(sent.note ? [`Note: ${sent.note}`] : []),
    );
  }
  const recipients = [sent.to, sent.cc].filter(Boolean).join(", ");
  printLines(`${sent.idempotent_replay ? "Already sent" : "Sent"} ${sent.id} to ${recipients}.`);
}

export async function inbox(options: CommonOptions & { all?: boolean; limit?: string; before?: string }) {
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
    // Before the address, where no outside sender can hide it.
    `${message.trust === "external" ? "(outside) " : ""}${message.from ?? "?"}`,
    message.withheld ? "(withheld by the guard)" : (message.subject ?? `(${message.error ?? "locked"})`),
  ]);
  if (rows.length > 0) printTable([["ID", "RECEIVED", "STATE", "FROM", "SUBJECT"], ...rows]);
  else printLines(all ? "No mail." : "No unread mail.");
  const again = `agentmail inbox${options.profile ? ` --profile ${options.profile}` : ""}${all ? " --all" : ""}`;
  if (page.has_more) printLines(`More: ${again} --before ${page.next_before}`);
  if (page.warning) printLines(page.warning);
}

async function save(id: string, name: string, options: CommonOptions & { output?: string }): Promise<void> {
  const { saveAttachment } = await attachments();
  const saved = await saveAttachment(await agentAccess(options.profile), id, name, options.output);
  if (options.json) return printJson(saved);
  printLines(`Saved ${saved.path} (${saved.size} bytes).`, ...(saved.notice ? [saved.notice] : []));
}

type Message = Omit<ToolResult<"read_message">, "next_offset">;

/** The rest of long outside mail is at the bridge. While that is away, the start is still worth showing. */
async function readWhole(access: RelayAccess, id: string): Promise<Message & { incomplete?: true }> {
  const { next_offset, ...message } = await callTool(access, "read_message", { id });
  function cutShort(why: string) {
    process.exitCode = 1;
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
      message.body += more.body;
      offset = more.next_offset;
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

export async function read(
  id: string,
  options: CommonOptions & { save?: string; output?: string },
): Promise<void> {
  if (options.save !== undefined) return save(id, options.save, options);
  if (options.output !== undefined) throw refuse("--output needs --save NAME, the attachment to save there.");
  const message = await readWhole(await agentAccess(options.profile), id);
  if (options.json) return printJson(message);
  printLines(...(message.trust === "external" ? outsideHead(message) : agentHead(message)));
  if (message.body !== null) {
    printLines("");
    printText(message.body);
  }
}
