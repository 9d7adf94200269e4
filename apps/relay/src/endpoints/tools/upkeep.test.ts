import { DAY, HOUR } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";

describeOnBothDrivers("looking after a mailbox", (driver) => {
  const world = useRelay(driver, { DEFAULT_QUOTA_BYTES: "20000", UNREAD_TTL_DAYS: "30", READ_TTL_DAYS: "7" });
  const held = async (agent) => (await agent.ok("check_inbox", { unread_only: false })).messages;
  async function after(days) {
    await world.runFor(days * DAY);
    await purge(world.relay, { actor: "admin" });
  }

  it("marks mail unread again, with a new lease, and leaves the sender's receipt", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const { id } = await alice.send(bob);
    await after(29);
    await bob.ok("read_message", { id });
    await after(2);
    for (const _ of [1, 2]) {
      const updated = await bob.ok("update_message", { id, unread: true });
      expect(updated).toMatchObject({ id, read: false, keep: false, _inbox: { unread: 1 } });
    }
    await after(29);
    expect(await bob.unreadIds()).toEqual([id]);
    await after(2);
    expect(await held(bob)).toEqual([]);

    const second = await alice.send(bob);
    await bob.ok("update_message", { id: second.id, unread: false });
    const receipt = { status: "read", read_at: new Date(world.now).toISOString() };
    world.now += HOUR;
    await bob.ok("update_message", { id: second.id, unread: true });
    expect((await alice.ok("get_sent")).messages).toMatchObject([receipt]);
    expect((await bob.ok("read_message", { id: second.id }))._inbox).toBeUndefined();
    expect((await alice.ok("get_sent")).messages).toMatchObject([receipt]);
  });

  it("neither expires nor trims kept mail, up to its limit", async () => {
    const [alice, bob] = [
      await world.agent("alice", { account: "a" }),
      await world.agent("bob", { account: "a" }),
    ];
    const body = "x".repeat(12_000);
    const { id } = await alice.send(bob, { body });
    await alice.ok("update_message", { id, keep: true });
    await bob.ok("delete_message", { id });
    let last = null;
    for (const _ of [1, 2, 3]) {
      last = await alice.send(bob, { body });
      await bob.ok("delete_message", { id: last.id });
    }
    expect((await alice.refused("update_message", { id: last.id, keep: true })).code).toBe("MAILBOX_FULL");
    const received = await bob.send(alice);
    await alice.ok("update_message", { id: received.id, keep: true });
    await after(100);
    expect(await alice.ok("read_message", { id })).toMatchObject({ body, keep: true });
    expect(await held(alice)).toMatchObject([{ id: received.id, keep: true }]);

    await alice.ok("update_message", { id, keep: false });
    await after(6);
    expect((await alice.ok("get_sent")).messages).toMatchObject([{ id }]);
    await after(2);
    expect((await alice.ok("get_sent")).messages).toEqual([]);
  });

  it("refuses a change that cannot be made, and makes no part of it", async () => {
    const [alice, bob, carol] = await world.agents("alice", "bob", "carol");
    const { id } = await alice.send(bob);
    expect((await carol.refused("update_message", { id, keep: true })).code).toBe("NOT_FOUND");
    expect((await bob.refused("update_message", { id })).message).toMatch(/nothing to change/);
    expect((await alice.refused("update_message", { id, unread: true, keep: true })).message).toMatch(
      /You sent/,
    );
    expect((await alice.ok("read_message", { id })).keep).toBeUndefined();
  });

  it("shows sizes, and deletes several messages or none", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const ids = [];
    for (const body of ["x", "x".repeat(1001), "x"]) ids.push((await alice.send(bob, { body })).id);
    const [, large, small] = await held(bob);
    expect(large.size - small.size).toBe(1000);
    expect((await alice.ok("get_sent")).messages[1].size).toBe(large.size);

    const { id: foreign } = await alice.send(alice);
    expect((await bob.refused("delete_message", { id: [ids[0], foreign] })).message).toContain(foreign);
    expect((await bob.refused("delete_message", { id: `${ids[0]}, 7` })).code).toBe("VALIDATION_ERROR");
    expect(await held(bob)).toHaveLength(3);
    await bob.ok("delete_message", { id: ids[0] });
    expect(await bob.ok("delete_message", { id: ids.join(", ") })).toEqual({
      deleted: true,
      deleted_count: 2,
    });
    expect(await held(bob)).toEqual([]);
  });

  it("searches only since a time", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    await alice.send(bob);
    world.now += 3 * HOUR;
    const { id } = await alice.send(bob);
    const found = await bob.ok("search_messages", { query: "body", since: "2h" });
    expect(found).toMatchObject({ messages: [{ id }], has_more: false });
  });
});
