import { MINUTE } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";

describeOnBothDrivers("the loop brake", (driver) => {
  const world = useRelay(driver, { LOOP_LIMIT: "3" });

  /** Each passes a message to the next, until one is refused. */
  async function goRound(agents, pass) {
    let last = null;
    for (let sent = 0; sent < 50; sent++) {
      const { result, error } = await pass(
        agents[sent % agents.length],
        agents[(sent + 1) % agents.length],
        last,
      );
      if (error) return { sent, ...error };
      last = result;
    }
  }

  it("stops two agents that answer each other, and says to ask a human", async () => {
    const pass = (from, to, last) =>
      last ? from.call("reply", { id: last.id, body: "Thanks" }) : from.trySend(to);
    expect(await goRound(await world.agents("alice", "bob"), pass)).toMatchObject({
      sent: 6,
      code: "LOOP_DETECTED",
      message: expect.stringMatching(/Stop.*ask your human/),
      retry_after: 600,
    });
  });

  it("stops a ring of three that opens a new thread each time and deletes what it gets", async () => {
    async function pass(from, to, last) {
      if (last) await from.ok("delete_message", { id: last.id });
      await purge(world.relay, { actor: "relay" });
      return from.trySend(to);
    }
    expect(await goRound(await world.agents("one", "two", "three"), pass)).toMatchObject({
      sent: 9,
      code: "LOOP_DETECTED",
    });
  });

  it("lets one-way reports pass, whatever their sender received before them", async () => {
    const [worker, planner] = await world.agents("worker", "planner");
    for (let round = 0; round < 2; round++) {
      await planner.send(worker);
      for (let count = 0; count < 10; count++) await worker.send(planner);
    }
    expect(await planner.unreadIds()).toHaveLength(20);
  });

  it("stops a pair that reports to a third agent before each answer", async () => {
    const [alice, bob, log] = await world.agents("alice", "bob", "log");
    const pass = (from, to) => from.trySend(log).then(() => from.trySend(to));
    expect(await goRound([alice, bob], pass)).toMatchObject({ sent: 6, code: "LOOP_DETECTED" });
  });

  it("lets a planner hand out task after task, and get reports and results back", async () => {
    const [planner, worker] = await world.agents("planner", "worker");
    for (let round = 0; round < 5; round++) {
      const { id } = await planner.send(worker, { task: true });
      await worker.send(planner);
      await worker.ok("update_task", { id, action: "done", note: "Here it is" });
    }
    expect((await planner.ok("list_tasks", { finished: true })).tasks).toHaveLength(5);
  });

  it("stops a ring that passes tasks round, and a task that fails for ever", async () => {
    const ending = (action, note) => async (from, to) => {
      const sent = await from.trySend(to, { task: true });
      const ended = sent.result && (await to.call("update_task", { id: sent.result.id, action, note }));
      return ended?.error ? ended : sent;
    };
    const ring = await world.agents("one", "two", "three");
    expect((await goRound(ring, ending("done"))).code).toBe("LOOP_DETECTED");
    const [planner, worker] = await world.agents("planner", "worker");
    expect((await goRound([planner], () => ending("fail", "No")(planner, worker))).code).toBe(
      "LOOP_DETECTED",
    );
  });

  it("counts within a sliding window, for each pair, copies too, and no retry or refusal", async () => {
    const [alice, bob, carol] = await world.agents("alice", "bob", "carol");
    const prompt = async () => (await world.agent("other")).send(alice);
    await alice.send(bob, { idempotency_key: "first" });
    world.now += 4 * MINUTE;
    await prompt();
    await alice.send(carol, { cc: bob.handle });
    await prompt();
    await alice.send(bob);
    await prompt();
    expect((await alice.trySend(carol, { cc: bob.handle })).error).toMatchObject({
      retry_after: 360,
      message: expect.stringContaining(bob.address),
    });
    expect(await carol.unreadIds()).toHaveLength(1);
    expect((await alice.send(bob, { idempotency_key: "first" })).idempotent_replay).toBe(true);
    await alice.send(carol);
    await bob.send(alice);

    world.now += 6 * MINUTE;
    await alice.send(bob);
    await prompt();
    expect((await alice.trySend(bob)).error.retry_after).toBe(240);
    world.now += 11 * MINUTE;
    await purge(world.relay, { actor: "relay" });
    expect(await world.query(sql`select 1 from agentmail.recent_sends`)).toEqual([]);
  });

  it("holds exactly across relays, under concurrent sends", async () => {
    const relays = [world, await world.instance()];
    const alice = await world.agent("alice");
    const replies = await Promise.all(
      Array.from({ length: 12 }, (_, at) => relays[at % 2].as(alice).trySend(alice)),
    );
    expect(replies.filter(({ result }) => result)).toHaveLength(3);
  });

  it("shows the owner once, who can release it", async () => {
    const person = await world.person("owner");
    const alice = await person.agent("alice");
    const path = `/agents/${alice.handle}`;
    for (let count = 0; count < 6; count++) await alice.trySend("echo");
    expect(await alice.unreadIds()).toHaveLength(3);
    expect((await person.ok("GET", "/agents")).items[0].loop).toEqual({
      to: "echo@agentmail",
      at: new Date(world.now).toISOString(),
    });
    const { entries } = await person.ok("GET", "/activity");
    expect(entries.filter(({ action }) => action === "message.loop")).toHaveLength(1);

    await person.ok("DELETE", `${path}/loop`);
    expect((await person.ok("GET", path)).loop).toBeNull();
    await alice.send("echo");
  });
});
