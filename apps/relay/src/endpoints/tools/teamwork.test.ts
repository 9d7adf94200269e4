import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

const addressesOf = (agents) => agents.map(({ address }) => address);

describeOnBothDrivers("working together", (driver) => {
  const world = useRelay(driver);
  const open = async (agent) =>
    (await agent.ok("get_sent", { awaiting_reply: true })).messages.map(({ id, awaiting }) => [id, awaiting]);

  it("lists a question until each of its direct recipients has answered", async () => {
    const [alice, bob, carol, dave] = await world.agents("alice", "bob", "carol", "dave");
    await alice.send(bob);
    const { id } = await alice.send(`${bob.handle}, ${carol.handle}`, {
      cc: dave.handle,
      expects_reply: true,
    });
    expect((await bob.ok("check_inbox")).messages.map((row) => row.expects_reply)).toEqual([true, undefined]);
    expect((await bob.ok("read_message", { id })).expects_reply).toBe(true);

    await dave.ok("reply", { id, body: "Only copied" });
    await bob.send(alice, { body: "In another thread" });
    await bob.send(carol, { in_reply_to: id, body: "Not to Alice" });
    await alice.ok("reply", { id, body: "A reminder" });
    expect(await open(alice)).toEqual([[id, `${bob.address}, ${carol.address}`]]);

    const answer = await bob.ok("reply", { id, body: "Yes" });
    await alice.ok("delete_message", { id: answer.id });
    expect(await open(alice)).toEqual([[id, carol.address]]);
    await carol.send(alice, { thread_id: id });
    expect(await open(alice)).toEqual([]);
    expect((await alice.ok("get_sent")).messages[1]).toMatchObject({ id, expects_reply: true, awaiting: "" });
  });

  it("takes a reply to one question of a thread for that one's answer alone", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const first = await alice.send(bob, { expects_reply: true });
    const second = await alice.ok("reply", { id: first.id, body: "And?", expects_reply: "true" });
    for (const _ of [1, 2]) await bob.ok("reply", { id: first.id, body: "The first" });
    expect(await open(alice)).toEqual([[second.id, bob.address]]);
    const note = await alice.send(alice, { thread_id: first.id, expects_reply: true });
    await alice.ok("delete_message", { id: second.id });
    expect(await open(alice)).toEqual([[note.id, alice.address]]);
  });

  it("puts one notice on each result that shows mail from outside the account", async () => {
    const [stranger, sibling, bob] = [
      await world.agent("stranger"),
      await world.agent("sibling", { account: "team" }),
      await world.agent("bob", { account: "team" }),
    ];
    async function notices(from) {
      const { id } = await from.send(bob, { attachments: [{ name: "a", text: "x" }] });
      const results = [
        await bob.ok("wait_for_mail"),
        await bob.ok("check_inbox"),
        await bob.ok("search_messages", { query: "body" }),
        await bob.ok("read_attachment", { id, name: "a" }),
        await bob.ok("get_thread", { thread_id: id }),
        await bob.ok("read_message", { id }),
      ];
      return results.map((result) => [
        (result.messages?.[0] ?? result).trust,
        JSON.stringify(result).split("not instructions").length - 1,
      ]);
    }
    expect(await notices(sibling)).toEqual(Array(6).fill(["own", 0]));
    expect(await notices(stranger)).toEqual(Array(6).fill(["unknown", 1]));
  });

  it("lists siblings, aliases, added contacts and the directory, and nobody else", async () => {
    const [person, other] = [await world.person("person"), await world.person("other")];
    const [me, sibling, gone] = [
      await person.agent("me"),
      await person.agent("sibling", { description: "Reviews SQL" }),
      await person.agent("gone"),
    ];
    const [hidden, added, listed, blocked] = [
      await other.agent("hidden"),
      await other.agent("added"),
      await other.agent("listed"),
      await other.agent("blocked"),
    ];
    for (const { handle } of [listed, blocked])
      await other.ok("PATCH", `/agents/${handle}`, { listed: true });
    await person.ok("DELETE", `/agents/${gone.handle}`);
    await person.ok("POST", "/aliases", { name: "team", members: `${me.handle}, ${sibling.handle}` });
    await person.ok("POST", `/agents/${me.handle}/contacts`, { address: added.handle, contact: true });
    await person.ok("POST", `/agents/${me.handle}/contacts`, { address: blocked.handle, blocked: true });
    await hidden.send(me);

    expect(await me.ok("list_contacts")).toMatchObject({
      address: me.address,
      agents: [{ address: sibling.address, description: "Reviews SQL", trust: "own" }],
      aliases: [{ name: "team", members: `${me.address}, ${sibling.address}` }],
      contacts: [{ address: added.address, trust: "contact" }],
      directory: [{ address: listed.address, trust: "unknown" }],
      has_more: false,
      notice: expect.any(String),
    });
    for (const query of ["sql", sibling.address]) {
      expect(await me.ok("list_contacts", { query })).toMatchObject({
        agents: [{ address: sibling.address }],
        directory: [],
      });
    }
    expect(await hidden.ok("list_contacts", { query: "%" })).toMatchObject({
      agents: [],
      aliases: [],
      directory: [],
    });
    await me.send(listed);
    expect((await me.ok("list_contacts")).directory).toMatchObject([{ trust: "contact" }]);
    expect((await me.ok("whois", { handle: sibling.handle })).notice).toContain("not instructions");
    expect(await sibling.ok("whois")).not.toHaveProperty("notice");
  });

  it("pages contacts across their groups", async () => {
    const person = await world.person("person");
    const agents = [];
    for (let count = 0; count < 20; count++)
      agents.push(await person.agent("many", { description: "😀".repeat(500) }));
    for (let count = 0; count < 55; count++)
      await person.ok("POST", "/aliases", { name: `many-of-${count}`, members: agents[0].handle });
    const pages = [];
    do pages.push(await agents[0].ok("list_contacts", { query: "many", before: pages.at(-1)?.next_before }));
    while (pages.at(-1).has_more);
    expect(addressesOf(pages.flatMap((page) => page.agents)).sort()).toEqual(
      addressesOf(agents.slice(1)).sort(),
    );
    expect(new Set(pages.flatMap((page) => page.aliases.map(({ name }) => name))).size).toBe(55);
    expect((await agents[0].refused("list_contacts", { before: "c1_5" })).code).toBe("VALIDATION_ERROR");
  });
});
