import { StreamResponse } from "@a2a-js/sdk";
import { Account, AgentMail } from "@agentmail/client";
import { expect, it, vi } from "vitest";
import { a2aClient, saying, stateOf } from "../support/a2a.ts";
import { listen } from "../support/library.ts";

export function programCases(box) {
  it("lets a program make an inbox, and follow its account's events across a reconnect", async () => {
    const { token } = await (await box.person("program")).ok("POST", "/tokens", { name: "app" });
    const account = new Account({ url: box.urls[0], token });
    const { handle, api_key } = await account.createAgent({ handle: "program-inbox" });
    const writer = await box.agent("writer");
    const first = await listen(account);
    const sent = [await writer.send(handle)];
    await vi.waitUntil(() => first.events.length === 1, { timeout: 20_000 });
    await first.stop();
    sent.push(await writer.send(handle));
    const second = await listen(new Account({ url: box.urls.at(-1), token }), first.events[0].id);
    await vi.waitUntil(() => second.events.length === 1, { timeout: 20_000 });
    await second.stop();
    expect([...first.events, ...second.events].map(({ data }) => data.id)).toEqual(sent.map(({ id }) => id));
    expect((await new AgentMail({ url: box.urls[0], apiKey: api_key }).readWhole(sent[0].id)).body).toBe(
      "A body",
    );
    await account.deleteAgent({ handle });
  });

  it("serves the official A2A client, blocking and streaming", async () => {
    const [caller, worker] = [await box.agent("framework"), await box.agent("coder")];
    const client = await a2aClient(box.request, caller, worker);
    const sending = client.sendMessage(saying([{ text: "Work" }, { raw: btoa("log"), filename: "run.log" }]));
    const [{ id }] = (await worker.call("wait_for_mail")).messages;
    await worker.call("reply", { id, body: "Here", attachments: [{ name: "fix.patch", text: "+1" }] });
    await worker.call("update_task", { id, action: "done", note: "Fixed" });
    const done = await sending;
    expect([stateOf(done), done.artifacts[0].parts.map(({ content }) => String(content.value))]).toEqual([
      "COMPLETED",
      ["Fixed", "+1"],
    ]);

    const states = [];
    for await (const response of client.sendMessageStream(saying("More work"))) {
      const { task, statusUpdate } = StreamResponse.toJSON(response);
      states.push((task ?? statusUpdate).status.state);
      if (task) await worker.call("update_task", { id: task.id, action: "claim" });
      if (states.length === 2) await client.cancelTask({ id: statusUpdate.taskId });
    }
    expect(states).toEqual(["TASK_STATE_SUBMITTED", "TASK_STATE_WORKING", "TASK_STATE_CANCELED"]);
  });
}
