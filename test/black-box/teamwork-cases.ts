import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Webhook } from "standardwebhooks";
import { expect, it, onTestFinished } from "vitest";
import { oauthApp } from "../support/oauth-app.ts";
import { startReceiver } from "../support/receiver.ts";

export function teamworkCases(box) {
  it.each(["legacy", "auto"])("wakes a waiter in %s mode with the answer to its question", async (mode) => {
    const [alice, bob] = [await box.agent("alice"), await box.agent("bob")];
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    const requestInit = { headers: { "x-api-key": alice.apiKey } };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${box.urls[0]}/mcp`), { requestInit }));
    onTestFinished(() => client.close());

    const { id } = await alice.send(bob, { expects_reply: true });
    const waiting = client.callTool(
      { name: "wait_for_mail", arguments: { thread_id: id } },
      { onprogress() {} },
    );
    expect((await bob.call("wait_for_mail")).messages).toMatchObject([{ id, expects_reply: true }]);
    expect((await alice.call("wait_for_mail", { timeout_seconds: 1 })).messages).toEqual([]);
    expect((await alice.call("get_sent", { awaiting_reply: true })).messages).toMatchObject([{ id }]);
    const answer = await fetch(`${box.urls.at(-1)}/v1/tools/reply`, {
      method: "POST",
      headers: { "x-api-key": bob.apiKey },
      body: JSON.stringify({ id, body: "Yes" }),
    }).then((response) => response.json());
    expect(JSON.parse((await waiting).content[0].text).result.messages).toMatchObject([
      { id: answer.result.id, read: false },
    ]);
    expect((await alice.call("get_sent", { awaiting_reply: true })).messages).toEqual([]);
  });

  it("answers a wait for a client that takes only a stream", async () => {
    const { apiKey } = await box.agent("alice");
    const params = { name: "wait_for_mail", arguments: { timeout_seconds: 2 } };
    const response = await box.request("/mcp", {
      method: "POST",
      headers: { "x-api-key": apiKey, accept: "text/event-stream", "content-type": "application/json" },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params }),
    });
    expect(await response.text()).toMatch(/^data: .*c1_0/m);
  });

  it("carries attachments, finds mail and lists contacts", async () => {
    const [alice, bob] = [await box.agent("alice", "pair"), await box.agent("bob", "pair")];
    const attachments = [
      { name: "a.bin", base64: "AP8A/w==" },
      { name: "報告.txt", text: "✓" },
    ];
    const { id } = await alice.send(bob, { body: "Grüße aus Łódź", attachments });
    for (const file of attachments)
      expect(await bob.call("read_attachment", { id, name: file.name })).toMatchObject(file);
    expect((await bob.call("search_messages", { query: "GRUSSE lodz 報告" })).messages).toMatchObject([
      { id, snippet: "Grüße aus Łódź" },
    ]);
    expect((await bob.call("list_contacts")).agents).toMatchObject([
      { address: `${alice.handle}@agentmail` },
    ]);
  });

  it("brakes a loop", async () => {
    const person = await box.person("looper");
    const alice = await box.agent("alice", "looper");
    await box
      .person()
      .then((owner) => owner.ok("PUT", `/relay/agents/${alice.handle}/limits`, { daily_limit: 100 }));
    const replies = await Promise.all(Array.from({ length: 32 }, () => alice.send(alice)));
    expect(replies.flatMap(({ error }) => error?.code ?? [])).toEqual(["LOOP_DETECTED", "LOOP_DETECTED"]);
    expect((await person.ok("GET", `/agents/${alice.handle}`)).loop.to).toBe(`${alice.handle}@agentmail`);
  });

  it("calls a webhook, and again after a failure", async () => {
    const person = await box.person("hooked");
    const agent = await box.agent("agent", "hooked");
    const receiver = await startReceiver((response) =>
      response.writeHead(receiver.calls.length > 1 ? 200 : 503).end(),
    );
    const { secret } = await person.ok("PUT", `/agents/${agent.handle}/webhook`, { url: receiver.url });
    const { id } = await agent.send(agent);
    await expect.poll(() => receiver.calls.length).toBe(1);
    async function latest() {
      await box.relays[0].triggerCron?.();
      return (await person.ok("GET", `/agents/${agent.handle}/webhook/deliveries`)).items;
    }
    await expect.poll(latest, { interval: 500 }).toMatchObject([{ state: "delivered", attempts: 2 }]);
    expect(
      receiver.calls.map(({ body, headers }) => new Webhook(secret).verify(body, headers).data.id),
    ).toEqual([id, id]);
  });

  it("connects an app by OAuth, and sees a reused token on every relay", async () => {
    const person = await box.person("connector");
    const agent = await box.agent("agent", "connector");
    const app = await oauthApp(box.request);
    const first = await app.connect(person, agent);
    const latest = await app.refresh(await app.refresh(first));
    for (const _ of box.urls) expect((await app.call(latest)).handle).toBe(agent.handle);
    expect((await app.refresh(first)).error).toBe("invalid_grant");
    for (const _ of box.urls) expect(await app.call(latest)).toBe(401);
  });
}
