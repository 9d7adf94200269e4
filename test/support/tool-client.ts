import { ALL_TOOLS, LIMITS } from "@agentmail/protocol";
import { expect } from "vitest";

/** `ask` gives the text of a tool's reply, which is held to the contract: its size and its published schema. */
export function toolClient(agent, ask) {
  async function call(name, args = {}) {
    const text = await ask(name, args);
    const reply = JSON.parse(text);
    // A picture goes to a model as an image.
    expect(Buffer.byteLength(text) - (reply.result?.image?.length ?? 0)).toBeLessThanOrEqual(
      LIMITS.resultBytes,
    );
    if (reply.result) {
      const { _inbox, ...result } = reply.result;
      expect(ALL_TOOLS[name].result.parse(result)).toEqual(result);
    }
    return reply;
  }
  async function ok(name, args) {
    const reply = await call(name, args);
    expect(reply.error).toBeUndefined();
    return reply.result;
  }
  async function refused(name, args) {
    const reply = await call(name, args);
    expect(reply.result).toBeUndefined();
    return reply.error;
  }
  const mail = (to, more) => ({ to: to.handle ?? to, subject: "A subject", body: "A body", ...more });
  return {
    ...agent,
    call,
    ok,
    refused,
    send: (to, more) => ok("send_message", mail(to, more)),
    trySend: (to, more) => call("send_message", mail(to, more)),
    unreadIds: async () => (await ok("check_inbox", { limit: 50 })).messages.map(({ id }) => id),
  };
}

/** The messages on each page of a list, to its end. */
export async function pagesOf(agent, tool, args) {
  const pages = [await agent.ok(tool, args)];
  while (pages.at(-1).has_more)
    pages.push(await agent.ok(tool, { ...args, before: pages.at(-1).next_before }));
  expect(pages.at(-1).next_before).toBeNull();
  return pages.map(({ messages }) => messages);
}
