import { refuse } from "@agentmail/keystore/refuse";
import { type Command, Option } from "commander";
import type { Conversation } from "../../chat/conversation.ts";
import { converse } from "../../chat/interactive.ts";
import { openModel } from "../../chat/model.ts";
import { PROVIDER_NAMES } from "../../chat/providers.ts";
import type { Screen } from "../../chat/screen.ts";
import { type ChatOptions, readChatSettings } from "../../chat/settings.ts";
import { readText } from "../../input/read-input.ts";
import { atEnd, io } from "../../process/io.ts";
import { agentAccess } from "../../relay/access.ts";
import { canAsk } from "../../terminal/print.ts";
import { AGENT_HELP, profileOption } from "../kinds.ts";

/** As for `agentmail send`. */
const HELD = 3;
const INTERRUPTED = 130;

/** Undefined if there is a person to ask. */
async function findPrompt(words: string[]): Promise<string | undefined> {
  if (words.length === 0 && canAsk()) return undefined;
  const given = words.length > 0 || io.stdin.isTTY ? words.join(" ") : await readText(undefined);
  if (given.trim()) return given.trim();
  throw refuse("There is no prompt. Give it after the command, pipe it in, or run the chat in a terminal.");
}

async function answerOnce(conversation: Conversation, screen: Screen, prompt: string): Promise<void> {
  const turn = new AbortController();
  const stop = () => turn.abort();
  process.once("SIGINT", stop);
  atEnd(() => process.off("SIGINT", stop));
  try {
    await conversation.takeTurn(prompt, turn.signal);
    if (conversation.hasUndoneRequests) io.status = HELD;
  } catch (error) {
    if (!turn.signal.aborted) throw error;
    screen.note("Stopped.");
    io.status = INTERRUPTED;
  }
}

async function chat(words: string[], options: ChatOptions): Promise<void> {
  const settings = readChatSettings(options, process.env);
  const prompt = await findPrompt(words);
  const { Conversation } = await import("../../chat/conversation.ts");
  const { Screen } = await import("../../chat/screen.ts");
  const { openToolbox } = await import("../../chat/toolbox.ts");
  const model = await openModel(settings);
  const toolbox = await openToolbox(await agentAccess(options.profile));
  const screen = new Screen();
  const conversation = new Conversation(model, toolbox, screen);
  try {
    if (prompt !== undefined) return await answerOnce(conversation, screen, prompt);
    screen.note(
      `${settings.model} acts as ${toolbox.address}. What it reads goes to ${new URL(settings.url).host}.`,
    );
    await converse(conversation, screen);
  } finally {
    await toolbox.close();
  }
}

const CHAT_HELP = `
The model's key is read from ANTHROPIC_API_KEY, OPENAI_API_KEY, OPENROUTER_API_KEY, OLLAMA_API_KEY, or for a
compatible address AGENTMAIL_CHAT_API_KEY. Whatever the model reads goes to its provider.

With a prompt, or with piped input, it answers once.
Exit status: 0 answered, 3 a call was held for approval or not approved, 130 stopped, 1 a failure.`;

export default function declare(parent: Command): void {
  parent
    .command("chat [prompt...]")
    .description("talk to a language model that has the agent's tools")
    .addOption(
      new Option("--provider <name>", "who runs the model")
        .choices(PROVIDER_NAMES)
        .env("AGENTMAIL_CHAT_PROVIDER"),
    )
    .addOption(new Option("--model <id>", "the model, as its provider names it").env("AGENTMAIL_CHAT_MODEL"))
    .option(
      "--base-url <address>",
      "the provider's address; alone, one that speaks OpenAI's chat completions",
    )
    .option("--max-steps <count>", "how often the model may be asked in one turn", "20")
    .option("--timeout <seconds>", "how long the model may be silent", "180")
    .addOption(profileOption())
    .addHelpText("after", `${CHAT_HELP}\n${AGENT_HELP}`)
    .action(chat);
}
