// How each client's hook says that there is mail. A failure always exits with 1, which none takes as a wake-up.
import { MailError } from "@agentmail/protocol";
import spawn from "cross-spawn";
import type { Table } from "../config-formats/format.ts";
import type { HookName } from "../connect/client-names.ts";
import { io } from "../process/io.ts";
import { printAside, printJson } from "../terminal/print.ts";

const CLIENT_TIMEOUT_MS = 60_000;

interface Dialect {
  /** Whether this run has nothing to do, given the event on standard input. */
  skips?(event: Table): boolean;
  /** What stays the same from turn to turn, where the event's own id does not. */
  conversation?(): string | undefined;
  /** If it throws, the mail counts as not yet announced. */
  announce(notice: string, event: Table): Promise<void>;
}

/** The client's output is dropped, and its arguments never pass through a shell unescaped. */
function runClient(command: string, ...args: string[]): Promise<void> {
  return new Promise((resolve, reject) => {
    const fail = (cause: unknown) =>
      reject(
        new MailError("UNAVAILABLE", `${command} ${args[0]} failed (${cause}), so the agent was not woken.`),
      );
    spawn(command, args, { stdio: "ignore", timeout: CLIENT_TIMEOUT_MS })
      .on("error", (error: NodeJS.ErrnoException) => fail(error.code))
      .on("exit", (status, signal) => (status === 0 ? resolve() : fail(signal ?? `exit status ${status}`)));
  });
}

/** Fails if the client has gone, which a hook cannot tell from its parent when a shell stands between them. */
function written(stream: NodeJS.WritableStream): Promise<void> {
  return new Promise((resolve, reject) => stream.write("", (error) => (error ? reject(error) : resolve())));
}

function answer(fields: Table): Promise<void> {
  printJson(fields);
  return written(io.stdout);
}

export const DIALECTS: Record<HookName, Dialect> = {
  "claude-code": {
    // Neither `claude -p`, nor Cursor and VS Code, which read the same settings, run it in the background.
    skips: (event) =>
      process.env.CLAUDE_CODE_ENTRYPOINT === "sdk-cli" ||
      process.env.CLAUDE_CODE_SESSION_ATTENDED === "0" ||
      "cursor_version" in event ||
      "timestamp" in event,
    // /clear changes the id, and leaves the earlier hook running.
    conversation: () => process.env.CLAUDE_PID,
    async announce(notice) {
      printAside(notice);
      await written(io.stderr);
      io.status = 2;
    },
  },
  codex: {
    skips: (event) => typeof event.session_id !== "string",
    announce: (notice, event) =>
      runClient("codex", "queue", `--thread=${event.session_id}`, `--message=${notice}`),
  },
  openclaw: {
    announce: (notice) => runClient("openclaw", "system", "event", "--mode", "now", "--text", notice),
  },
  cursor: {
    // A turn that the user stopped, or that failed, stays stopped.
    skips: ({ status }) => status === "aborted" || status === "error",
    announce: (followup_message) => answer({ followup_message }),
  },
  gemini: { announce: (reason) => answer({ decision: "deny", reason }) },
  vscode: {
    // Its own agent reads the inner fields, and Copilot's harness the outer ones.
    announce: (reason) =>
      answer({
        decision: "block",
        reason,
        hookSpecificOutput: { hookEventName: "Stop", decision: "block", reason },
      }),
  },
};
