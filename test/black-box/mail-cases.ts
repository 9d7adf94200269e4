import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, it, onTestFinished } from "vitest";

const times = (count, call) => Promise.all(Array.from({ length: count }, (_, at) => call(at)));

function tally(replies) {
  const counts = {};
  for (const { error } of replies) counts[error?.code ?? "ok"] = (counts[error?.code ?? "ok"] ?? 0) + 1;
  return counts;
}

export function mailCases(box) {
  async function connect(url, { apiKey }, mode) {
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    const requestInit = { headers: { authorization: `Bearer ${apiKey}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
    onTestFinished(() => client.close());
    return async (name, args) =>
      JSON.parse((await client.callTool({ name, arguments: args })).content[0].text).result;
  }

  it("carries a conversation between MCP clients of both generations", async () => {
    const [alice, bob] = [await box.agent("alice"), await box.agent("bob")];
    const asAlice = await connect(box.urls[0], alice, "legacy");
    const asBob = await connect(box.urls.at(-1), bob, "auto");
    const body = `Unlogged text ${"✓".repeat(7_500)}`;
    const { id } = await asAlice("send_message", {
      to: bob.handle,
      cc: "echo",
      subject: "Unlogged subject",
      body,
    });
    expect((await asBob("check_inbox")).messages).toMatchObject([{ id, subject: "Unlogged subject" }]);
    expect(await asBob("read_message", { id })).toMatchObject({ body, signature_valid: true });
    await asBob("reply", { id, body: "Read" });
    expect((await asAlice("get_sent")).messages[0].status).toBe("read");
    const { messages } = await asAlice("get_thread", { thread_id: id, limit: 1 });
    expect(messages).toMatchObject([{ body: "Read" }]);
    expect((await (await box.agent("outsider")).call("read_message", { id })).error.code).toBe("NOT_FOUND");
  });

  it("refuses bad input with its cause", async () => {
    const alice = await box.agent("alice");
    expect((await alice.send("someone@example.com")).error.code).toBe("EXTERNAL_ADDRESS");
    expect((await alice.send("echo", { body: "x".repeat(64_001) })).error.code).toBe("MESSAGE_TOO_LARGE");
    const post = (body, headers) =>
      box.request("/v1/tools/whois", {
        method: "POST",
        body,
        headers: { "x-api-key": alice.apiKey, ...headers },
      });
    expect((await post("{oops")).status).toBe(400);
    expect((await post("{}", { origin: "https://elsewhere.example" })).status).toBe(403);
  });

  it("counts the daily limit once for all concurrent sends", async () => {
    const [alice, bob] = [await box.agent("alice"), await box.agent("bob")];
    expect(tally(await times(20, () => alice.send(bob)))).toEqual({ ok: 12, RATE_LIMITED: 8 });
    expect((await bob.call("check_inbox")).messages).toHaveLength(12);
  });

  it("fills a quota exactly", async () => {
    const senders = await times(8, () => box.agent("sender", "one account"));
    const bob = await box.agent("bob", "one account");
    const replies = await Promise.all(
      senders.map((sender) => sender.send(bob, { body: "x".repeat(19_000) })),
    );
    expect(tally(replies)).toEqual({ ok: 5, MAILBOX_FULL: 3 });
  });

  it("stores concurrent retries once", async () => {
    const [alice, bob] = [await box.agent("alice"), await box.agent("bob")];
    const replies = await times(10, () => alice.send(bob, { idempotency_key: "once" }));
    expect(new Set(replies.map(({ id }) => id)).size).toBe(1);
    expect(replies.filter(({ idempotent_replay }) => idempotent_replay === false)).toHaveLength(1);
    expect((await bob.call("check_inbox")).messages).toHaveLength(1);
  });

  it("unlocks a passphrase once for every relay, and locks it so", async () => {
    const person = await box.person("keeper");
    const agent = await person.guardedAgent("guarded", "open sesame");
    const { id } = await (await box.agent("peer")).send(agent);
    const reading = async () => tally(await times(2, () => agent.call("read_message", { id })));
    expect(await reading()).toEqual({ KEYCHAIN_LOCKED: 2 });
    expect((await agent.call("unlock_keychain", { passphrase: "open sesame" })).unlocked).toBe(true);
    expect(await reading()).toEqual({ ok: 2 });
    await person.ok("POST", `/agents/${agent.handle}/keyring/lock`);
    expect(await reading()).toEqual({ KEYCHAIN_LOCKED: 2 });
    await person.ok("POST", `/agents/${agent.handle}/keyring/unlock`, agent.unlocking);
    expect(await reading()).toEqual({ ok: 2 });
  });

  it("tries five of many guesses in all", async () => {
    const agent = await (await box.person("keeper")).guardedAgent("guarded", "open sesame");
    async function guess(at) {
      const reply = await agent.call("unlock_keychain", { passphrase: `sesame ${at}` });
      // Argon2id stops a whole isolate, so on a slow machine a guess that waits for its turn can time out.
      return reply.error.code === "UNAVAILABLE" ? guess(at) : reply;
    }
    const guesses = await times(9, guess);
    expect(tally(guesses)).toEqual({ BAD_PASSPHRASE: 5, RATE_LIMITED: 4 });
    expect(tally(await times(2, () => agent.call("unlock_keychain", { passphrase: "open sesame" })))).toEqual(
      { RATE_LIMITED: 2 },
    );
  });
}
