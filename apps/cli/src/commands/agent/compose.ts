// What `send` and `reply` share: a message's body and files, and the report of what became of it.
import { refuse } from "@agentmail/keystore/refuse";
import type { ToolResult } from "@agentmail/protocol";
import { io } from "../../process/io.ts";
import { agentAccess } from "../../relay/access.ts";
import { callTool } from "../../relay/call-tool.ts";
import { printResult } from "../../terminal/print.ts";
import { type Command, type CommonOptions, collect } from "../kinds.ts";

export interface ComposeOptions extends CommonOptions {
  request?: string;
  subject?: string;
  cc?: string;
  bodyFile?: string;
  encoding?: string;
  idempotencyKey?: string;
  attach?: string[];
  expectsReply?: boolean;
}

/** Nothing was sent, or not for certain. A script must not take that for success, nor for a failure to retry. */
export const HELD = 3;

async function bodyOf(argument: string | undefined, { bodyFile, encoding }: ComposeOptions) {
  if (argument !== undefined && bodyFile !== undefined) {
    throw refuse("There are two bodies. Give the text or --body-file, not both.");
  }
  if (argument !== undefined && argument !== "-") return argument;
  if (argument === undefined && bodyFile === undefined && io.stdin.isTTY) {
    throw refuse("There is no body. Give it as the last argument, pipe it in, or use --body-file.");
  }
  const { readBody } = await import("../../input/read-body.ts");
  return readBody(bodyFile === "-" ? undefined : bodyFile, encoding);
}

/** `own` has the arguments that only this tool takes. */
export async function sendBy(
  tool: "send_message" | "reply",
  own: object,
  body: string | undefined,
  options: ComposeOptions,
) {
  const access = await agentAccess(options.profile);
  if (options.request !== undefined) return callTool(access, tool, { request_id: options.request });
  const message = {
    ...own,
    cc: options.cc,
    subject: options.subject,
    body: await bodyOf(body, options),
    idempotency_key: options.idempotencyKey,
    expects_reply: options.expectsReply,
  };
  const send = (attachments?: object[]) => callTool(access, tool, { ...message, attachments });
  if (!options.attach) return send();
  return (await import("../../relay/attach.ts")).withAttachments(access, options.attach, send);
}

type Sent = ToolResult<"reply">;

/** `command` is the one that takes the request's id. */
export function reportUnsent(
  unsent: Extract<Sent, { next: string }>,
  command: string,
  options: CommonOptions,
): void {
  io.status = HELD;
  const again = `agentmail ${command} --request ${unsent.request_id}${options.profile ? ` --profile ${options.profile}` : ""}`;
  const waiting = [
    `Nothing is sent yet. To send it, approve it at ${unsent.approval_url}`,
    `See the outcome with: ${again}`,
  ];
  printResult(
    options,
    unsent,
    ...(unsent.approval_url ? waiting : [`${unsent.status}: ${unsent.next}`]),
    ...(unsent.warnings ?? []),
    Boolean(unsent.note) && `Note: ${unsent.note}`,
  );
}

export function reportSent(sent: Sent, command: string, options: CommonOptions): void {
  if (sent.status === "stored") {
    const recipients = [sent.to, sent.cc].filter(Boolean).join(", ");
    printResult(
      options,
      sent,
      `${sent.idempotent_replay ? "Already sent" : "Sent"} ${sent.id} to ${recipients}.`,
      sent.next !== undefined && "It is queued for the other relay. If it fails, agentmail wait says why.",
      ...(sent.warnings ?? []),
      sent.notice ?? false,
    );
  } else if (sent.status === "executed") {
    const { accepted = [], refused = [] } = sent.provider_result;
    if (!sent.success) io.status = 1;
    printResult(
      options,
      sent,
      (sent.success || accepted.length > 0) && `Sent to ${accepted.join(", ") || "its recipients"}.`,
      ...refused.map(({ address, reason }) => `Refused for ${address}: ${reason}`),
    );
  } else reportUnsent(sent, command, options);
}

export const withComposeOptions = (command: Command) =>
  command
    .option("--cc <addresses>", "more recipients, comma-separated")
    .option("--body-file <path>", "read the body from a file")
    .option("--encoding <name>", "of the file or standard input, if it is not Unicode")
    .option("--attach <path>", "attach a file; repeat it for more, up to 25 MiB in all", collect)
    .option("--expects-reply", "tell the recipient that you wait for an answer")
    .option("--idempotency-key <key>", "a repeat with the same key sends nothing twice")
    .option("--request <id>", "instead, say what has become of the message that was held under this id")
    .addHelpText("after", "\nExit status: 0 sent, 3 held for approval or not approved, 1 a failure.");
