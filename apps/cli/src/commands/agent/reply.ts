import { agentCommandOf, type Command } from "../kinds.ts";
import { type ComposeOptions, reportSent, sendBy, withComposeOptions } from "./compose.ts";

interface ReplyOptions extends ComposeOptions {
  all?: boolean;
}

async function reply(
  id: string | undefined,
  body: string | undefined,
  options: ReplyOptions,
  command: Command,
) {
  const isNew = options.request === undefined;
  if (isNew && id === undefined) command.error("error: missing required argument 'id'");
  reportSent(await sendBy("reply", { id, reply_all: options.all }, body, options), "reply", options);
}

export default function declare(parent: Command): void {
  withComposeOptions(
    agentCommandOf(parent, "reply [id] [body]", "answer a message; with no body, read it from standard input")
      .option("--all", "answer everyone on it, and not only its sender")
      .option("-s, --subject <text>", "the subject (default: Re: and the original's)"),
  ).action(reply);
}
