import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, it, onTestFinished } from "vitest";

export function taskCases(box) {
  async function overMcp({ apiKey }, at) {
    const client = new Client({ name: "test", version: "1" });
    const url = new URL(`${box.urls[at % box.urls.length]}/mcp`);
    await client.connect(
      new StreamableHTTPClientTransport(url, { requestInit: { headers: { "x-api-key": apiKey } } }),
    );
    onTestFinished(() => client.close());
    return async (name, args) =>
      JSON.parse((await client.callTool({ name, arguments: args })).content[0].text);
  }

  it("gives a task to one of those who race for it, and wakes its sender when it is done", async () => {
    const planner = await box.agent("planner", "crew");
    const workers = [];
    for (const name of ["ann", "bob", "cy"]) workers.push(await box.agent(name, "crew"));
    const calls = await Promise.all(workers.map(overMcp));
    const to = workers.map(({ handle }) => handle).join();
    const { id } = await planner.call("send_message", {
      to,
      subject: "Count",
      body: "The crates",
      task: true,
    });
    const waiting = planner.call("wait_for_mail", { thread_id: id });

    const claims = await Promise.all(calls.map((call) => call("update_task", { id, action: "claim" })));
    expect(claims.map(({ result, error }) => result?.state ?? error.code).sort()).toEqual([
      "TASK_TAKEN",
      "TASK_TAKEN",
      "claimed",
    ]);
    const holder = calls[claims.findIndex(({ result }) => result)];
    expect((await holder("list_tasks", {})).result).toMatchObject({
      tasks: [{ id, subject: "Count", role: "mine", state: "claimed" }],
      _inbox: { unread: 0, tasks: 1 },
    });
    const { note_id } = (await holder("update_task", { id, action: "done", note: "Twelve" })).result;
    expect(await waiting).toMatchObject({ messages: [{ id: note_id }], tasks: [{ id, change: "done" }] });
  });
}
