import { randomBytes, randomUUID } from "node:crypto";
import { ListTasksRequest, StreamResponse, Task } from "@a2a-js/sdk";
import { expect } from "vitest";
import { AT_ONCE, a2aClient, saying, stateOf } from "../../../../../test/support/a2a.ts";
import { describePartlyOnBothDrivers } from "../../../../../test/support/databases.ts";
import { libraryOn } from "../../../../../test/support/library.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

describePartlyOnBothDrivers("an agent over A2A", (driver, { it, itOnBoth }) => {
  const world = useRelay(driver, { DEFAULT_QUOTA_BYTES: "50000000" });
  async function scene(order) {
    const person = await world.person("caller");
    const [caller, worker] = [await person.agent("caller", order), await world.agent("coder")];
    const act = (id, action, note) => worker.ok("update_task", { id, action, note });
    const next = async () => (await worker.ok("wait_for_mail", { timeout_seconds: 20 })).messages[0].id;
    return { person, caller, worker, act, next, client: await a2aClient(world.request, caller, worker) };
  }
  const rpc = async ({ apiKey }, { handle }, body, headers) =>
    (
      await world.request(`/a2a/${handle}`, {
        method: "POST",
        headers: { "x-api-key": apiKey, ...headers },
        body,
      })
    ).json();

  it("has a public card only if it is listed", async () => {
    const person = await world.person("shown");
    const agent = await person.agent("coder", { description: "Fixes tests" });
    const card = (handle) => world.request(`/a2a/${handle}/.well-known/agent-card.json`);
    const [hidden, absent] = [await card(agent.handle), await card("nobody-here")];
    expect([hidden.status, await hidden.text()]).toEqual([401, await absent.text()]);
    await person.ok("PATCH", `/agents/${agent.handle}`, { listed: true });
    expect(await (await card(agent.handle)).json()).toMatchObject({ description: "Fixes tests" });
    expect((await world.request(`/a2a/${agent.handle}`, { method: "POST", body: "{}" })).status).toBe(401);
  });

  it("takes text, data and files, asks a question, and gives its note and files as the artifact", async () => {
    const { caller, worker, client, act, next } = await scene();
    const parts = [
      { text: "Fix the test\nIt fails." },
      { data: { line: 7 } },
      { raw: btoa("log"), filename: "run.log" },
      { url: "https://example.com/a" },
    ];
    const sending = client.sendMessage(saying(parts));
    const id = await next();
    expect(await worker.ok("read_message", { id })).toMatchObject({
      subject: "Fix the test",
      body: "Fix the test\nIt fails.\n\nFile: https://example.com/a",
      attachments: [{ name: "data-2.json" }, { name: "run.log" }],
      task: { state: "open" },
    });
    await act(id, "claim");
    await worker.ok("reply", { id, body: "Which branch?", expects_reply: true });
    const asked = await sending;
    expect([asked.id, asked.contextId, stateOf(asked), asked.status.message.parts[0].content.value]).toEqual([
      id,
      id,
      "INPUT_REQUIRED",
      "Which branch?",
    ]);

    const answering = client.sendMessage(saying("main", { taskId: id }));
    await worker.ok("read_message", { id: await next() });
    expect((await worker.ok("get_sent", { awaiting_reply: true })).messages).toEqual([]);
    const big = new Uint8Array(randomBytes(1_200_000));
    const attachments = [
      { name: "r.json", content_type: "application/json", text: "[1]" },
      { name: "fix.patch", text: "+1" },
      await libraryOn(world).mailOf(worker).upload({ name: "big.bin", content: big }),
    ];
    await worker.ok("reply", { id, body: "Files", attachments });
    await act(id, "done", "Fixed");
    const done = Task.toJSON(await answering);
    expect(done).toMatchObject({
      status: { state: "TASK_STATE_COMPLETED" },
      artifacts: [
        {
          parts: [
            { text: "Fixed" },
            { data: [1] },
            { raw: btoa("+1"), filename: "fix.patch" },
            { filename: "big.bin" },
          ],
        },
      ],
    });
    expect(done.history.map(({ role }) => role.slice(5))).toEqual([
      "USER",
      "AGENT",
      "USER",
      "AGENT",
      "AGENT",
    ]);
    const download = await world.request(new URL(done.artifacts[0].parts[3].url).pathname);
    expect(Buffer.from(await download.arrayBuffer()).equals(big)).toBe(true);
    expect(await caller.unreadIds()).toEqual([]);
    await expect(client.sendMessage(saying("More", { taskId: id }))).rejects.toThrow("over");
  });

  it("streams each step, a claim included", async () => {
    const { client, act } = await scene();
    const seen = [];
    for await (const response of client.sendMessageStream(saying("Work"))) {
      const { task, statusUpdate, artifactUpdate } = StreamResponse.toJSON(response);
      seen.push((task ?? statusUpdate)?.status.state.slice(11) ?? artifactUpdate.artifact.parts[0].text);
      if (task) await act(task.id, "claim");
      if (seen.length === 2) await act(statusUpdate.taskId, "done", "Result");
    }
    expect(seen).toEqual(["SUBMITTED", "WORKING", "Result", "COMPLETED"]);
  });

  itOnBoth("keeps the tasks of one context apart, and lists, filters and cancels them", async () => {
    const { client, worker, act } = await scene();
    async function start(message) {
      world.now += 1000;
      return client.sendMessage(saying("Work", message, AT_ONCE));
    }
    const first = await start();
    const [second, third] = [await start({ contextId: first.contextId }), await start()];
    expect([stateOf(first), second.contextId]).toEqual(["SUBMITTED", first.contextId]);
    await act(first.id, "fail", "No access");
    await act(third.id, "claim");
    await worker.ok("reply", { id: third.id, body: "Which?", expects_reply: true });
    expect((await client.getTask({ id: first.id })).status.message.parts[0].content.value).toBe("No access");
    expect((await client.getTask({ id: second.id })).history).toHaveLength(1);
    world.now += 1000;
    expect(stateOf(await client.cancelTask({ id: second.id }))).toBe("CANCELED");
    await expect(client.cancelTask({ id: first.id })).rejects.toThrow("TASK_CLOSED");

    const list = (filter) => client.listTasks(ListTasksRequest.fromJSON(filter));
    const idsOf = async (filter) => (await list(filter)).tasks.map(({ id }) => id);
    const page = await list({ pageSize: 2 });
    const rest = await idsOf({ pageToken: page.nextPageToken });
    expect([
      page.totalSize,
      page.tasks[0].id,
      new Set([...page.tasks.map(({ id }) => id), ...rest]).size,
    ]).toEqual([3, second.id, 3]);
    expect(await idsOf({ contextId: first.contextId })).toEqual([second.id, first.id]);
    expect([
      await idsOf({ status: "TASK_STATE_INPUT_REQUIRED" }),
      await idsOf({ status: "TASK_STATE_WORKING" }),
    ]).toEqual([[third.id], []]);
    expect(await idsOf({ statusTimestampAfter: new Date(world.now).toISOString() })).toEqual([second.id]);
  });

  it("gives an old task its own result, however far its context has gone on", async () => {
    const { caller, worker, client, act } = await scene();
    const old = await client.sendMessage(saying("First", {}, AT_ONCE));
    await worker.ok("reply", {
      id: old.id,
      body: "Like this?",
      expects_reply: true,
      attachments: [{ name: "a.txt", text: "a" }],
    });
    const answer = saying("Yes", { taskId: old.id }, AT_ONCE);
    await client.sendMessage(answer);
    await act(old.id, "done", "Of the first");
    world.now += 5_000;
    const later = await client.sendMessage(saying("Second", { contextId: old.contextId }, AT_ONCE));
    for (let at = 0; at < 205; at++) await worker.send(caller, { thread_id: old.contextId });
    await act(later.id, "done", "Of the second");
    const resultOf = (task) => task.artifacts[0].parts.map(({ content }) => String(content.value));
    expect([resultOf(await client.sendMessage(answer)), resultOf(await client.getTask(later))]).toEqual([
      ["Of the first", "a"],
      ["Of the second"],
    ]);
  });

  it("makes one task of a repeated message, and shows it to nobody else", async () => {
    const { caller, worker, client } = await scene();
    const request = saying("Work", {}, AT_ONCE);
    const { id } = await client.sendMessage(request);
    expect([(await client.sendMessage(request)).id, await worker.unreadIds()]).toEqual([id, [id]]);
    const outsider = await world.agent("outsider");
    for (const [from, to] of [
      [outsider, worker],
      [caller, outsider],
      [worker, worker],
    ]) {
      const other = await a2aClient(world.request, from, to);
      await expect(other.getTask({ id })).rejects.toThrow("no task");
      await expect(other.cancelTask({ id })).rejects.toThrow("no task");
    }
    await expect(client.sendMessage(saying("Work", { contextId: randomUUID() }))).rejects.toThrow(
      "contextId",
    );
  });

  it("waits at the gate, and goes on under the same id once it is approved", async () => {
    const { person, worker, client, act, next } = await scene({ sendPolicy: "always" });
    const owner = await enrol(person);
    const held = await client.sendMessage(saying("Work"));
    expect([stateOf(held), stateOf(await client.getTask(held)), await worker.unreadIds()]).toEqual([
      "AUTH_REQUIRED",
      "AUTH_REQUIRED",
      [],
    ]);
    await owner.approve(held.id);
    const id = await next();
    await worker.ok("reply", { id, body: "Which?", expects_reply: true });
    await client.sendMessage(saying("That one", { taskId: held.id }));
    expect(stateOf(await client.getTask(held))).toBe("AUTH_REQUIRED");
    await act(id, "done", "Result");
    expect(await client.getTask(held)).toMatchObject({ id: held.id, artifacts: [{ name: "result" }] });
    const refused = await client.sendMessage(saying("Other work"));
    await person.ok("POST", `/approvals/${refused.id}/reject`, {});
    expect(stateOf(await client.getTask(refused))).toBe("REJECTED");
  });

  it("holds to scopes, blocks and a revocation in the midst of a wait", async () => {
    const { person, caller, worker, client, next, act } = await scene();
    const path = `/agents/${caller.handle}/api-keys`;
    const withScope = async (scope) =>
      a2aClient(
        world.request,
        { apiKey: (await person.ok("POST", path, { name: scope, scope })).api_key },
        worker,
      );
    const [reader, sender] = [await withScope("read"), await withScope("send")];
    const task = await sender.sendMessage(saying("Work"));
    await expect(sender.getTask(task)).rejects.toThrow("send-only");
    await expect(reader.sendMessage(saying("Work"))).rejects.toThrow("read-only");
    await expect(reader.cancelTask(task)).rejects.toThrow("read-only");
    await act(task.id, "done", "Result");
    expect(stateOf(await reader.getTask(task))).toBe("COMPLETED");

    const waiting = client.sendMessage(saying("More work")).catch((error) => error);
    const id = await next();
    await person.ok("DELETE", `${path}/${caller.apiKeyId}`);
    await act(id, "done", "Secret");
    expect((await waiting).message).toContain("UNAUTHORIZED");
    const closed = await person.agent("closed", { isolated: true });
    const sibling = await a2aClient(world.request, await person.agent("sibling"), closed);
    await expect(sibling.sendMessage(saying("Work"))).rejects.toThrow("NOT_ACCEPTED");
  });

  it.each([
    ["{", {}, -32700],
    ["[]", {}, -32602],
    ['{"jsonrpc":"2.0","id":1,"method":"message/send","params":{}}', {}, -32009],
    ['{"jsonrpc":"2.0","id":1,"method":"GetTask","params":{"id":"x"}}', { "a2a-version": "2.0" }, -32009],
    ['{"jsonrpc":"2.0","id":1,"method":"GetTask","params":{"id":"x"}}', {}, -32001],
    ['{"jsonrpc":"2.0","id":1,"method":"Nothing","params":{}}', {}, -32601],
    ['{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{}}', {}, -32602],
    [
      '{"jsonrpc":"2.0","id":1,"method":"SendStreamingMessage","params":{"message":{"messageId":"1","parts":[{}]}}}',
      {},
      -32602,
    ],
    ['{"jsonrpc":"2.0","id":1,"method":"ListTasks","params":{"pageSize":0}}', {}, -32602],
    ['{"jsonrpc":"2.0","id":1,"method":"ListTasks","params":{"pageToken":"t1_1_x"}}', {}, -32602],
    ['{"jsonrpc":"2.0","id":1,"method":"ListTaskPushNotificationConfigs","params":{}}', {}, -32003],
  ])("answers %s %o with the error %i", async (body, headers, code) => {
    const agent = await world.agent("any");
    expect((await rpc(agent, agent, body, headers)).error.code).toBe(code);
  });
});
