import { MINUTE } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { describe, expect, it, vi } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { oauthApp } from "../../../../../test/support/oauth-app.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

describeOnBothDrivers("a send on warm caches", (driver) => {
  const world = useRelay(driver);
  const letter = (to, more) => ({ to: to.handle ?? to, subject: "A subject", body: "A body", ...more });

  async function roundTrips(work) {
    const spy = vi.spyOn(world.db.$client, driver === "pglite" ? "query" : "unsafe");
    try {
      return { result: await work(), trips: spy.mock.calls.length };
    } finally {
      spy.mockRestore();
    }
  }

  const TRANSPORTS = {
    async REST(relay, key, args) {
      const init = {
        method: "POST",
        headers: { authorization: `Bearer ${key}` },
        body: JSON.stringify(args),
      };
      const response = await relay.request("/v1/tools/send_message", init);
      return { status: response.status, ...(await response.json()) };
    },
    async MCP(relay, key, args) {
      const call = {
        jsonrpc: "2.0",
        id: 1,
        method: "tools/call",
        params: { name: "send_message", arguments: args },
      };
      const headers = {
        authorization: `Bearer ${key}`,
        "content-type": "application/json",
        accept: "application/json",
      };
      const response = await relay.request("/mcp", { method: "POST", headers, body: JSON.stringify(call) });
      const reply = await response.json();
      return {
        status: response.status,
        ...(reply.result ? JSON.parse(reply.result.content[0].text) : reply),
      };
    },
  };

  /** The agent has sent through a second relay, which hears of no change that is made through the first. */
  async function warm(transport = TRANSPORTS.MCP) {
    const [person, neighbour] = [await world.person("sender"), await world.person("neighbour")];
    const [agent, peer] = [await person.agent("agent"), await neighbour.agent("peer")];
    const other = await world.instance();
    const send = (more, to = peer) => transport(other, agent.apiKey, letter(to, more));
    const first = (await send({ idempotency_key: "first" })).result;
    const stored = async () => (await peer.ok("whois"))._inbox.unread;
    return { person, neighbour, agent, peer, other, send, first, stored, path: `/agents/${agent.handle}` };
  }

  describe.each(Object.entries(TRANSPORTS))("over %s", (_, transport) => {
    it("takes one round trip, with an idempotency key, its replay and the badge", async () => {
      const { agent, peer, send, first } = await warm(transport);
      const { id } = await peer.send(agent);
      const _inbox = { unread: 1, latest: { id, from: peer.address } };
      expect(await roundTrips(() => send({ idempotency_key: "second" }))).toMatchObject({
        trips: 1,
        result: { result: { status: "stored", idempotent_replay: false, _inbox } },
      });
      expect(await roundTrips(() => send({ idempotency_key: "first" }))).toMatchObject({
        trips: 1,
        result: { result: { id: first.id, idempotent_replay: true, _inbox } },
      });
    });

    it.each([
      ["a send", {}],
      ["a replay", { idempotency_key: "first" }],
      ["a conflict", { idempotency_key: "first", body: "Another body" }],
      ["an unknown recipient", { to: "nobody-here" }],
      ["a bad argument", { body: 7, colour: "red" }],
    ])("tells a revoked key only that it is revoked, for %s", async (_, more) => {
      const { person, path, send, stored } = await warm(transport);
      const [key] = (await person.ok("GET", `${path}/api-keys`)).items;
      await person.ok("DELETE", `${path}/api-keys/${key.id}`);
      expect(await send(more)).toEqual({
        status: 401,
        error: expect.objectContaining({ code: "UNAUTHORIZED" }),
      });
      expect(await stored()).toBe(1);
    });
  });

  it("answers in two round trips, and adds to a thread in one", async () => {
    const { agent, peer, other, send } = await warm();
    const { id, thread_id } = await peer.send(agent);
    const stored = { status: "stored", thread_id };
    expect(await roundTrips(() => other.as(agent).ok("reply", { id, body: "Yes" }))).toMatchObject({
      trips: 2,
      result: stored,
    });
    expect(await roundTrips(() => send({ in_reply_to: id }))).toMatchObject({
      trips: 2,
      result: { result: stored },
    });
    expect(await roundTrips(() => send({ thread_id }))).toMatchObject({
      trips: 1,
      result: { result: stored },
    });
  });

  it.each([true, false])(
    "tells a revoked key nothing of the message that it answers (real: %s)",
    async (isReal) => {
      const { person, path, agent, peer, other, stored } = await warm();
      const { id } = await peer.send(agent);
      const [key] = (await person.ok("GET", `${path}/api-keys`)).items;
      await person.ok("DELETE", `${path}/api-keys/${key.id}`);
      const answer = { id: isReal ? id : crypto.randomUUID(), body: "Yes" };
      expect((await other.as(agent).call("reply", answer)).error.code).toBe("UNAUTHORIZED");
      expect(await stored()).toBe(1);
    },
  );

  it("answers all, without one that was deleted since it was hinted", async () => {
    const { person, agent, peer, other } = await warm();
    const leaver = await person.agent("leaver");
    const { id } = await peer.send(agent, { cc: leaver.handle });
    const answerAll = () => other.as(agent).ok("reply", { id, body: "Yes", reply_all: true });
    expect(await answerAll()).toMatchObject({ to: peer.address, cc: leaver.address });
    await person.ok("DELETE", `/agents/${leaver.handle}`, { handle: leaver.handle });
    expect(await answerAll()).toMatchObject({ to: peer.address, cc: "" });
  });

  it("holds the original's sender to its pin, also where the answer goes to another", async () => {
    const { agent, peer, send } = await warm();
    const { id } = await peer.send(agent);
    await world.query(sql`update agentmail.pins set key_id = sha256(key_id) where handle = ${agent.handle}`);
    expect((await send({ in_reply_to: id }, await world.agent("third"))).error.code).toBe("KEY_CHANGED");
  });

  it("leaves a thread of outside mail to the ordinary way, which knows the agent's bridge", async () => {
    const { agent, peer, send } = await warm();
    const { id, thread_id } = await peer.send(agent);
    const count = (size) =>
      world.query(sql`update agentmail.copies set bridged_size = ${size} where message_id = ${id}`);
    await count(1);
    expect((await roundTrips(() => send({ thread_id }))).trips).toBeGreaterThan(1);
    // The check of the store would report it.
    await count(null);
  });

  it("answers no message whose body was altered", async () => {
    const { agent, peer, send } = await warm();
    const { id } = await peer.send(agent);
    await world.query(
      sql`update agentmail.messages set body = set_byte(body, 0, get_byte(body, 0) # 1) where id = ${id}`,
    );
    expect((await send({ in_reply_to: id })).error.code).toBe("SIGNATURE_INVALID");
  });

  it("pins a first contact in the same round trip", async () => {
    const { person, path, agent, other, send } = await warm();
    const [newcomer, third] = await world.agents("newcomer", "third");
    await other.as(third).send(newcomer);
    expect(await roundTrips(() => send({}, newcomer))).toMatchObject({
      trips: 1,
      result: { result: { status: "stored" } },
    });
    const pins = await world.query(
      sql`select epoch from agentmail.pins where handle = ${agent.handle} and peer = ${newcomer.handle}`,
    );
    expect(pins).toEqual([{ epoch: 1 }]);
    expect((await person.ok("GET", `${path}/contacts`)).items).toContainEqual(
      expect.objectContaining({
        handle: newcomer.handle,
        fingerprint: newcomer.fingerprint,
        changed_from: null,
      }),
    );
  });

  it.each([
    ["a pause", ({ person, path }) => person.ok("PATCH", path, { paused: true }), "FORBIDDEN"],
    [
      "a suspension",
      async ({ person }) =>
        (await world.person()).ok("PUT", `/relay/accounts/${person.id}/suspension`, { suspended: true }),
      "FORBIDDEN",
    ],
    [
      "the agent's deletion",
      ({ person, path, agent }) => person.ok("DELETE", path, { handle: agent.handle }),
      "UNAUTHORIZED",
    ],
  ])("heeds %s from the next call, also in a replay", async (_, change, code) => {
    for (const more of [{}, { idempotency_key: "first" }]) {
      const scene = await warm();
      await change(scene);
      expect((await scene.send(more)).error.code).toBe(code);
      expect(await scene.stored()).toBe(1);
    }
  });

  it("refuses a deleted agent's key, also where the relay has let go of its keyring", async () => {
    const { person, path, agent, peer } = await warm();
    await agent.send(peer);
    await person.ok("DELETE", path, { handle: agent.handle });
    expect((await agent.trySend(peer)).error.code).toBe("UNAUTHORIZED");
  });

  it("stores nothing once a newer release has migrated the database", async () => {
    const { send, stored } = await warm();
    await world.query(sql`insert into agentmail.migrations values (1000)`);
    const reply = await send().finally(() =>
      world.query(sql`delete from agentmail.migrations where number = 1000`),
    );
    expect(reply.error.message).toContain("upgrade the relay");
    expect(await stored()).toBe(1);
  });

  it.each(["always", "new_contacts"])("heeds the policy %s from the next call", async (send_policy) => {
    const { person, path, send, stored, first } = await warm();
    await (await enrol(person)).change("PATCH", path, { send_policy });
    expect((await send()).result.status).toBe("approval_required");
    expect((await send({ idempotency_key: "first" })).result.id).toBe(first.id);
    expect(await stored()).toBe(1);
  });

  it("heeds the policy always for a contact that the owner has added", async () => {
    const { person, path, peer, send } = await warm();
    const owner = await enrol(person);
    await owner.change("POST", `${path}/contacts`, { address: peer.address, contact: true });
    await owner.change("PATCH", path, { send_policy: "always" });
    expect((await send()).result.status).toBe("approval_required");
  });

  it("holds mail to a contact that the owner has removed again", async () => {
    const { person, path, peer, send } = await warm();
    const owner = await enrol(person);
    await owner.change("PATCH", path, { send_policy: "new_contacts" });
    await owner.change("POST", `${path}/contacts`, { address: peer.address, contact: true });
    expect(await roundTrips(send)).toMatchObject({ trips: 1, result: { result: { status: "stored" } } });
    await owner.change("POST", `${path}/contacts`, { address: peer.address, contact: false });
    expect((await send()).result.status).toBe("approval_required");
  });

  it("seals with the sender's new key and to the recipient's, and follows the pin", async () => {
    const { person, neighbour, path, agent, peer, send } = await warm();
    const keyIds = async ({ id }) => {
      const [row] =
        await world.query(sql`select count(*)::int as current from agentmail.messages, agentmail.agents
        where id = ${id} and handle in (${agent.handle}, ${peer.handle}) and position(key_id in header) > 0`);
      return row.current;
    };
    await person.ok("POST", `${path}/keyring/rotate`);
    expect(await keyIds((await send()).result)).toBe(2);
    await neighbour.ok("POST", `/agents/${peer.handle}/keyring/rotate`);
    const { result } = await send();
    expect(await keyIds(result)).toBe(2);
    expect((await peer.ok("read_message", { id: result.id })).body).toBe("A body");
    expect(await world.query(sql`select epoch from agentmail.pins where handle = ${agent.handle}`)).toEqual([
      { epoch: 2 },
    ]);
  });

  it("sends nothing to a key other than the pinned one", async () => {
    const { agent, send, stored } = await warm();
    await world.query(sql`update agentmail.pins set key_id = sha256(key_id) where handle = ${agent.handle}`);
    expect((await send()).error.code).toBe("KEY_CHANGED");
    expect(await stored()).toBe(1);
  });

  it("heeds a lock of the keys", async () => {
    const person = await world.person("sender");
    const [agent, peer] = [
      await person.agent("agent", { passphrase: "a long passphrase" }),
      await world.agent("peer"),
    ];
    const other = (await world.instance()).as(agent);
    await other.ok("unlock_keychain", { passphrase: "a long passphrase" });
    await other.send(peer);
    await person.ok("POST", `/agents/${agent.handle}/keyring/lock`);
    expect((await other.trySend(peer)).error.code).toBe("KEYCHAIN_LOCKED");
  });

  it("keeps keys unlocked for a send, but not for a paused agent's attempt", async () => {
    const person = await world.person("sender");
    const agent = await person.agent("agent", { passphrase: "a long passphrase" });
    const pause = (paused) => person.ok("PATCH", `/agents/${agent.handle}`, { paused });
    await agent.ok("unlock_keychain", { passphrase: "a long passphrase" });
    world.now += 10 * MINUTE;
    await agent.send(agent);
    world.now += 10 * MINUTE;
    expect((await agent.ok("keychain_status")).locked).toBe(false);
    await pause(true);
    expect((await agent.trySend(agent)).error.code).toBe("FORBIDDEN");
    await pause(false);
    world.now += 10 * MINUTE;
    expect((await agent.ok("keychain_status")).locked).toBe(true);
  });

  it("follows an alias as it is made, changed and deleted", async () => {
    const { person, peer, send } = await warm();
    const [one, two] = await world.agents("one", "two");
    const reached = async () => (await send()).result.to;
    for (const members of [[one], [two, one]]) {
      const addresses = members.map(({ address }) => address).join(", ");
      await person.ok("POST", "/aliases", { name: peer.handle, members: addresses, replace: true });
      expect(await reached()).toEqual(addresses);
      await reached();
      expect(await roundTrips(reached)).toEqual({ trips: 1, result: addresses });
    }
    await person.ok("DELETE", `/aliases/${peer.handle}`);
    expect(await reached()).toEqual(peer.address);
  });

  it("takes an app's token no longer than it lasts, or than until it is refreshed", async () => {
    const { person, agent, peer, other } = await warm();
    const app = await oauthApp(world.request);
    const send = async ({ access_token }) => (await TRANSPORTS.MCP(other, access_token, letter(peer))).status;
    const first = await app.connect(person, agent);
    expect(await send(first)).toBe(200);
    world.now += MINUTE;
    const second = await app.refresh(first);
    expect([await send(first), await send(second)]).toEqual([401, 200]);
    world.now += 61 * MINUTE;
    expect(await send(second)).toBe(401);
  });

  it("sends nothing under a token that ran out while the body came", async () => {
    const { person, agent, peer, other, stored } = await warm();
    const { access_token } = await (await oauthApp(world.request)).connect(person, agent);
    await TRANSPORTS.MCP(other, access_token, letter(peer));
    function request(path, init) {
      function pull(controller) {
        world.now += 61 * MINUTE;
        controller.enqueue(Buffer.from(init.body));
        controller.close();
      }
      const body = new ReadableStream({ pull }, { highWaterMark: 0 });
      return other.request(path, { ...init, body, duplex: "half" });
    }
    expect((await TRANSPORTS.MCP({ request }, access_token, letter(peer))).status).toBe(401);
    expect(await stored()).toBe(2);
  });

  it("still notes the key's last use", async () => {
    const { person, path, send } = await warm();
    world.now += 2 * MINUTE;
    await send();
    const [{ last_used_at }] = (await person.ok("GET", `${path}/api-keys`)).items;
    expect(Date.parse(last_used_at)).toBe(world.now);
  });
});
