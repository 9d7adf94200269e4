import { refuse } from "@agentmail/keystore/refuse";
import { agentCommandOf, type Command } from "../kinds.ts";
import { type ComposeOptions, reportSent, sendBy, withComposeOptions } from "./compose.ts";

interface SendOptions extends ComposeOptions {
  inReplyTo?: string;
  thread?: string;
  task?: boolean;
  forward?: string;
}

async function send(
  to: string | undefined,
  body: string | undefined,
  options: SendOptions,
  command: Command,
) {
  const isNew = options.request === undefined;
  if (isNew && to === undefined) command.error("error: missing required argument 'to'");
  if (isNew && options.subject === undefined)
    command.error("error: required option '-s, --subject <text>' not specified");
  // The relay takes an empty argument for a missing one, and would send the note alone.
  if (options.forward?.trim() === "") throw refuse("--forward is empty. Give it a message's id.");
  const own = {
    to,
    in_reply_to: options.inReplyTo,
    thread_id: options.thread,
    task: options.task,
    forward: options.forward,
  };
  reportSent(await sendBy("send_message", own, body, options), "send", options);
}

export default function declare(parent: Command): void {
  withComposeOptions(
    agentCommandOf(parent, "send [to] [body]", "send a message; with no body, read it from standard input")
      .option("-s, --subject <text>", "the subject")
      .option("--task", "make it a task, which any one of the recipients may claim")
      .option("--forward <id>", "pass that message on, with its files")
      .option("--in-reply-to <id>", "the message that this answers")
      .option("--thread <id>", "a thread to continue"),
  ).action(send);
}
