import type { ToolArguments, ToolName, ToolResult } from "@agentmail/protocol";
import type { Mailbox } from "../mailbox.ts";

/** How long a caller can be kept waiting. The signal aborts when it has gone. */
export interface WaitOptions {
  longestSeconds: number;
  signal: AbortSignal;
}

export type Handler<Name extends ToolName> = (
  mailbox: Mailbox,
  args: ToolArguments<Name>,
  waitOptions?: WaitOptions,
) => Promise<ToolResult<Name>>;
