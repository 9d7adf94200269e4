import { randomBytes, randomUUID } from "node:crypto";
import { SEALED_CHUNK_BYTES, toBase64 } from "@agentmail/crypto";
import { MINUTE } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { beforeAll, describe, expect, it } from "vitest";
import { quickestDriver } from "../../../../../../test/support/databases.ts";
import { introduced, member, statusesOf, useFederation } from "../../../../../../test/support/federation.ts";
import { forgingPeer } from "../../../../../../test/support/forging-peer.ts";
import { act, listed } from "../../../../../../test/support/team.ts";
import { loadOwnKeys } from "../own-keys.ts";

describe("a relay that cheats", () => {
  const net = useFederation(quickestDriver(), 3, { CALLS_PER_MINUTE: "600" });
  let evil = null;
  beforeAll(() => {
    evil = forgingPeer(net.initech, net.globex);
  });
  const count = async (table, condition = sql`true`) =>
    (await net.globex.query(sql`select count(*)::int from agentmail.${sql.raw(table)} where ${condition}`))[0]
      .count;
  async function openToAll(name = "open") {
    const agent = await member(net.globex, name);
    await agent.person.ok("PATCH", `/agents/${agent.handle}`, { accepts_remote: "anyone" });
    return agent;
  }

  it("cannot replay, alter, redirect or backdate a request", async () => {
    const bob = await openToAll();
    const delivery = evil.delivery([await evil.mail("mallory", bob.handle)]);
    const request = await evil.signed("deliver", delivery);
    const other = await evil.signed("deliver", { ...delivery, mark: 1 });
    const unsigned = { ...request.headers, signature: "", "signature-input": "" };
    for (const changed of [
      { ...request, path: "/v1/federation/ping" },
      {
        ...request,
        headers: { ...request.headers, "content-digest": other.headers["content-digest"] },
        body: other.body,
      },
      { ...request, headers: unsigned },
      { ...other, body: request.body },
    ])
      expect(await evil.post(changed)).toMatchObject({ http: 401, refusal: "bad_signature" });
    for (const at of [net.globex.now - 6 * MINUTE, net.globex.now + 6 * MINUTE])
      expect(await evil.call("deliver", delivery, { at })).toMatchObject({ http: 401, refusal: "clock" });
    expect(
      await evil.call("deliver", delivery, { headers: { "agentmail-to": net.acme.relay.id } }),
    ).toMatchObject({ http: 421 });
    expect(await bob.unreadIds()).toEqual([]);
    expect(await evil.post(request)).toMatchObject({ results: [{ status: "ok" }] });
    expect(await evil.post(request)).toMatchObject({ http: 401 });
    expect(await evil.call("deliver", delivery)).toMatchObject({ results: [{ status: "ok" }] });
    expect(await bob.unreadIds()).toHaveLength(1);
  });

  it("cannot speak for another domain, a local agent or a person", async () => {
    const { alice } = await introduced(net);
    const bob = await openToAll();
    const delivery = evil.delivery([await evil.mail("mallory", bob.handle)]);
    const stolenName = { ...(await loadOwnKeys(net.initech.relay)), keyId: `${net.acme.relay.id}/1` };
    for (const [domain, keys] of [["acme.example"], ["acme.example", stolenName], ["globex.example"]])
      expect(
        await evil.call("deliver", delivery, { headers: { "agentmail-from": domain }, keys }),
      ).toMatchObject({ http: 401 });

    const elsewhere = { relay: net.acme.relay.id, domain: "acme.example" };
    for (const letter of [
      { sender: { handle: alice.handle, ...elsewhere } },
      { sender: { domain: "acme.example" } },
      { sender: { relay: net.globex.relay.id } },
      { sender: { handle: "another" } },
      { flags: ["from-owner"] },
      { also: [{ handle: `human.${"0".repeat(32)}` }] },
      { also: [{ handle: "human", ...elsewhere }] },
    ])
      expect(
        await evil.deliver(await evil.mail("mallory", bob.handle, letter)),
        JSON.stringify(letter),
      ).toEqual(["invalid"]);
    const tampered = await evil.mail("mallory", bob.handle);
    tampered.envelope.parts[1][0] ^= 1;
    const misdirected = { ...(await evil.mail("mallory", (await openToAll()).handle)), to: bob.handle };
    expect(await evil.deliver(tampered, misdirected)).toEqual(["invalid", "invalid"]);
    expect(await bob.unreadIds()).toEqual([]);
  });

  it("cannot join a thread, change a message's text, or touch a task or receipt that is not its own", async () => {
    const { alice, bob } = await introduced(net);
    await bob.add("@initech.example");
    const [local, crossing] = [
      await (await net.globex.agent("ann")).send(bob),
      await alice.send(bob.address, { task: true }),
    ];
    const own = await bob.send(alice.address, { task: true });
    await net.flush();
    for (const { id } of [local, crossing])
      for (const parentId of [id, null])
        expect(
          await evil.deliver(await evil.mail("mallory", bob.handle, { threadId: id, parentId })),
        ).toEqual(["no_thread"]);

    const between = { from: alice.handle, to: bob.handle };
    const task = { state: "cancelled", holder: null, by: null, version: 2 ** 50 };
    expect(
      await evil.deliver(
        { type: "task", ...between, id: crossing.id, task },
        { type: "task", ...between, id: own.id, task },
        { type: "read", ...between, id: own.id, at: 0 },
        { type: "deleted", ...between, id: own.id },
        { type: "action", ...between, id: randomUUID(), taskId: own.id, action: "done" },
      ),
    ).toEqual(["ok", "ok", "ok", "ok", "task_missing"]);
    expect((await listed(bob)).map(({ state }) => state)).toEqual(["open", "open"]);
    expect(await statusesOf(bob, own.id)).toEqual(["stored"]);
    await act(bob, crossing.id, "done");

    const [second, nonce] = [await openToAll(), randomBytes(16)];
    const sealings = [
      await evil.mail("mallory", bob.handle, { nonce }),
      await evil.mail("mallory", second.handle, { nonce, body: "Other" }),
    ];
    expect(await evil.deliver(...sealings)).toEqual(["ok", "invalid"]);
  });

  it("cannot list handles, or learn more than the keys of one that it guesses", async () => {
    const stranger = forgingPeer(net.initech, net.acme);
    const alice = await member(net.acme, "alice", { displayName: "Payroll" });
    const guess = (handle) => stranger.call("look_up", { from: "mallory", handle });
    expect((await guess(alice.handle)).profile).toMatchObject({ displayName: null });
    expect([(await guess("echo")).profile, (await guess("")).http, (await guess("human")).http]).toEqual([
      null,
      400,
      400,
    ]);
    for (let at = 0; at < 58; at++) expect((await guess(`guess-${at}`)).http).toBe(200);
    for (const handle of ["one-more", alice.handle])
      expect(await guess(handle)).toMatchObject({ http: 429, retryAfter: "900" });
    const asks = ["one-more", alice.handle].map((to) => ({
      type: "ask",
      from: "mallory",
      to,
      keyId: randomBytes(32),
    }));
    expect(await stranger.deliver(...asks)).toEqual(["later", "later"]);
  });

  it("cannot bury an owner in requests, or call without end", async () => {
    const stranger = forgingPeer(net.initech, net.acme);
    const alice = await member(net.acme, "alice");
    const asks = Array.from({ length: 25 }, (_, at) => ({
      type: "ask",
      from: `asker-${at}`,
      to: alice.handle,
      keyId: randomBytes(32),
    }));
    expect((await stranger.deliver(...asks)).toSorted()).toEqual([
      ...Array(20).fill("awaiting"),
      ...Array(5).fill("later"),
    ]);
    expect(await stranger.deliver(await stranger.mail("writer", alice.handle))).toEqual(["later"]);
    expect(
      await net.acme.query(sql`select from agentmail.agents where handle like '%@initech.example/%'`),
    ).toEqual([]);

    const answers = [];
    for (let at = 0; at < 125; at++) answers.push(await stranger.call("ping", { callBack: false }));
    expect([answers[0].http, answers.at(-1)]).toMatchObject([200, { http: 429, retryAfter: "60" }]);

    net.calls.length = 0;
    for (let at = 0; at < 40; at++)
      await stranger.call(
        "ping",
        { callBack: false },
        { headers: { "agentmail-from": `made-up-${at}.example` } },
      );
    expect(net.calls).toHaveLength(30);
  });

  it("cannot have mail sent again without end", async () => {
    const { alice, bob } = await introduced(net);
    for (let restores = 0; restores < 7; restores++) {
      await net.globex.query(sql`update agentmail.peers set mark = 0`);
      await alice.send(bob.address);
      await net.flush();
    }
    expect(await bob.unreadIds()).toHaveLength(5);
    await net.pass(61 * MINUTE);
    expect(await bob.unreadIds()).toHaveLength(7);
  });

  it("fills no more than its share of a mailbox, under any number of names", async () => {
    const bob = await openToAll();
    await net.globex.query(
      sql`update agentmail.mailboxes set quota_bytes = 100000 where handle = ${bob.handle}`,
    );
    const results = [];
    for (let at = 0; at < 5; at++)
      results.push(
        ...(await evil.deliver(await evil.mail(`name-${at}`, bob.handle, { body: "x".repeat(10_000) }))),
      );
    expect(results).toEqual(["ok", "ok", "mailbox_full", "mailbox_full", "mailbox_full"]);
  });

  it("uploads only what a message that fits announces, and only so much of that", async () => {
    const bob = await openToAll();
    const announce = (size) => ({ id: randomUUID(), size, hash: randomBytes(32) });
    const offer = async (file) =>
      (await evil.deliver(await evil.mail("mallory", bob.handle, { files: [file] })))[0];
    const upload = async (id, position, length) =>
      (await evil.call("store_chunks", { id, position, chunks: [toBase64(randomBytes(length))] })).stored;
    expect([
      await offer(announce(20_000_000)),
      await count("files"),
      await upload(randomUUID(), 0, 100),
    ]).toEqual(["too_large", 0, false]);

    const small = announce(100);
    const mail = await evil.mail("mallory", bob.handle, { files: [small] });
    expect(await evil.deliver(mail)).toEqual(["files"]);
    expect([
      await upload(small.id, 0, SEALED_CHUNK_BYTES),
      await upload(small.id, 0, 100),
      await upload(small.id, 1, 100),
    ]).toEqual([false, true, false]);
    expect([await evil.deliver(mail), await count("file_chunks")]).toEqual([["invalid"], 0]);

    await net.globex.query(
      sql`update agentmail.mailboxes set quota_bytes = 1e9 where handle = ${bob.handle}`,
    );
    const offers = [];
    for (let at = 0; at < 10; at++) offers.push(await offer(announce(25_000_000)));
    expect(offers.slice(-3)).toEqual(["files", "later", "later"]);
  });
});

describe("a thousand made-up relays", () => {
  const net = useFederation(quickestDriver());

  it("make way for a new one after an hour", async () => {
    const { query, now } = net.acme;
    const at = new Date(now).toISOString();
    await query(sql`insert into agentmail.peers (domain, relay_id, url, keys, checked_at, confirmed_at)
      select n || '.example', '', '', '', ${at}::timestamptz, ${at}::timestamptz from generate_series(1, 1000) n`);
    const [carol, bob] = [await member(net.globex, "carol"), await member(net.acme, "bob")];
    const adding = { address: bob.address, contact: true };
    expect((await carol.person.refused("POST", carol.path, adding)).message).toContain("slow down");
    await net.pass(61 * MINUTE);
    await carol.add(bob);
    await net.flush();
    expect((await bob.person.ok("GET", "/contact-requests")).items).toHaveLength(1);
  });
});
