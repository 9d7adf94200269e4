import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

describeOnBothDrivers("the address book", (driver) => {
  const world = useRelay(driver);

  async function household() {
    const person = await world.person("keeper");
    const [agent, sibling] = [await person.agent("mine"), await person.agent("sibling")];
    const path = `/agents/${agent.handle}`;
    const set = (peer, change) => person.ok("POST", `${path}/contacts`, { address: peer.address, ...change });
    return { person, agent, sibling, path, set, stranger: await world.agent("stranger") };
  }

  it("blocks a sender, for all recipients or none, and says no more than for contacts only", async () => {
    const { person, agent, sibling, stranger, path, set } = await household();
    await set(stranger, { blocked: true, contact: true });
    const { error } = await stranger.trySend(sibling, { cc: agent.handle });
    expect(error).toMatchObject({
      code: "NOT_ACCEPTED",
      message: expect.stringContaining(agent.address),
    });
    expect(await sibling.unreadIds()).toEqual([]);

    await set(stranger, { blocked: false, contact: false });
    await stranger.send(agent);
    await person.ok("PATCH", path, { accepts: "contacts" });
    expect((await stranger.trySend(agent)).error.message).toBe(error.message);
  });

  it("under contacts only, takes mail from siblings, echo, added contacts and those written to", async () => {
    const { person, agent, sibling, stranger, path, set } = await household();
    const written = await world.agent("written");
    await person.ok("PATCH", path, { accepts: "contacts" });
    await set(stranger, { contact: true });
    await agent.send(written);
    for (const sender of [sibling, stranger, written]) await sender.send(agent);
    await person.ok("POST", `${path}/test-message`);
    const { messages } = await agent.ok("check_inbox");
    expect(messages.map(({ trust }) => trust)).toEqual(["unknown", "contact", "contact", "own"]);
    expect((await person.ok("GET", `${path}/contacts`)).items).toMatchObject([
      { handle: "echo", contact: false },
      { handle: sibling.handle, own: true },
      { handle: stranger.handle, contact: true, fingerprint: stranger.fingerprint, changed_from: null },
      { handle: written.handle, contact: true },
    ]);
  });

  it("moves a correspondent's mail out of the strangers' share and back, under concurrent sends", async () => {
    const { person, agent, sibling, stranger, path, set } = await household();
    const strangerBytes = async () =>
      (await person.ok("POST", `${path}/post/inbox_state`)).result.strangerBytes;
    await stranger.send(agent);
    await sibling.send(agent);
    const charged = await strangerBytes();
    await set(stranger, { contact: true });
    expect(await strangerBytes()).toBe(0);
    for (const contact of [true, false]) await set(sibling, { contact });
    await set(stranger, { contact: false });
    expect(await strangerBytes()).toBe(charged);
    await Promise.all(
      Array.from({ length: 20 }, (_, at) => [
        stranger.send(agent),
        set(stranger, { contact: at % 2 === 0 }),
      ]).flat(),
    );
  });

  it("refuses a contact that is unknown, foreign or the agent itself", async () => {
    const { person, agent, path } = await household();
    for (const address of ["nobody-at-all", "someone@example.com", agent.address]) {
      expect((await person.refused("POST", `${path}/contacts`, { address, contact: true })).field).toBe(
        "address",
      );
    }
  });

  it("expands an alias in to and cc, without the sender, and only for its account", async () => {
    const { person, agent, sibling, stranger } = await household();
    await person.ok("POST", "/aliases", {
      name: "QA",
      members: [agent.address, sibling.handle, stranger.handle],
    });
    expect((await agent.send(" @Qa ")).to).toBe(`${sibling.address}, ${stranger.address}`);
    expect(await sibling.send(stranger, { cc: "qa" })).toMatchObject({
      to: stranger.address,
      cc: agent.address,
    });
    expect((await stranger.trySend("qa")).error.code).toBe("VALIDATION_ERROR");
    await person.ok("DELETE", "/aliases/qa");
    expect((await agent.trySend("qa")).error.code).toBe("VALIDATION_ERROR");
  });

  it("lets an alias win over a bare handle, never over a whole address or a reply, even when emptied", async () => {
    const { person, agent, sibling, stranger } = await household();
    await person.ok("POST", "/aliases", { name: stranger.handle, members: sibling.handle });
    const once = { idempotency_key: "once" };
    expect((await agent.send(stranger.handle, once)).to).toBe(sibling.address);
    expect((await agent.trySend(stranger.address, once)).error.code).toBe("IDEMPOTENCY_CONFLICT");
    expect((await agent.send(stranger.address)).to).toBe(stranger.address);
    const { id } = await stranger.send(agent);
    expect((await agent.ok("reply", { id, body: "x" })).to).toBe(stranger.address);
    await person.ok("DELETE", `/agents/${sibling.handle}`);
    expect((await agent.trySend(stranger.handle)).error.message).toContain("no members left");
  });

  it("recognises a retry after an alias has changed, and counts recipients after expanding", async () => {
    const { person, agent, sibling, stranger } = await household();
    await person.ok("POST", "/aliases", { name: "team", members: sibling.handle });
    const first = await agent.send("team", { idempotency_key: "once" });
    const twenty = (await world.agents(...Array(20).fill("member"))).map(({ handle }) => handle);
    expect((await person.refused("POST", "/aliases", { name: "team", members: twenty })).field).toBe("name");
    await person.ok("POST", "/aliases", { name: "team", members: twenty, replace: true });
    expect(await agent.send("team", { idempotency_key: "once" })).toMatchObject({
      id: first.id,
      to: sibling.address,
    });
    expect((await agent.trySend(`team, ${stranger.handle}`)).error.message).toContain("21 recipients");

    for (const members of [[...twenty, stranger.handle], "nobody-at-all", ",", "a@example.com"]) {
      expect((await person.refused("POST", "/aliases", { name: "bad", members })).field).toBe("members");
    }
  });

  it("leaves a deleted agent out of every account's aliases, and of replies to all", async () => {
    const { person, agent, sibling, stranger } = await household();
    const colleague = await world.person("colleague");
    const leaving = await colleague.agent("leaving");
    await person.ok("POST", "/aliases", { name: "team", members: [sibling.handle, leaving.handle] });
    const { id } = await stranger.send(agent, { cc: [sibling.handle, leaving.handle] });
    await colleague.ok("DELETE", `/agents/${leaving.handle}`);
    expect((await agent.send("team")).to).toBe(sibling.address);
    expect((await agent.ok("reply", { id, body: "x", reply_all: true })).cc).toBe(sibling.address);
  });

  it("finds an agent by its address, as far as that has been typed", async () => {
    const { person, agent, sibling, path } = await household();
    await person.ok("PATCH", path, { listed: true });
    for (const list of ["/agents", "/directory"]) {
      const found = async (query) =>
        (await person.ok("GET", `${list}?${new URLSearchParams({ query })}`)).items.map(
          ({ handle }) => handle,
        );
      const { handle, address } = agent;
      for (const query of [
        address,
        ` ${address.toUpperCase()} `,
        `${handle}@`,
        `${handle}@age`,
        `@${handle}`,
      ])
        expect(await found(query), query).toEqual([handle]);
      for (const query of [`${handle}@example.com`, "agentmail"])
        expect(await found(query), query).toEqual([]);
    }
    expect((await sibling.ok("list_contacts", { query: `${agent.handle}@age` })).agents).toHaveLength(1);
  });

  it("lets a deleted agent be removed from the list, and still verifies its mail", async () => {
    const { person, agent, sibling, path, set } = await household();
    const { id } = await sibling.send(agent);
    await agent.send(sibling);
    await set(sibling, { blocked: true });
    await person.ok("DELETE", `/agents/${sibling.handle}`);
    const listed = async () => (await person.ok("GET", `${path}/contacts`)).items;
    expect(await listed()).toMatchObject([{ handle: sibling.handle, deleted: true }]);
    await set(sibling, { contact: false, blocked: false });
    expect(await agent.ok("read_message", { id })).toMatchObject({ signature_valid: true });
    expect(await listed()).toEqual([]);
  });

  it("lists in the directory only agents that chose it", async () => {
    const { person, agent, path } = await household();
    const colleague = await world.person("colleague");
    const found = async () => (await colleague.ok("GET", `/directory?query=${person.name}`)).items;
    expect(await found()).toEqual([]);
    await person.ok("PATCH", path, { listed: true });
    expect(await found()).toMatchObject([
      { address: agent.address, account: person.name, fingerprint: agent.fingerprint },
    ]);
    await person.ok("DELETE", path);
    expect(await found()).toEqual([]);
  });
});
