import { callTool, type Mailbox, type WaitOptions } from "@agentmail/mailbox";
import {
  allowsTool,
  forbidden,
  isBridgeToolName,
  isToolName,
  LIMITS,
  MailError,
  MINUTE,
  outOfScope,
  type ToolReply,
} from "@agentmail/protocol";
import { type Caller, type KeyCaller, pauseOrSuspension } from "../../identity/authenticate.ts";
import { linksFor } from "../../mail/files/links.ts";
import { hostedMailbox } from "../../mail/hosted-mailbox.ts";
import type { Relay } from "../../platform/relay.ts";
import { sendOnGuess } from "./send-on-guess.ts";

export type ToolCaller = (name: string, args: unknown, waitOptions?: WaitOptions) => Promise<ToolReply>;

function keysElsewhere({ custody, handle }: Caller): MailError | null {
  if (custody !== "local") return null;
  return forbidden(
    `Your keys are not on the relay, so its tools cannot serve you. On the machine that was paired, have your user run: agentmail connect CLIENT --profile ${handle}. That sets up the MCP server agentmail mcp in place of this one.`,
  );
}

function beyondScope({ scope }: KeyCaller, name: string, args: unknown): MailError | null {
  if (scope === "full" || !(isToolName(name) || isBridgeToolName(name))) return null;
  // A forward would hand out mail that the key may not read.
  const forwards = name === "send_message" && Boolean((args as { forward?: unknown } | null)?.forward);
  return allowsTool(scope, name) && !forwards ? null : outOfScope(scope);
}

export const refusalOf = (caller: KeyCaller, name: string, args?: unknown) =>
  pauseOrSuspension(caller) ?? keysElsewhere(caller) ?? beyondScope(caller, name, args);

/** Whether the call goes through a whole mailbox or a whole file. */
function isCostly(name: string, args: unknown): boolean {
  if (name !== "read_attachment") return name === "search_messages";
  const { query, line, as } = (args ?? {}) as Record<string, unknown>;
  return Boolean(query || line || (as && as !== "link"));
}

export function hostedTools(relay: Relay, caller: KeyCaller): ToolCaller {
  async function search(mailbox: Mailbox, name: string, args: unknown): Promise<ToolReply> {
    const release = relay.searches.take(caller.handle, 5 * MINUTE);
    if (release) return callTool(mailbox, name, args).finally(release);
    const message = `You already have ${LIMITS.searchesPerAgent} searches or pictures under way. Wait for one to end.`;
    return { error: new MailError("RATE_LIMITED", message, 1).toJSON() };
  }

  const run: ToolCaller = async (name, args, waitOptions) => {
    const overLimit = relay.callLimit.count(caller.handle);
    const refusalNow = () => overLimit ?? refusalOf(caller, name, args);
    const mayGuess =
      (name === "send_message" || name === "reply") &&
      caller.sendPolicy !== "always" &&
      caller.scope === "full" &&
      !caller.isolated;
    const sent = mayGuess && !refusalNow() && (await sendOnGuess(relay, caller, name, args));
    await caller.confirm();
    if (sent) return sent;
    const refusal = refusalNow();
    if (refusal) return { error: refusal.toJSON() };
    const mailbox = hostedMailbox(relay, caller);
    mailbox.links = linksFor(relay, caller);
    return isCostly(name, args) ? search(mailbox, name, args) : callTool(mailbox, name, args, waitOptions);
  };

  return async (name, args, waitOptions) => {
    const reply = await run(name, args, waitOptions);
    relay.traffic.countToolCall(
      isToolName(name) || isBridgeToolName(name) ? name : "unknown",
      "error" in reply ? reply.error.code : "ok",
    );
    return reply;
  };
}
