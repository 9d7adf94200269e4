// Runs one tool call, at most once, and always has an answer for the history.
import type { Tool } from "@modelcontextprotocol/client";
import { z } from "zod";
import type { ToolCall } from "./reply.ts";
import type { Picture, Toolbox } from "./toolbox.ts";

/** Only the result's own fields are read, so nothing inside a mail can pose as an approval. */
const summary = z.object({
  error: z.object({ code: z.string(), message: z.string() }).optional(),
  result: z
    .object({
      status: z.string().optional(),
      request_id: z.string().optional(),
      approval_url: z.string().optional(),
    })
    .optional(),
});

export type Outcome = z.infer<typeof summary> & { json: string; picture?: Picture };

function failed(code: string, message: string): Outcome {
  const error = { code, message };
  return { error, json: JSON.stringify({ error }) };
}

export const notRun = () => failed("UNAVAILABLE", "The user stopped the turn, so this call was not run.");

export const isArguments = (input: unknown): input is Record<string, unknown> =>
  typeof input === "object" && input !== null && !Array.isArray(input);

export async function runCall(
  toolbox: Toolbox,
  tools: Tool[],
  { toolName, input }: ToolCall,
  signal: AbortSignal,
): Promise<Outcome> {
  const tool = tools.find(({ name }) => name === toolName);
  if (!tool) return failed("NOT_FOUND", "There is no such tool. Use one of those listed.");
  if (!isArguments(input)) {
    return failed("VALIDATION_ERROR", "The arguments are not a JSON object, so the call was not run.");
  }
  try {
    const answer = await toolbox.call(toolName, input, signal);
    return { ...summary.safeParse(JSON.parse(answer.json)).data, ...answer };
  } catch {
    const cause = signal.aborted ? "The user stopped this call." : "No answer came from the relay.";
    const doubt = " It may have taken effect: check, for mail with get_sent, before repeating it.";
    return failed("UNAVAILABLE", tool.annotations?.readOnlyHint ? cause : cause + doubt);
  }
}
