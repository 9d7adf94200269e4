import { createHmac } from "node:crypto";
import { DAY } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { loadServerKeyring } from "../../identity/custody/stored-keys.ts";
import { purge } from "../../operator/retention/purge.ts";
import { rotateServerKeys } from "../../owner/agents/change-keys.ts";

const KEY = { idempotency_key: "order-17" };

describeOnBothDrivers("idempotency", (driver) => {
  const world = useRelay(driver);

  it("stores one message for many simultaneous tries on two relays", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const senders = [alice, (await world.instance()).as(alice)];
    const results = await Promise.all(Array.from({ length: 12 }, (_, at) => senders[at % 2].send(bob, KEY)));
    const [original, ...others] = results.toSorted((a, b) => a.idempotent_replay - b.idempotent_replay);
    expect(original.idempotent_replay).toBe(false);
    for (const other of others) expect(other).toEqual({ ...original, idempotent_replay: true });
    expect(await bob.unreadIds()).toEqual([original.id]);
  });

  it("lets one of several simultaneous contents win", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const replies = await Promise.all(["a", "b", "c"].map((body) => alice.trySend(bob, { ...KEY, body })));
    expect(replies.filter(({ error }) => error?.code === "IDEMPOTENCY_CONFLICT")).toHaveLength(2);
    expect(await bob.unreadIds()).toHaveLength(1);
  });

  it("sees through another spelling, and notices every real change", async () => {
    const [alice, bob, carol] = await world.agents("alice", "bob", "carol");
    const { id } = await alice.send(bob, KEY);
    expect((await alice.send(`Bob <${bob.address}>`, KEY)).id).toBe(id);
    for (const change of [
      { to: carol.handle },
      { cc: carol.handle },
      { subject: "x" },
      { body: "x" },
      { thread_id: id },
      { in_reply_to: id },
    ]) {
      expect((await alice.trySend(bob, { ...KEY, ...change })).error.code).toBe("IDEMPOTENCY_CONFLICT");
    }
  });

  it("recognises a reply after a key rotation, and after both messages are erased", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const parent = await alice.send(bob);
    const args = { id: parent.id, body: "b", ...KEY };
    const { _inbox, ...answer } = await bob.ok("reply", args);
    for (const agent of [alice, bob]) {
      for (const { id } of [parent, answer]) await agent.ok("delete_message", { id });
    }
    await rotateServerKeys(world.relay, "admin", bob.handle);
    world.now += 6 * DAY;
    expect((await purge(world.relay, { actor: "admin" })).erased_messages).toBe(2);
    expect(await bob.ok("reply", args)).toEqual({ ...answer, idempotent_replay: true });
    expect((await bob.refused("reply", { ...args, reply_all: true })).code).toBe("IDEMPOTENCY_CONFLICT");
  });

  it("stores the record that docs/internals/envelope.md describes, so that a retry survives an upgrade", async () => {
    const [alice, bob, carol] = await world.agents("alice", "bob", "carol");
    await alice.send(`${carol.handle}, ${bob.handle}`, { ...KEY, cc: bob.handle, subject: "s", body: "b" });
    const { digestSecret } = await loadServerKeyring(world.relay, alice.handle);
    const hmac = (purpose) => createHmac("sha256", digestSecret).update(`agentmail/v1/${purpose}\0`);
    const key = hmac("idempotency-key").update("order-17").digest();
    const content = `["send_message",["${bob.handle}","${carol.handle}"],[],"s","b",null,null]`;
    const digest = hmac("idempotency-digest").update(key).update(content).digest("hex");
    expect(
      await world.query(
        sql`select encode(digest, 'hex') as digest from agentmail.idempotency_records where key = ${key}`,
      ),
    ).toEqual([{ digest }]);
  });

  it("does not spend a key on a refused send, and forgets one after seven days", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    expect((await alice.trySend("nobody", KEY)).error.code).toBe("AGENT_NOT_FOUND");
    await alice.send(bob, KEY);
    await world.runFor(7 * DAY + 1);
    await purge(world.relay, { actor: "admin" });
    expect((await alice.send(bob, KEY)).idempotent_replay).toBe(false);
  });
});
