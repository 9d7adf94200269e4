// Runs the owner's command: with no shell, in an empty folder, with little of the environment, and not for long.
import { type ChildProcess, spawn } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { faultCode, LIMITS } from "@agentmail/protocol";
import { Findings } from "@agentmail/reader/findings";
import { dropInvisible } from "@agentmail/reader/invisible";
import type { Terms } from "../../store/rule-terms.ts";

/** What a program needs to start, and to reach its model. */
const PASSED =
  /^(?:PATH|HOME|USER|LOGNAME|LANG|TZ|TMPDIR|TEMP|TMP|SYSTEMROOT|USERPROFILE|APPDATA|LOCALAPPDATA|(?:HTTPS?|NO)_PROXY|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS|(?:LC|XDG|ANTHROPIC|CLAUDE|OPENAI|OPENROUTER|OLLAMA)_\w+)$/i;

/** Its message is our own: what the command prints may quote mail. */
export class DrafterError extends Error {
  override readonly name = "DrafterError";
}

const environmentFor = ({ environment }: Pick<Terms, "environment">) =>
  Object.fromEntries(
    Object.entries(process.env).filter(([name]) => PASSED.test(name) || environment.includes(name)),
  );

/** With whatever it has started. */
function endAll(child: ChildProcess): void {
  try {
    if (child.pid) process.kill(-child.pid, "SIGKILL");
  } catch {
    child.kill("SIGKILL");
  }
}

type Drafter = Pick<Terms, "command" | "environment" | "drafterSeconds">;

function outputOf(drafter: Drafter, cwd: string, prompt: string, signal: AbortSignal): Promise<Buffer> {
  const [program = "", ...words] = drafter.command;
  const { drafterSeconds } = drafter;
  return new Promise((resolve, reject) => {
    const detached = process.platform !== "win32";
    const child = spawn(program, words, {
      cwd,
      env: environmentFor(drafter),
      stdio: ["pipe", "pipe", "ignore"],
      detached,
    });
    const chunks: Buffer[] = [];
    let bytes = 0;
    function finish(failure?: string): void {
      clearTimeout(timer);
      signal.removeEventListener("abort", stop);
      child.removeAllListeners("exit").removeAllListeners("close").stdout.destroy();
      if (child.exitCode === null && child.signalCode === null) endAll(child);
      if (failure) reject(new DrafterError(`The drafter ${failure}.`));
      else resolve(Buffer.concat(chunks));
    }
    const stop = () => finish("was stopped");
    const timer = setTimeout(
      finish,
      drafterSeconds * 1000,
      `gave no answer within ${drafterSeconds} seconds`,
    );
    signal.addEventListener("abort", stop);
    child.on("error", (error) => finish(`could not be started (${faultCode(error)})`));
    // What it leaves behind would hold its output open.
    child.on("exit", () => endAll(child));
    child.on("close", (status, by) =>
      finish(status === 0 ? undefined : `ended with ${by ?? `status ${status}`}`),
    );
    child.stdout.on("data", (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > LIMITS.bodyBytes) finish(`wrote over ${LIMITS.bodyBytes} bytes`);
      else chunks.push(chunk);
    });
    // It need not read all that it is given.
    child.stdin.on("error", () => {}).end(prompt);
  });
}

function textOf(output: Buffer): string {
  const decoded = output.toString();
  if (!Buffer.from(decoded).equals(output))
    throw new DrafterError("The drafter wrote something other than UTF-8.");
  const text = dropInvisible(stripVTControlCharacters(decoded), new Findings()).trim();
  if (!text) throw new DrafterError("The drafter wrote nothing.");
  return text;
}

/** The prompt goes to its standard input, and never into its arguments. */
export async function runDrafter(drafter: Drafter, prompt: string, signal: AbortSignal): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "agentmail-drafter-"));
  try {
    signal.throwIfAborted();
    return textOf(await outputOf(drafter, folder, prompt, signal));
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
