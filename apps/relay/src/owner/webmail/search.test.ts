import { sql } from "drizzle-orm";
import { describe, expect, it } from "vitest";
import { quickestDriver } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

const attachments = [{ name: "budget.txt", text: "figures" }];

describe("an owner's search", () => {
  const world = useRelay(quickestDriver(), { LOG_REQUESTS: "all" });

  async function scene(order) {
    const person = await world.person("seeker");
    const agent = await person.agent("watched", order);
    const [alice, bob] = await world.agents("alice", "bob");
    const path = `/agents/${agent.handle}/mail`;
    const search = (body) => person.ok("POST", `${path}/search`, body);
    const ids = async (body) => (await search(body)).messages.map(({ id }) => id);
    return { person, agent, alice, bob, path, search, ids };
  }

  it("finds what the agent's search finds, combines filters, and leaves no trace", async () => {
    const { agent, alice, bob, search, ids } = await scene();
    const read = await alice.send(agent, { body: `${"Filler. ".repeat(50)}The CAFÉ\nopens` });
    const filed = await alice.send(agent, { subject: "Cafe", attachments });
    const other = await bob.send(agent, { body: "cafe" });
    const plain = await alice.send(agent);
    await agent.ok("read_message", { id: read.id });

    const { messages } = await agent.ok("search_messages", { query: "café" });
    const before = await world.dump();
    expect((await search({ query: "café" })).messages).toMatchObject(
      messages.map(({ id, snippet }) => ({ id, preview: snippet, body: null })),
    );
    expect(messages.at(-1).snippet).toMatch(/^….*The CAFÉ opens$/);
    expect(await ids({ query: "cafe", unread: true })).toEqual([other.id, filed.id]);
    expect(await ids({ query: "cafe", unread: true, party: "alice" })).toEqual([filed.id]);
    expect(await ids({ has_files: true })).toEqual([filed.id]);
    expect(await ids({ query: "budget" })).toEqual([filed.id]);
    expect(await ids({ has_files: true, party: "bob" })).toEqual([]);
    const { handle, address } = alice;
    for (const party of [
      "ali",
      "lice",
      handle,
      address,
      `@${handle}`,
      ` ${address.toUpperCase()} `,
      `A <${address}>`,
    ])
      expect(await ids({ party }), party).toEqual([plain.id, filed.id, read.id]);
    expect(await ids({ party: `${handle}@example.com` })).toEqual([]);

    expect(await world.dump()).toBe(before);
    const log = world.logLines.join("\n");
    expect(log).toContain("/mail/search");
    expect(log).not.toMatch(/café|budget/);
  });

  it("filters sent mail by any recipient, and by whether all have read it", async () => {
    const { agent, alice, bob, ids } = await scene();
    const both = await agent.send(alice, { cc: bob.handle });
    const one = await agent.send(alice);
    await bob.send(agent);
    for (const { id } of [both, one]) await alice.ok("read_message", { id });
    expect(await ids({ folder: "sent", query: "body" })).toEqual([one.id, both.id]);
    expect(await ids({ folder: "sent", party: "bob" })).toEqual([both.id]);
    expect(await ids({ folder: "sent", unread: true })).toEqual([both.id]);
  });

  it("says how far it came, and goes on from there", async () => {
    const { agent, alice, search } = await scene();
    const sent = [];
    for (const body of ["hay", "needle", "hay", "needle"]) sent.push(await alice.send(agent, { body }));
    const steps = [];
    do steps.push(await search({ query: "needle", limit: 1, before: steps.at(-1)?.next_before }));
    while (steps.at(-1).next_before);
    expect(steps).toMatchObject([
      { messages: [{ id: sent[3].id }], searched: 1 },
      { messages: [{ id: sent[1].id }], searched: 2 },
      { messages: [], searched: 1 },
    ]);
  });

  it("previews only on request, and shows nothing of altered mail, which it counts", async () => {
    const { person, agent, alice, path, search } = await scene();
    const { id } = await alice.send(agent, { body: "needle" });
    await alice.send(agent, { body: "Two\n\nlines" });
    await world.query(sql`update agentmail.messages set body = body || '\\x00'::bytea where id = ${id}`);
    expect((await person.ok("GET", path)).messages[0]).not.toHaveProperty("preview");
    expect((await person.ok("GET", `${path}?previews=true`)).messages).toMatchObject([
      { preview: "Two lines", body: null },
      { preview: null, error: "SIGNATURE_INVALID" },
    ]);
    expect(await search({ query: "needle" })).toMatchObject({ messages: [], searched: 2, unreadable: 1 });
    expect(await agent.unreadIds()).toHaveLength(2);
  });

  it("neither searches nor previews passphrase mail, even while the agent is unlocked", async () => {
    const { person, agent, alice, path } = await scene({ passphrase: "a passphrase" });
    await alice.send(agent);
    await agent.ok("unlock_keychain", { passphrase: "a passphrase" });
    expect((await person.refused("POST", `${path}/search`, { query: "body" })).code).toBe("KEYCHAIN_LOCKED");
    expect((await person.ok("GET", `${path}?previews=true`)).messages).toMatchObject([{ preview: null }]);
  });

  it("is not counted among an account's changes, of which a minute has few", async () => {
    const person = await (await world.instance({ CALLS_PER_MINUTE: "100" })).person("typist");
    const { handle } = await person.agent("watched");
    for (let count = 0; count < 61; count++)
      expect((await person.ok("POST", `/agents/${handle}/mail/search`, { unread: true })).searched).toBe(0);
  });
});
