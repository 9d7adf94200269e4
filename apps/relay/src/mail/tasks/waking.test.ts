import { beforeEach, expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { startReceiver } from "../../../../../test/support/receiver.ts";
import { act, idsOf, listed, teamOf } from "../../../../../test/support/team.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { Dispatcher } from "../webhooks/dispatcher.ts";

const look = (agent, args) => agent.ok("wait_for_mail", { timeout_seconds: 0, ...args });
const NOTHING = { messages: [], tasks: [] };

describeOnBothDrivers("a task's change", (driver) => {
  const world = useRelay(driver, { OUTBOUND_HOSTS: "127.0.0.1" });
  const waiters = () => expect.poll(() => world.relay.waiters.size);
  const team = {};
  beforeEach(async () => {
    Object.assign(team, await teamOf(world));
  });

  it("ends its sender's wait once, with the note, and a claim does not", async () => {
    const { planner, ann, bob, offer } = team;
    const id = await offer();
    const { cursor: before } = await look(planner);
    const waiting = planner.ok("wait_for_mail");
    await waiters().toBe(1);
    await act(ann, id, "claim");
    expect(await look(planner, { after: before })).toMatchObject({ ...NOTHING, cursor: before });
    const { note_id } = await act(ann, id, "done", "Finished");
    const { messages, tasks, cursor } = await waiting;
    expect(idsOf(messages)).toEqual([note_id]);
    expect(tasks).toMatchObject([
      { id, thread_id: id, change: "done", by: ann.address, holder: ann.address },
    ]);

    await planner.ok("read_message", { id: note_id });
    for (const agent of [planner, ann, bob]) expect(await look(agent)).toMatchObject(NOTHING);
    expect(await look(planner, { after: cursor })).toMatchObject(NOTHING);
    expect((await look(planner, { after: before })).tasks).toEqual(tasks);
  });

  it("waits in the badge for a wait whose filters match, or for a list that shows it", async () => {
    const { planner, ann, bob, offer } = team;
    const [first, second] = [await offer(), await offer()];
    await act(ann, first, "done");
    await act(bob, second, "fail");
    expect((await planner.ok("whois"))._inbox).toEqual({ unread: 0, latest: null, task_changes: 2 });
    expect(await look(planner, { from: ann.handle, thread_id: second })).toMatchObject(NOTHING);
    expect(idsOf((await look(planner, { peek: true })).tasks)).toEqual([first, second]);
    expect(idsOf((await look(planner, { from: bob.handle })).tasks)).toEqual([second]);
    expect(idsOf((await look(planner, { after: "c1_0", peek: true })).tasks)).toEqual([first]);
    expect((await planner.ok("list_tasks", { finished: true }))._inbox).toBeUndefined();
    expect(await look(planner)).toMatchObject(NOTHING);
  });

  it("offers a released task again until somebody takes it, and tells the agent that lost it", async () => {
    const { planner, ann, bob, watcher } = team;
    const { id } = await planner.send([ann, bob, watcher].map(({ handle }) => handle).join(), { task: true });
    await act(ann, id, "claim");
    const waiting = bob.ok("wait_for_mail", { from: planner.handle });
    await waiters().toBe(1);
    await act(planner, id, "release");
    expect((await waiting).tasks).toMatchObject([
      { change: "released", next: expect.stringContaining("Claim it") },
    ]);
    expect([await watcher.unreadIds(), idsOf(await listed(bob))]).toEqual([[id], [id]]);

    await act(bob, id, "claim");
    expect(await look(watcher)).toMatchObject(NOTHING);
    expect((await look(ann)).tasks).toMatchObject([
      { change: "released", state: "claimed", holder: bob.address },
    ]);
    await act(planner, id, "cancel");
    expect((await look(bob)).tasks).toMatchObject([{ change: "cancelled", next: "Do not work on it." }]);
    for (const agent of [planner, ann, watcher]) expect(await look(agent)).toMatchObject(NOTHING);
  });

  it("calls the webhooks of those it concerns", async () => {
    const { person, planner, ann, offer } = team;
    const id = await offer();
    const receiver = await startReceiver();
    for (const { handle } of [planner, ann])
      await person.ok("PUT", `/agents/${handle}/webhook`, { url: receiver.url });
    for (const action of ["claim", "done", "done"]) await act(ann, id, action);
    await new Dispatcher(world.relay, 4).drain();
    expect(receiver.calls.map(({ body }) => JSON.parse(body))).toEqual([
      {
        type: "task.done",
        timestamp: new Date(world.now).toISOString(),
        data: { agent: planner.address, id, thread_id: id, from: planner.address },
      },
    ]);
    const log = await person.ok("GET", `/agents/${planner.handle}/webhook/deliveries`);
    expect(log.items).toMatchObject([{ message_id: id, task_change: "done" }]);
  });

  it("has one winner when agents race through two relays, with notes and deletions", async () => {
    const { person, planner } = team;
    const relays = [world, await world.instance()];
    const workers = [];
    for (let at = 0; at < 6; at++) workers.push(relays[at % 2].as(await person.agent("worker")));
    const to = workers.map(({ handle }) => handle).join();
    for (let round = 0; round < (driver === "pglite" ? 2 : 15); round++) {
      const [{ id }, spare] = [
        await planner.send(to, { task: true }),
        await planner.send(to, { task: true }),
      ];
      const [replies] = await Promise.all([
        Promise.all(
          workers.map((worker, at) =>
            worker.call("update_task", {
              id,
              action: "claim",
              note: (at + round) % 3 === 0 ? "Mine" : undefined,
            }),
          ),
        ),
        ...workers.map((worker) => worker.ok("delete_message", { id: spare.id })),
      ]);
      const [winner, ...others] = workers.filter((_, at) => replies[at].result);
      expect(others).toEqual([]);
      expect(replies.flatMap(({ error }) => error ?? [])).toEqual(
        Array(5).fill(
          expect.objectContaining({ code: "TASK_TAKEN", message: expect.stringContaining(winner.address) }),
        ),
      );
      const notes = (await planner.ok("get_thread", { thread_id: id })).messages.slice(1);
      expect(idsOf(notes)).toEqual(replies.flatMap(({ result }) => result?.note_id ?? []));
      expect((await planner.ok("read_message", { id: spare.id })).task.state).toBe("failed");
    }
  });
});
