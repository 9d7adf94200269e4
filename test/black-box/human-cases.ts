import { Webhook } from "standardwebhooks";
import { expect, it } from "vitest";
import { startReceiver } from "../support/receiver.ts";

export function humanCases(box) {
  it("pushes an agent's question to its human, whose answer ends its wait and calls its webhook", async () => {
    const [person, agent] = [await box.person("asked"), await box.agent("asker", "asked")];
    const [pushes, hook] = [await startReceiver(), await startReceiver()];
    await person.ok("PUT", "/push", { endpoint: pushes.url });
    const { secret } = await person.ok("PUT", `/agents/${agent.handle}/webhook`, { url: hook.url });

    const { id } = await agent.send("human", { expects_reply: true });
    await agent.send("human", { thread_id: id, expects_reply: true });
    expect(pushes.calls).toMatchObject([{ body: "" }]);
    expect((await person.ok("GET", "/attention")).inbox_questions).toBe(2);

    const waiting = agent.call("wait_for_mail", { from: "human" });
    const { result } = await person.ok("POST", "/agents/human/tools/reply", { id, body: "Yes" });
    const answer = { id: result.id, from: "human@agentmail", trust: "owner" };
    expect((await waiting).messages).toMatchObject([answer]);
    expect((await person.ok("GET", "/attention")).inbox_questions).toBe(1);
    await expect.poll(() => hook.calls.length, { timeout: 20_000 }).toBe(1);
    const [{ body, headers }] = hook.calls;
    expect(new Webhook(secret).verify(body, headers).data).toMatchObject({
      from: answer.from,
      trust: "owner",
    });
  });
}
