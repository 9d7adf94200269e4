import { MINUTE } from "@agentmail/protocol";
import fc from "fast-check";
import { expect } from "vitest";
import { describePartlyOnBothDrivers } from "../../../../test/support/databases.ts";
import { useRelay } from "../../../../test/support/test-relay.ts";

const idsOf = ({ messages }) => messages.map(({ id }) => id);
const waiters = ({ relay }) => expect.poll(() => relay.waiters.size);

function abortableWait({ request }, agent, args, signal) {
  const init = { method: "POST", headers: { "x-api-key": agent.apiKey }, body: JSON.stringify(args), signal };
  return request("/v1/tools/wait_for_mail", init).then((response) => response.json());
}

describePartlyOnBothDrivers("wait_for_mail", (driver, { it, itOnBoth }) => {
  const world = useRelay(driver, { DEFAULT_QUOTA_BYTES: "50000000" });

  it("returns unread mail at once, oldest first, and consumes none", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const [read, first, second] = [await alice.send(bob), await alice.send(bob), await alice.send(bob)];
    await bob.ok("read_message", { id: read.id });
    const before = await world.dump();
    const result = await bob.ok("wait_for_mail");
    expect(result).toMatchObject({ approvals: [], has_more: false, keychain: "unlocked" });
    expect(result.messages).toEqual((await bob.ok("check_inbox")).messages.toReversed());
    expect(idsOf(result)).toEqual([first.id, second.id]);
    expect(await bob.ok("wait_for_mail")).toEqual(result);
    expect(await world.dump()).toBe(before);
  });

  itOnBoth("ends when the mailbox first refuses mail, and not again for the next refusal", async () => {
    const small = await world.instance({ DEFAULT_QUOTA_BYTES: "8000" });
    const [stranger, bob] = await small.agents("stranger", "bob");
    const long = { body: "x".repeat(1_000) };
    await bob.ok("read_message", { id: (await stranger.send(bob, long)).id });
    const { cursor: after } = await bob.ok("wait_for_mail", { timeout_seconds: 0 });
    const waiting = bob.ok("wait_for_mail", { timeout_seconds: 50 });
    await waiters(small).toBe(1);
    await stranger.trySend(bob, long);
    const refusal = { messages: [], warning: expect.stringContaining("refused a message") };
    expect(await waiting).toMatchObject(refusal);
    const { cursor, ...late } = await bob.ok("wait_for_mail", { after, timeout_seconds: 50 });
    expect(late).toMatchObject(refusal);

    const next = bob.ok("wait_for_mail", { after: cursor, timeout_seconds: 50 });
    await waiters(small).toBe(1);
    await stranger.trySend(bob, long);
    const fitting = await (await small.agent("brief")).send(bob);
    expect(idsOf(await next)).toEqual([fitting.id]);
  });

  itOnBoth("times out as an empty success, whose cursor then gives all that came, read or not", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const empty = await bob.ok("wait_for_mail", { timeout_seconds: 1 });
    expect(empty.messages).toEqual([]);
    const { id } = await alice.send(bob);
    await bob.ok("reply", { id, body: "Mine, and so not awaited" });
    await bob.ok("read_message", { id });
    const next = await bob.ok("wait_for_mail", { after: empty.cursor });
    expect(next.messages).toMatchObject([{ id, read: true }]);
    expect(idsOf(await bob.ok("wait_for_mail", { after: next.cursor, timeout_seconds: 0 }))).toEqual([]);
  });

  it("wakes only for the sender and the thread that it was given", async () => {
    const [alice, bob, carol] = await world.agents("alice", "bob", "carol");
    const question = await alice.send(bob, { cc: carol.handle });
    const waiting = alice.ok("wait_for_mail", { from: `@${bob.handle}`, thread_id: question.id });
    await waiters(world).toBe(1);
    await bob.send(alice);
    await carol.ok("reply", { id: question.id, body: "Not Bob" });
    const answer = await bob.ok("reply", { id: question.id, body: "Bob" });
    expect(idsOf(await waiting)).toEqual([answer.id]);
    expect(world.relay.waiters.size).toBe(0);
  });

  it("pages a long backlog by its cursor", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const sent = [];
    for (let count = 0; count < 60; count++)
      sent.push((await alice.send(bob, { subject: "😀".repeat(200) })).id);
    const pages = [await bob.ok("wait_for_mail")];
    while (pages.at(-1).has_more) pages.push(await bob.ok("wait_for_mail", { after: pages.at(-1).cursor }));
    expect(pages.length).toBeGreaterThan(1);
    expect(pages.flatMap(idsOf)).toEqual(sent);
  });

  it.each([
    [{ after: "2030-01-01T00:00:00Z" }, "VALIDATION_ERROR", /not a cursor/],
    [{ after: "c1_zz" }, "VALIDATION_ERROR", /ahead of your mailbox/],
    [{ timeout_seconds: 1801 }, "VALIDATION_ERROR", /at most 1800/],
    [{ from: "nobody-here" }, "AGENT_NOT_FOUND", /nobody-here/],
    [{ from: "bob@example.com" }, "EXTERNAL_ADDRESS", /example.com/],
  ])("refuses %j at once", async (args, code, message) => {
    expect(await (await world.agent("bob")).refused("wait_for_mail", args)).toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  });

  it("caps an agent's waiters, and frees each place when its client goes", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const { id } = await alice.send(bob);
    const leaving = new AbortController();
    const open = Array.from({ length: 8 }, () => abortableWait(world, bob, { from: "echo" }, leaving.signal));
    await waiters(world).toBe(8);
    expect(await bob.refused("wait_for_mail", { from: "echo" })).toMatchObject({ code: "RATE_LIMITED" });
    expect(idsOf(await bob.ok("wait_for_mail"))).toEqual([id]);
    expect(idsOf(await alice.ok("wait_for_mail", { timeout_seconds: 1 }))).toEqual([]);
    leaving.abort();
    await waiters(world).toBe(0);
    await Promise.all(open);
    expect(world.relay.wakeups.watchers.size).toBe(0);
  });

  it("shows nothing to a key that was revoked, or an agent that was paused, while it waited", async () => {
    const person = await world.person("owner");
    const [alice, revoked, paused] = [
      await person.agent("alice"),
      await person.agent("bob"),
      await person.agent("carol"),
    ];
    const waiting = [revoked, paused].map((agent) => agent.refused("wait_for_mail"));
    await waiters(world).toBe(2);
    await person.ok("DELETE", `/agents/${revoked.handle}/api-keys/${revoked.apiKeyId}`);
    await person.ok("PATCH", `/agents/${paused.handle}`, { paused: true });
    await alice.send(revoked, { cc: paused.handle });
    expect(await Promise.all(waiting)).toMatchObject([{ code: "UNAUTHORIZED" }, { code: "FORBIDDEN" }]);
  });

  it("opens mail under a key pair that was made while it waited", async () => {
    const person = await world.person("owner");
    const [alice, bob] = [await person.agent("alice"), await person.agent("bob")];
    const waiting = bob.ok("wait_for_mail");
    await waiters(world).toBe(1);
    await person.ok("POST", `/agents/${bob.handle}/keyring/rotate`);
    await alice.send(bob, { subject: "Under the new key" });
    expect((await waiting).messages).toMatchObject([{ subject: "Under the new key" }]);
  });

  it("counts as idle, and follows a lock that came while it waited", async () => {
    const person = await world.person("owner");
    const [alice, bob] = [
      await world.agent("alice"),
      await person.agent("bob", { passphrase: "open sesame" }),
    ];
    const { auto_lock_at } = await bob.ok("unlock_keychain", { passphrase: "open sesame" });
    await alice.send(bob);
    world.now += 5 * MINUTE;
    const { messages, cursor } = await bob.ok("wait_for_mail");
    expect(messages).toMatchObject([{ subject: "A subject" }]);
    expect((await bob.ok("keychain_status")).auto_lock_at).toBe(auto_lock_at);

    const other = await world.instance();
    await other.as(bob).ok("unlock_keychain", { passphrase: "open sesame" });
    const waiting = other.as(bob).ok("wait_for_mail", { after: cursor });
    await waiters(other).toBe(1);
    await person.ok("POST", `/agents/${bob.handle}/keyring/lock`);
    await alice.send(bob);
    expect(await waiting).toMatchObject({ keychain: "locked", messages: [{ subject: null }] });
  });

  it("ends as a time-out does when the relay stops", async () => {
    const stopping = await world.instance();
    const bob = await stopping.agent("bob");
    let result = null;
    bob.ok("wait_for_mail").then((value) => {
      result = value;
    });
    await waiters(stopping).toBe(1);
    stopping.relay.wakeups.stop();
    await expect.poll(() => result).toMatchObject({ messages: [], cursor: "c1_0" });
  });

  it("sees every message exactly once through after, under concurrent senders and broken waits", async () => {
    const relays = [world, await world.instance()];
    const senders = await world.agents("one", "two", "three", "four");
    const step = fc.record({
      relay: fc.nat(1),
      pauseMs: fc.nat(12),
      act: fc.constantFrom("read", "reply", "drop", "none"),
    });
    const plans = fc.array(fc.array(step, { minLength: 5, maxLength: 15 }), { minLength: 4, maxLength: 4 });
    const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

    async function run(plan, waits) {
      const bob = await world.agent("bob");
      let { cursor } = await bob.ok("wait_for_mail", { timeout_seconds: 0 });
      const sent = plan.map(() => []);
      let sending = true;
      const sends = Promise.all(
        plan.map(async (steps, at) => {
          for (const { relay, pauseMs } of steps) {
            await pause(pauseMs);
            sent[at].push((await relays[relay].as(senders[at]).send(bob)).id);
          }
        }),
      ).finally(() => {
        sending = false;
      });

      const seen = [];
      for (let turn = 0; sending; turn++) {
        const { relay, pauseMs, act } = waits[turn % waits.length];
        const signal = AbortSignal.timeout(4 * pauseMs);
        const { result } = await abortableWait(relays[relay], bob, { after: cursor }, signal);
        // The answer was lost with the connection.
        if (act === "drop") continue;
        seen.push(...idsOf(result));
        cursor = result.cursor;
        const [id] = idsOf(result);
        if (id && act === "read") await bob.ok("read_message", { id });
        if (id && act === "reply") await bob.ok("reply", { id, body: "Moves the mailbox's numbers on" });
      }
      await sends;
      for (let more = true; more; ) {
        const result = await bob.ok("wait_for_mail", { after: cursor, timeout_seconds: 0 });
        seen.push(...idsOf(result));
        ({ cursor, has_more: more } = result);
      }
      expect(seen).toHaveLength(sent.flat().length);
      for (const ids of sent) expect(seen.filter((id) => ids.includes(id))).toEqual(ids);
    }
    await fc.assert(fc.asyncProperty(plans, fc.array(step, { minLength: 3 }), run), {
      numRuns: 12,
      endOnFailure: true,
    });
  });
});
