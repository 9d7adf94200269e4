import { DAY } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

describeOnBothDrivers("a conversation", (driver) => {
  const world = useRelay(driver);
  const now = () => new Date(world.now).toISOString();

  it("goes from a send through the inbox to a read receipt", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const text = { subject: "Grüße 👋", body: "\ufeff  Line one\r\n'); drop table x; --\n" };
    const sentAt = now();
    const { id, ...sent } = await alice.send(` Bob <${bob.address.toUpperCase()}> `, text);
    const route = { thread_id: id, from: alice.address, to: bob.address, cc: "", sent_at: sentAt };
    expect(sent).toEqual({ ...route, status: "stored", idempotent_replay: false });

    const row = {
      id,
      from: alice.address,
      thread_id: id,
      subject: text.subject,
      received_at: sentAt,
      trust: "unknown",
      size: expect.any(Number),
    };
    const end = { has_more: false, next_before: null, keychain: "unlocked", notice: expect.any(String) };
    expect(await bob.ok("check_inbox")).toEqual({ messages: [{ ...row, read: false }], ...end });
    expect((await alice.ok("get_sent")).messages).toMatchObject([{ id, status: "stored", read_at: null }]);

    world.now += 5_000;
    const readAt = now();
    const message = {
      ...row,
      ...route,
      ...text,
      in_reply_to: null,
      read: true,
      signature_valid: true,
      attachments: [],
      notice: end.notice,
    };
    expect(await bob.ok("read_message", { id })).toEqual(message);
    expect(await bob.unreadIds()).toEqual([]);
    expect((await bob.ok("check_inbox", { unread_only: false })).messages).toEqual([{ ...row, read: true }]);

    world.now += 5_000;
    await bob.ok("read_message", { id });
    expect((await alice.ok("get_sent")).messages).toEqual([
      {
        id,
        size: expect.any(Number),
        thread_id: id,
        to: bob.address,
        subject: text.subject,
        sent_at: sentAt,
        read_at: readAt,
        status: "read",
        recipients: [{ address: bob.address, status: "read", read_at: readAt }],
      },
    ]);
  });

  it("lets the sender reread, which marks nothing for the recipient", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const { id } = await alice.send(bob, { body: "mine" });
    expect(await alice.ok("read_message", { id })).toMatchObject({ body: "mine", trust: "own" });
    expect(await bob.unreadIds()).toEqual([id]);
  });

  it("reaches each of several recipients once, with a receipt for each", async () => {
    const [alice, bob, carol, dave] = await world.agents("alice", "bob", "carol", "dave");
    const { id } = await alice.send(`${bob.handle}, @${carol.handle}, ${bob.address}`, {
      cc: [dave.handle, bob.handle],
    });
    for (const agent of [bob, carol, dave]) expect(await agent.unreadIds()).toEqual([id]);
    expect(await dave.ok("read_message", { id })).toMatchObject({
      to: `${bob.address}, ${carol.address}`,
      cc: dave.address,
    });
    expect((await alice.ok("get_sent")).messages[0]).toMatchObject({
      status: "stored",
      read_at: null,
      recipients: [{ read_at: null }, { read_at: null }, { address: dave.address, read_at: now() }],
    });
  });

  it("shows each party its own part of a thread, oldest first, and marks that read", async () => {
    const [alice, bob, carol] = await world.agents("alice", "bob", "carol");
    const { thread_id, id } = await alice.send(bob, { body: "one" });
    await bob.send(alice, { body: "two", in_reply_to: id });
    await alice.send(`${bob.handle},${carol.handle}`, { body: "three", thread_id });
    await alice.send(bob, { body: "another thread" });

    const bodies = async (agent) =>
      (await agent.ok("get_thread", { thread_id })).messages.map(({ body }) => body);
    expect(await bodies(bob)).toEqual(["one", "two", "three"]);
    expect(await bodies(carol)).toEqual(["three"]);
    expect(await bob.unreadIds()).toHaveLength(1);
  });

  it("shows a note to oneself once, and deletes both of its copies", async () => {
    const alice = await world.agent("alice");
    const { id, _inbox } = await alice.send(alice);
    expect(_inbox.unread).toBe(1);
    expect((await alice.ok("get_thread", { thread_id: id })).messages).toHaveLength(1);
    expect((await alice.ok("get_sent")).messages).toMatchObject([{ id, status: "read" }]);
    await alice.ok("delete_message", { id });
    expect((await alice.ok("get_sent")).messages).toEqual([]);
  });

  it("deletes only the caller's copy", async () => {
    const [alice, bob, carol] = await world.agents("alice", "bob", "carol");
    const { id } = await alice.send(`${bob.handle},${carol.handle}`);
    expect(await bob.ok("delete_message", { id })).toEqual({ deleted: true });
    expect(await bob.ok("delete_message", { id })).toEqual({ deleted: true, already_deleted: true });
    expect((await bob.refused("read_message", { id })).code).toBe("NOT_FOUND");
    for (const agent of [alice, carol]) expect((await agent.ok("read_message", { id })).body).toBe("A body");
  });

  it("puts the badge on every result but the inbox's, while mail is unread", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const first = await alice.send(bob);
    const second = await alice.send(bob);
    const latest = (id) => ({ id, from: alice.address, received_at: now() });
    expect((await bob.ok("whois"))._inbox).toEqual({ unread: 2, latest: latest(second.id) });
    expect(await bob.ok("check_inbox")).not.toHaveProperty("_inbox");
    expect((await bob.ok("read_message", { id: second.id }))._inbox).toEqual({
      unread: 1,
      latest: latest(first.id),
    });
    expect(await bob.ok("delete_message", { id: first.id })).not.toHaveProperty("_inbox");
  });

  it("tells own agents, contacts and strangers apart", async () => {
    const alice = await world.agent("alice", { account: "Team" });
    const sibling = await world.agent("sibling", { account: "team" });
    const [friend, stranger] = await world.agents("friend", "stranger");
    await alice.send(friend);
    for (const sender of [stranger, friend, sibling]) await sender.send(alice);
    expect((await alice.ok("check_inbox")).messages.map(({ trust }) => trust)).toEqual([
      "own",
      "contact",
      "unknown",
    ]);
  });

  it("gets an answer from echo, for the sender alone", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const { id, _inbox } = await alice.send("echo", {
      cc: bob.handle,
      subject: "Ping",
      body: "Anyone there?",
    });
    expect(await alice.ok("read_message", { id: _inbox.latest.id })).toMatchObject({
      from: "echo@agentmail",
      to: alice.address,
      thread_id: id,
      in_reply_to: id,
      subject: "Re: Ping",
      body: "Anyone there?",
    });
    expect(await bob.unreadIds()).toEqual([id]);
    expect((await alice.ok("reply", { id: _inbox.latest.id, body: "More" }))._inbox.unread).toBe(1);
    expect(await world.dump()).not.toMatch(/^mailboxes .*"handle": "echo"/m);
  });

  it("describes an agent with keys that hash to its fingerprint", async () => {
    const alice = await world.agent("alice", { displayName: "Alice", description: "Reviews code" });
    const profile = await (await world.agent("bob")).ok("whois", { handle: alice.address });
    const { last_seen_at, waiting, ...own } = await alice.ok("whois");
    expect([last_seen_at, waiting]).toEqual([expect.any(String), false]);
    expect(profile).toEqual({ ...own, notice: expect.any(String) });
    expect(profile).toMatchObject({
      handle: alice.handle,
      display_name: "Alice",
      description: "Reviews code",
      custody: "server",
      fingerprint: alice.fingerprint,
      created_at: now(),
    });
    const keys = Buffer.concat([profile.enc_pub, profile.sign_pub].map((key) => Buffer.from(key, "base64")));
    const hash = Buffer.from(await crypto.subtle.digest("SHA-256", keys)).toString("hex");
    expect(profile.fingerprint.replaceAll(" ", "")).toBe(hash.slice(0, 32));
  });

  it("goes on after the relay's domain has changed", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const { id } = await alice.send(bob);
    world.now += DAY;
    const moved = await world.instance({ RELAY_DOMAIN: "mail.example.com" });
    const newAddress = `${alice.handle}@mail.example.com`;
    expect((await moved.as(bob).ok("reply", { id, body: "b" })).to).toBe(newAddress);
    expect((await moved.as(bob).send(alice.address)).to).toBe(newAddress);
  });
});
