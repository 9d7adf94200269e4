import { HOUR, MINUTE } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

describeOnBothDrivers("the team screen's routes", (driver) => {
  const world = useRelay(driver);
  const hand = (from, to, subject) => from.send(to, { task: true, subject });
  const act = (agent, { id }, action) => agent.ok("update_task", { id, action });

  async function team() {
    const person = await world.person("lead");
    const get = (path) => person.ok("GET", `/team${path}`);
    return { person, get, planner: await person.agent("planner"), worker: await person.agent("worker") };
  }

  it("show each task once with its holder, and move it when it ends", async () => {
    const { get, planner, worker } = await team();
    const task = await hand(planner, `${worker.handle}, ${planner.handle}`, "Build");
    await planner.send(worker, { expects_reply: true });
    await act(worker, task, "claim");
    expect((await get("/tasks")).items).toMatchObject([
      { id: task.id, subject: "Build", from: planner.address, state: "claimed", holder: worker.address },
    ]);
    expect((await get("/agents")).items).toMatchObject([
      { tasks_held: 0, waiting: false },
      { tasks_held: 1, last_seen_at: new Date(world.now).toISOString() },
    ]);
    await act(worker, task, "done");
    expect((await get("/tasks")).items).toEqual([]);
    expect((await get("/tasks/finished")).items).toMatchObject([
      { subject: "Build", state: "done", can_cancel: false, can_release: false },
    ]);
  });

  it("call work stuck only once it has not moved for long", async () => {
    const { get, planner, worker } = await team();
    const stuck = async () =>
      (await get("/stuck")).tasks.map(({ subject, stuck }) => `${subject} ${stuck}`).sort();
    await hand(planner, worker, "A");
    await act(worker, await hand(planner, worker, "B"), "claim");
    const question = await planner.send(worker, { subject: "C", expects_reply: true });
    world.now += 14 * MINUTE;
    expect(await stuck()).toEqual([]);
    world.now += MINUTE;
    expect(await stuck()).toEqual(["A unclaimed", "C unanswered"]);
    world.now += HOUR;
    expect(await stuck()).toEqual(["A unclaimed", "B silent", "C unanswered"]);
    await worker.ok("reply", { id: question.id, body: "Yes" });
    expect(await stuck()).toEqual(["A unclaimed"]);
  });

  it("lead to the person's own copy for as long as it is theirs to act on", async () => {
    const { person, get, planner } = await team();
    await planner.send("human", { task: true });
    const { id } = await planner.send("human", { expects_reply: true });
    world.now += HOUR;
    const copies = async () =>
      (await get("/stuck")).tasks.map(({ stuck, copy }) => `${stuck} ${copy.handle}`).sort();
    expect(await copies()).toEqual(["unanswered human", "unclaimed human"]);
    await person.ok("POST", "/agents/human/tools/delete_message", { id });
    expect(await copies()).toEqual([`unanswered ${planner.handle}`, "unclaimed human"]);
  });

  it("list a full mailbox and a stopped loop as stuck", async () => {
    const strict = await world.instance({ LOOP_LIMIT: "1", DEFAULT_QUOTA_BYTES: "9000" });
    const person = await strict.person("lead");
    const [full, looper] = [await person.agent("full"), await person.agent("looper")];
    await person.agent("sound");
    for (const _ of [1, 2]) await looper.trySend(full, { body: "x".repeat(5_000) });
    for (const _ of [1, 2]) await looper.trySend("echo");
    expect((await person.ok("GET", "/team/stuck")).agents).toMatchObject([
      { handle: full.handle, refusing: { from: looper.address } },
      { handle: looper.handle, loop: { to: "echo@agentmail" } },
    ]);
  });

  it("let the person hand out, release and cancel, and no other account", async () => {
    const { person, get, worker } = await team();
    const order = { to: "everyone", subject: "Ship", body: "Ship", task: true };
    const { result: task } = await person.ok("POST", "/agents/human/tools/send_message", order);
    await act(worker, task, "claim");
    expect((await get("/tasks")).items).toMatchObject([
      { subject: "Ship", from: "human@agentmail", copy: { handle: "human" }, can_release: true },
    ]);
    const outsider = await world.person("outsider");
    expect((await outsider.ok("GET", "/team/tasks")).items).toEqual([]);
    for (const [action, state] of [
      ["release", "open"],
      ["cancel", "cancelled"],
    ]) {
      const path = `/team/tasks/${task.id}/${action}`;
      expect((await outsider.refused("POST", path, {})).code).toBe("NOT_FOUND");
      expect((await person.ok("POST", path, {})).state).toBe(state);
    }
  });

  it("show no passphrase mail's subject even while it is unlocked, nor another account's presence", async () => {
    const { get, planner } = await team();
    const keeper = await world.person("keeper");
    const passphrase = "a passphrase of some length";
    const sealed = await keeper.agent("sealed", { passphrase });
    await sealed.ok("unlock_keychain", { passphrase });
    await act(sealed, await hand(planner, sealed, "Secret"), "claim");
    expect((await get("/tasks")).items).toMatchObject([{ subject: "Secret", holder_last_seen_at: null }]);
    expect((await keeper.ok("GET", "/team/tasks")).items).toMatchObject([
      { subject: null, can_release: true, can_cancel: false },
    ]);
  });

  it("page through many tasks, and refuse a broken cursor", async () => {
    const { person, get, planner, worker } = await team();
    for (let count = 0; count < 52; count++) await hand(planner, worker, `Task ${count}`);
    const first = await get("/tasks");
    const second = await get(`/tasks?after=${first.next_after}`);
    expect(new Set([...first.items, ...second.items].map(({ subject }) => subject)).size).toBe(52);
    expect([second.items.length, second.next_after]).toEqual([2, null]);
    expect((await person.refused("GET", "/team/tasks?after=x")).code).toBe("VALIDATION_ERROR");
  });
});
