// Joins the pages of a long message.
import type { ToolResults } from "./shapes.ts";
import { AgentMailError } from "./types.ts";

type Page = ToolResults["read_message"];

/** Adds the next page to `message`, and gives the offset after that. */
export function appendPage(message: Omit<Page, "next_offset">, more: Page): number | undefined {
  message.body = `${message.body ?? ""}${more.body ?? ""}`;
  for (const [at, original] of (message.forwarded ?? []).entries()) {
    if (original.body !== null) original.body += more.forwarded?.[at]?.body ?? "";
    original.truncated = undefined;
  }
  return more.next_offset;
}

/** Calls a tool, and tries again for that long. */
export type Caller = <Name extends keyof ToolResults>(
  name: Name,
  args: object,
  forMs?: number,
) => Promise<ToolResults[Name]>;

export async function readWhole(call: Caller, id: string, forMs?: number) {
  const { next_offset, ...message } = await call("read_message", { id }, forMs);
  for (let offset = next_offset; offset !== undefined; ) {
    const more = await call("read_message", { id, offset }, forMs);
    if (more.body === null)
      throw new AgentMailError("FORBIDDEN", `The end is missing. ${more.warnings?.join(" ") ?? ""}`);
    offset = appendPage(message, more);
  }
  return message;
}
