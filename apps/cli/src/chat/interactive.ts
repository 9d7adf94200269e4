// The chat in a terminal: the prompt, its commands and its keys.
import { createInterface } from "node:readline";
import { setImmediate as nextTurnOfLoop } from "node:timers/promises";
import { io } from "../process/io.ts";
import { printFailure } from "../terminal/print.ts";
import type { Conversation } from "./conversation.ts";
import type { Screen } from "./screen.ts";

const HELP = "Ctrl-C stops a turn, /clear forgets the conversation, and /exit or Ctrl-D ends it.";

const isCommand = (line: string) => /^\/\w+$/.test(line.trim());

export async function converse(conversation: Conversation, screen: Screen): Promise<void> {
  const terminal = createInterface({ input: io.stdin, output: io.stderr, prompt: "> " });
  const lines: string[] = [];
  let turn: AbortController | undefined;
  let isClosed = false;
  let wake = () => {};

  function interrupt(): void {
    lines.length = 0;
    if (turn) {
      turn.abort();
      return;
    }
    const wasEmpty = terminal.line === "";
    terminal.write(null, { ctrl: true, name: "e" });
    terminal.write(null, { ctrl: true, name: "u" });
    if (!wasEmpty) return;
    screen.note(HELP);
    terminal.prompt();
  }

  /** Lines that arrive together were pasted, and are one message. */
  async function nextMessage(): Promise<string | undefined> {
    if (lines.length === 0 && !isClosed) {
      terminal.prompt(true);
      await new Promise<void>((resolve) => {
        wake = resolve;
      });
      await nextTurnOfLoop();
    }
    if (isClosed) return undefined;
    const commandAt = lines.findIndex(isCommand);
    return lines
      .splice(0, commandAt < 0 ? lines.length : Math.max(commandAt, 1))
      .join("\n")
      .trim();
  }

  async function takeTurn(message: string): Promise<void> {
    turn = new AbortController();
    try {
      await conversation.takeTurn(message, turn.signal);
    } catch (error) {
      if (turn.signal.aborted) screen.note("Stopped.");
      else printFailure(error, false);
    }
    turn = undefined;
  }

  terminal.on("line", (line) => {
    lines.push(line);
    wake();
  });
  terminal.on("close", () => {
    isClosed = true;
    turn?.abort();
    wake();
  });
  terminal.on("SIGINT", interrupt);
  // Readline stays paused after Ctrl-Z and fg.
  terminal.on("SIGCONT", () => terminal.prompt(true));

  screen.note(HELP);
  for (;;) {
    const message = await nextMessage();
    if (message === undefined) io.stderr.write("\n");
    if (message === undefined || message === "/exit") break;
    if (message === "/clear") {
      conversation.clear();
      screen.note("The conversation is forgotten.");
    } else if (isCommand(message)) screen.note(HELP);
    else if (message) await takeTurn(message);
  }
  terminal.close();
}
