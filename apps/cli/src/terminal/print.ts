// All output goes through here, so that no mail can move the cursor, retitle a window or reverse a line.
import type { MailError } from "@agentmail/protocol";
import { io } from "../process/io.ts";

const CONTROLS = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

function escapeControls(text: string, kept: string): string {
  return text.replace(CONTROLS, (control) =>
    kept.includes(control) ? control : `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export const shortTime = (time: string) => time.replace(/\.\d+Z$/, "Z");

export const canAsk = () => Boolean(io.stdin.isTTY && io.stderr.isTTY);

/** For a line that a prompt will print. */
export const printable = (line: string) => escapeControls(line, "");

/** False and undefined stand for a line that does not apply. */
type Line = string | false | undefined;

export function printLines(...lines: Line[]): void {
  io.stdout.write(lines.map((line) => (typeof line === "string" ? `${printable(line)}\n` : "")).join(""));
}

/** To standard error, so that standard output holds only the result. */
export function printAside(line: string): void {
  io.stderr.write(`${printable(line)}\n`);
}

export function printText(text: string): void {
  io.stdout.write(`${escapeControls(text.replace(/\r\n?/g, "\n").replace(/\n$/, ""), "\n\t")}\n`);
}

/** Part of a text that is still arriving. Each control is escaped by itself, so a split sequence is too. */
export function printPiece(piece: string): void {
  io.stdout.write(escapeControls(piece.replaceAll("\r", ""), "\n\t"));
}

/** The escapes are JSON's own, so a program reads the text unchanged. */
export function printJson(value: unknown): void {
  printText(JSON.stringify(value, null, 2));
}

/** The result for a program, or the lines for a person. */
export function printResult({ json }: { json?: boolean }, result: object, ...lines: Line[]): void {
  if (json) printJson(result);
  else printLines(...lines);
}

export function printTable(rows: readonly (readonly string[])[]): void {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  for (const row of rows) {
    const cells = row.map((cell, column) => cell.padEnd(widths[column] ?? 0));
    printLines(cells.join("  ").trimEnd());
  }
}

export function printFailure(error: unknown, asJson: boolean): void {
  const failure: Error & Partial<Pick<MailError, "code" | "retryAfter">> =
    error instanceof Error ? error : new Error(String(error));
  const catalogued = failure.name === "MailError";
  if (asJson && catalogued) {
    printJson({ error: failure });
    return;
  }
  const wait = failure.retryAfter ? ` (retry after ${failure.retryAfter} s)` : "";
  printAside(`${catalogued ? failure.code : "agentmail"}: ${failure.message}${wait}`);
}
