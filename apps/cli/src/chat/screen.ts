// What the chat shows: the model's words on standard output, and all else on standard error.
import { styleText } from "node:util";
import { firstCharacters } from "@agentmail/protocol";
import { io } from "../process/io.ts";
import { printable, printPiece } from "../terminal/print.ts";
import type { ToolCall } from "./reply.ts";
import { isArguments, type Outcome } from "./run-call.ts";

const ARGUMENT_CHARACTERS = 40;
const LINE_CHARACTERS = 160;

function shorten(text: string, most: number): string {
  const start = firstCharacters(text, most);
  return start === text ? text : `${start}…`;
}

function describeCall({ toolName, input }: ToolCall): string {
  const args = Object.entries(isArguments(input) ? input : {}).map(([name, value]) =>
    name === "passphrase"
      ? `${name}=(hidden)`
      : `${name}=${shorten(JSON.stringify(value), ARGUMENT_CHARACTERS)}`,
  );
  return shorten([toolName, ...args].join(" "), LINE_CHARACTERS);
}

export class Screen {
  #isMidLine = false;
  /** The first half of a character that was split between two pieces. */
  #halfCharacter = "";

  text(piece: string): void {
    const text = this.#halfCharacter + piece;
    this.#halfCharacter = /[\ud800-\udbff]$/.test(text) ? text.slice(-1) : "";
    const whole = this.#halfCharacter ? text.slice(0, -1) : text;
    if (!whole) return;
    printPiece(whole);
    this.#isMidLine = !whole.endsWith("\n");
  }

  endText(): void {
    if (this.#isMidLine) printPiece("\n");
    this.#isMidLine = false;
    this.#halfCharacter = "";
  }

  /** In a colour, which the model's words cannot have. */
  note(line: string, colour: "cyan" | "yellow" = "cyan"): void {
    this.endText();
    const { stderr } = io;
    const text = printable(line);
    stderr.write(
      `${stderr.isTTY && stderr.hasColors?.() ? styleText(colour, text, { stream: stderr }) : text}\n`,
    );
  }

  call(call: ToolCall): void {
    this.note(`→ ${describeCall(call)}`);
  }

  outcome({ error, result }: Outcome): void {
    if (error) this.note(`  ${error.code}: ${error.message}`, "yellow");
    else if (result?.approval_url)
      this.note(`  Nothing is done yet. Approve it at ${result.approval_url}`, "yellow");
  }
}
