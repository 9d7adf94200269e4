import { DAY, MINUTE } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";

describeOnBothDrivers("an account's agents", (driver) => {
  const world = useRelay(driver);

  it("start from a free handle, and say what is wrong with another", async () => {
    const person = await world.person("maker");
    const { handle, problem } = await person.ok("GET", "/free-handle");
    expect(problem).toBeNull();
    const { api_key } = await person.ok("POST", "/agents", { handle, display_name: " Reviewer " });
    expect(await world.as({ apiKey: api_key }).ok("whois")).toMatchObject({
      handle,
      display_name: "Reviewer",
    });

    for (const [text, reason] of [
      [handle.toUpperCase(), "taken"],
      ["admin", "reserved"],
      ["a b", "not a valid"],
    ]) {
      expect((await person.ok("GET", `/free-handle?handle=${text}`)).problem).toContain(reason);
      expect(await person.refused("POST", "/agents", { handle: text })).toMatchObject({
        field: "handle",
        message: expect.stringContaining(reason),
      });
    }
    await person.ok("PUT", `/agents/${handle}/profile`, { description: "Reads diffs" });
    expect(await person.ok("GET", `/agents/${handle}`)).toMatchObject({
      display_name: null,
      description: "Reads diffs",
    });
  });

  it("are listed a page at a time, and found by plain text", async () => {
    const person = await world.person("many");
    for (let made = 0; made < 51; made++)
      await person.agent("paged", { displayName: made === 7 ? "100% Ünique" : "Common" });
    const first = await person.ok("GET", "/agents");
    const second = await person.ok("GET", `/agents?after=${first.next_after}`);
    expect([first.items.length, second.items.length, second.next_after]).toEqual([50, 1, null]);
    for (const query of ["%25", "NIQUE"])
      expect((await person.ok("GET", `/agents?query=${query}`)).items).toHaveLength(1);
  });

  it("have named keys, whose use is noted and whose end holds on every relay at once", async () => {
    const person = await world.person("keys");
    const agent = await person.agent("keyed");
    const path = `/agents/${agent.handle}/api-keys`;
    const elsewhere = await world.instance();
    const laptop = await person.ok("POST", path, { name: "laptop" });
    const listed = async () => (await person.ok("GET", path)).items.find(({ name }) => name === "laptop");
    expect(await listed()).toMatchObject({ hint: laptop.api_key.slice(-4), last_used_at: null });
    expect((await person.refused("POST", path, { name: "Laptop" })).field).toBe("name");

    const client = elsewhere.as({ apiKey: laptop.api_key });
    for (const wait of [0, MINUTE]) {
      world.now += wait;
      await client.ok("whois");
      expect(Date.parse((await listed()).last_used_at)).toBe(world.now);
    }
    const rotated = await person.ok("POST", `${path}/${laptop.id}/rotate`);
    expect((await client.refused("whois")).code).toBe("UNAUTHORIZED");
    await elsewhere.as({ apiKey: rotated.api_key }).ok("whois");
    await person.ok("DELETE", `${path}/${rotated.id}`);
    expect((await elsewhere.as({ apiKey: rotated.api_key }).refused("whois")).code).toBe("UNAUTHORIZED");
    await agent.ok("whois");

    const many = await Promise.all(
      Array.from({ length: 21 }, (_, at) => person.send("POST", path, { name: `key ${at}` })),
    );
    expect(many.filter(({ ok }) => ok)).toHaveLength(19);
  });

  it("rotate their key pair, with old mail still readable", async () => {
    const person = await world.person("rotator");
    const agent = await person.agent("rotated");
    const { id } = await person.ok("POST", `/agents/${agent.handle}/test-message`);
    const { fingerprint } = await person.ok("POST", `/agents/${agent.handle}/keyring/rotate`);
    expect(fingerprint).not.toBe(agent.fingerprint);
    expect(await person.ok("GET", `/agents/${agent.handle}`)).toMatchObject({ fingerprint });
    expect(await agent.ok("read_message", { id })).toMatchObject({
      from: "echo@agentmail",
      subject: "A test message",
    });
  });

  it("can do nothing while paused, and find their mail afterwards", async () => {
    const person = await world.person("pauser");
    const [agent, peer] = [await person.agent("paused"), await world.agent("peer")];
    await person.ok("PATCH", `/agents/${agent.handle}`, { paused: true });
    const { id } = await peer.send(agent);
    expect(await agent.refused("check_inbox")).toMatchObject({
      code: "FORBIDDEN",
      message: expect.stringContaining("paused"),
    });
    expect((await agent.trySend(peer)).error.code).toBe("FORBIDDEN");
    await person.ok("PATCH", `/agents/${agent.handle}`, { paused: false });
    expect(await agent.unreadIds()).toEqual([id]);
  });

  it("show their use, and start the day's count afresh", async () => {
    const person = await (await world.instance({ DAILY_SEND_LIMIT: "9" })).person("user");
    const agent = await person.agent("busy");
    await agent.send(agent);
    const usage = async () => (await person.ok("GET", `/agents/${agent.handle}`)).usage;
    const { received_bytes } = await usage();
    expect(received_bytes).toBeGreaterThan(300);
    expect(await usage()).toEqual({
      received_bytes,
      stranger_bytes: 0,
      sent_bytes: received_bytes,
      kept_sent_bytes: 0,
      quota_bytes: 5 * 2 ** 20,
      sent_today: 1,
      daily_limit: 9,
    });
    world.now += DAY;
    expect((await usage()).sent_today).toBe(0);
  });

  it("are deleted with all their mail, while others' copies still verify", async () => {
    const person = await world.person("deleter");
    const agent = await person.agent("doomed", { description: "a private description" });
    const peer = await world.agent("peer");
    const kept = await agent.send(peer, { body: "kept" });
    for (let sent = 0; sent < 110; sent++) await agent.send(agent);
    const racing = Array.from({ length: 10 }, () => peer.trySend(agent));
    await person.ok("DELETE", `/agents/${agent.handle}`);
    await Promise.all(racing);

    expect((await agent.refused("whois")).code).toBe("UNAUTHORIZED");
    expect(await peer.ok("read_message", { id: kept.id })).toMatchObject({
      body: "kept",
      signature_valid: true,
    });
    for (const [tool, args] of [
      ["whois", { handle: agent.handle }],
      ["reply", { id: kept.id, body: "x" }],
    ]) {
      expect((await peer.refused(tool, args)).code).toBe("AGENT_NOT_FOUND");
    }
    expect((await person.refused("POST", "/agents", { handle: agent.handle })).code).toBe("HANDLE_TAKEN");
    await purge(world.relay, { actor: "relay" });
    expect(
      await world.query(
        sql`select 1 from agentmail.copies where handle = ${agent.handle} and sealed_key is not null`,
      ),
    ).toEqual([]);
    expect(await world.dump()).not.toContain("a private description");
  });

  it("go with their account, whose name is then free", async () => {
    const person = await world.person("leaver");
    const agents = [await person.agent("one"), await person.agent("two")];
    await agents[0].send(agents[1]);
    await person.ok("POST", "/recovery-codes");
    const { cookie, name } = person;
    expect((await person.refused("DELETE", "", { name: "someone" })).field).toBe("name");
    await person.ok("DELETE", "", { name });

    expect(await world.visitor({ cookie }).whoAmI()).toBeNull();
    for (const agent of agents) expect((await agent.refused("whois")).code).toBe("UNAUTHORIZED");
    const dump = await world.dump();
    expect(dump).not.toContain(name);
    const tables = dump
      .split("\n")
      .filter((row) => row.includes(person.id))
      .map((row) => row.split(" ")[0]);
    expect([...new Set(tables)]).toEqual(["accounts", "agents", "audit_sources"]);
    await world.agent("successor", { account: name });
    expect((await (await world.person()).refused("DELETE", "", { name: "owner" })).code).toBe("FORBIDDEN");
  });
});
