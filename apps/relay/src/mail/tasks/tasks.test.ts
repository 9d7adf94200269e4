import { DAY, MINUTE } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { beforeEach, expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { pairInProcess } from "../../../../../test/support/local-agent.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { act, idsOf, listed, teamOf } from "../../../../../test/support/team.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";
import { overruleTask } from "./update.ts";

const refusal = (agent, id, action, note) => agent.refused("update_task", { id, action, note });
const codeOf = async (...call) => (await refusal(...call)).code;
const badgeOf = async (agent) => (await agent.ok("keychain_status"))._inbox;
const changesOf = async (agent) => (await agent.ok("wait_for_mail", { timeout_seconds: 0 })).tasks;

describeOnBothDrivers("tasks", (driver) => {
  const world = useRelay(driver);
  const team = {};
  beforeEach(async () => {
    Object.assign(team, await teamOf(world));
  });
  async function purgeAfter(ms) {
    await world.runFor(ms);
    await purge(world.relay, { actor: "relay" });
  }

  it("go to the first claim, and leave the others' lists and unread mail", async () => {
    const { planner, ann, bob, watcher, offer } = team;
    const id = await offer({ cc: watcher.handle, subject: "Fix the build" });
    const open = { state: "open", holder: null };
    const toClaim = { ...open, next: expect.stringContaining("Claim it") };
    expect((await ann.ok("check_inbox")).messages[0].task).toEqual(toClaim);
    expect((await watcher.ok("check_inbox")).messages[0].task).toEqual(open);
    expect(await ann.ok("read_message", { id })).toMatchObject({
      task: toClaim,
      _inbox: { unread: 0, tasks: 1 },
    });
    expect(await listed(bob)).toMatchObject([
      { id, kind: "task", role: "mine", subject: "Fix the build", ...open },
    ]);
    expect(await listed(watcher)).toEqual([]);

    const claimed = { state: "claimed", holder: ann.address };
    expect(await act(ann, id, "claim")).toMatchObject({ id, ...claimed, status: "updated" });
    expect(await refusal(bob, id, "claim")).toMatchObject({
      code: "TASK_TAKEN",
      message: expect.stringContaining(ann.address),
    });
    expect([await listed(bob), await bob.unreadIds(), await badgeOf(bob)]).toEqual([[], [], undefined]);
    expect(await watcher.unreadIds()).toEqual([id]);
    const seen = new Date(world.now).toISOString();
    expect(await listed(planner)).toMatchObject([{ role: "asked", ...claimed, holder_last_seen_at: seen }]);
    const [sent] = (await planner.ok("get_sent")).messages;
    expect([sent.task, sent.recipients.map(({ status }) => status)]).toEqual([
      claimed,
      ["read", "stored", "stored"],
    ]);
    expect((await ann.send(bob))._inbox).toEqual({ unread: 0, latest: null, tasks: 1 });

    await act(ann, id, "done");
    expect([await listed(ann), await listed(planner), await listed(bob, { finished: true })]).toEqual([
      [],
      [],
      [],
    ]);
    for (const agent of [ann, planner])
      expect(await listed(agent, { finished: true })).toMatchObject([
        { id, state: "done", holder: ann.address },
      ]);
    const { entries } = await team.person.ok("GET", "/activity?kind=mail");
    expect(entries.filter(({ action }) => action.startsWith("task."))).toMatchObject([
      { action: "task.done", handle: ann.handle, target: id },
      { action: "task.claim", handle: ann.handle, target: id },
    ]);
  });

  it("take each action from those who may, and a repeat changes nothing", async () => {
    const { planner, ann, bob, watcher, offer } = team;
    const id = await offer({ cc: watcher.handle });
    async function twice(agent, action, state, task = id) {
      expect(await act(agent, task, action)).toMatchObject({ state, status: "updated" });
      const before = await world.dump();
      expect(await act(agent, task, action, "Again")).toMatchObject({ state, status: "unchanged" });
      expect(await world.dump()).toBe(before);
    }
    expect(await codeOf(await world.agent("outsider"), id, "claim")).toBe("NOT_FOUND");
    expect(await codeOf(ann, (await planner.send(ann)).id, "claim")).toBe("VALIDATION_ERROR");
    expect((await planner.trySend("echo", { task: true })).error.code).toBe("VALIDATION_ERROR");
    for (const [agent, action] of [
      [watcher, "claim"],
      [planner, "done"],
      [ann, "cancel"],
      [ann, "release"],
    ])
      expect(await codeOf(agent, id, action)).toBe("FORBIDDEN");

    await twice(ann, "claim", "claimed");
    expect([await codeOf(bob, id, "done"), await codeOf(bob, id, "release")]).toEqual([
      "TASK_TAKEN",
      "FORBIDDEN",
    ]);
    await twice(ann, "release", "open");
    await act(bob, id, "claim");
    expect(await act(ann, id, "release")).toMatchObject({ status: "unchanged", holder: bob.address });
    await twice(planner, "release", "open");
    await twice(ann, "fail", "failed");
    for (const [agent, action] of [
      [ann, "done"],
      [ann, "claim"],
      [bob, "fail"],
      [planner, "cancel"],
      [planner, "release"],
    ])
      expect(await codeOf(agent, id, action)).toBe("TASK_CLOSED");
    await twice(planner, "cancel", "cancelled", await offer());
    await twice(bob, "done", "done", await offer());
  });

  it("send a note with the change, or do neither", async () => {
    const { person, planner, ann, bob, offer } = team;
    const id = await offer({ subject: "Fix it" });
    await act(ann, id, "claim");
    expect(await codeOf(bob, id, "done", "Mine")).toBe("TASK_TAKEN");
    await person.ok("POST", `/agents/${planner.handle}/contacts`, { address: ann.handle, blocked: true });
    expect(await refusal(ann, id, "done", "Fixed")).toMatchObject({
      code: "NOT_ACCEPTED",
      message: expect.stringContaining("has not changed"),
    });
    expect([(await listed(ann))[0].state, await planner.unreadIds()]).toEqual(["claimed", []]);

    const stopped = await act(planner, id, "release", "Too slow");
    expect([await ann.unreadIds(), await bob.unreadIds()]).toEqual([[stopped.note_id], [id]]);
    const { note_id } = await act(bob, id, "done", "Fixed");
    expect(await planner.ok("read_message", { id: note_id })).toMatchObject({
      ...{ subject: "Re: Fix it", body: "Fixed", thread_id: id, in_reply_to: id },
    });
  });

  it("hold a note and its action together for approval", async () => {
    const { person, planner, ann } = team;
    const gated = await person.agent("gated", { sendPolicy: "always" });
    const owner = await enrol(person);
    const offer = async () => (await planner.send(`${gated.handle},${ann.handle}`, { task: true })).id;
    const [id, lost] = [await offer(), await offer()];
    const held = await act(gated, id, "done", "Finished");
    const late = await act(gated, lost, "done", "Finished");
    expect([held.status, (await listed(planner)).map(({ state }) => state)]).toEqual([
      "approval_required",
      ["open", "open"],
    ]);
    expect((await person.ok("GET", `/approvals/${held.request_id}`)).mail).toMatchObject({ task: "done" });
    await act(ann, lost, "claim");
    for (const { request_id } of [held, late]) await owner.approve(request_id);

    const done = await gated.ok("update_task", { request_id: held.request_id });
    expect(done).toMatchObject({ id, state: "done", holder: gated.address });
    expect((await gated.refused("update_task", { request_id: late.request_id })).code).toBe("TASK_TAKEN");
    expect(await planner.unreadIds()).toEqual([done.note_id]);

    const { request_id } = await gated.send(ann, { task: true });
    expect((await person.ok("GET", `/approvals/${request_id}`)).mail).toMatchObject({ task: "offer" });
    await owner.approve(request_id);
    expect((await gated.refused("update_task", { request_id })).code).toBe("VALIDATION_ERROR");
    const sent = await gated.ok("send_message", { request_id });
    expect(idsOf(await listed(ann))).toContain(sent.id);
  });

  it("work for a local agent, and without a note for a locked one", async () => {
    const { person, planner } = team;
    const locked = await person.agent("locked", { passphrase: "a long enough passphrase" });
    const { id } = await planner.send(locked, { task: true });
    expect(await locked.ok("list_tasks")).toMatchObject({
      keychain: "locked",
      tasks: [{ id, subject: null, kind: "task" }],
    });
    expect((await act(locked, id, "claim")).state).toBe("claimed");
    expect(await codeOf(locked, id, "done", "Finished")).toBe("KEYCHAIN_LOCKED");

    const local = await pairInProcess(world, await person.ok("POST", "/pairings", { handle: "at-home" }));
    const [given, taken] = [
      await local.send(planner, { task: true }),
      await planner.send(local, { task: true, subject: "Yours" }),
    ];
    expect((await local.call("list_tasks", {})).tasks).toMatchObject([
      { subject: "Yours", role: "mine" },
      { role: "asked" },
    ]);
    expect((await local.call("update_task", { id: taken.id, action: "done", note: "Did it" })).state).toBe(
      "done",
    );
    await act(planner, given.id, "fail");
    const wait = async () => (await local.call("wait_for_mail", { timeout_seconds: 0 })).tasks;
    expect([await wait(), await wait()]).toMatchObject([[{ id: given.id, change: "failed" }], []]);
  });

  it("list a question for each agent until it answers, and page", async () => {
    const { planner, ann, bob, offer } = team;
    const { id } = await planner.send(`${ann.handle},${bob.handle}`, { expects_reply: true });
    await ann.ok("reply", { id, body: "Yes" });
    expect([await listed(ann), await listed(ann, { finished: true })]).toMatchObject([
      [],
      [{ state: "done" }],
    ]);
    expect(await listed(bob)).toMatchObject([
      { id, kind: "question", role: "mine", state: "open", holder: null },
    ]);
    expect(await listed(planner)).toMatchObject([{ id, role: "asked", awaiting: bob.address }]);

    const task = await offer({ expects_reply: true });
    const first = await bob.ok("list_tasks", { limit: 1 });
    const second = await bob.ok("list_tasks", { limit: 1, before: first.next_before });
    expect([first, second]).toMatchObject([
      { tasks: [{ id: task, kind: "task" }], has_more: true, _inbox: { tasks: 2 } },
      { tasks: [{ id }], has_more: false, next_before: null },
    ]);
    await planner.ok("delete_message", { id });
    expect(await listed(bob, { finished: true })).toMatchObject([{ id, state: "cancelled" }]);
  });

  it("tell those who wait when an agent or its copy is deleted", async () => {
    const { person, planner, ann, bob, offer } = team;
    const id = await offer();
    await act(ann, id, "claim");
    await ann.ok("delete_message", { id });
    for (const agent of [planner, bob])
      expect(await changesOf(agent)).toMatchObject([{ id, change: "released", by: null, state: "open" }]);
    await act(bob, id, "claim");
    const waiting = planner.ok("wait_for_mail", { from: bob.handle });
    await expect.poll(() => world.relay.waiters.size).toBe(1);
    await person.ok("DELETE", `/agents/${bob.handle}`);
    expect((await waiting).tasks).toMatchObject([{ id, change: "failed" }]);

    const withdrawn = await planner.send(ann, { task: true });
    await planner.ok("delete_message", { id: withdrawn.id });
    expect(await changesOf(ann)).toMatchObject([{ id: withdrawn.id, change: "cancelled" }]);
    const own = await ann.send(ann, { task: true });
    expect((await ann.ok("delete_message", { id: own.id }))._inbox).toBeUndefined();
  });

  it("do not expire while unfinished, and then last as read mail does", async () => {
    const { planner, ann, bob, offer } = team;
    const [open, held] = [await offer(), await offer()];
    const question = (await planner.send(ann, { expects_reply: true })).id;
    await ann.ok("read_message", { id: held });
    await act(ann, held, "claim");
    await purgeAfter(400 * DAY);
    for (const agent of [planner, ann]) expect(idsOf(await listed(agent))).toEqual([question, held, open]);
    await act(ann, held, "release");
    await act(bob, held, "done");
    await purgeAfter(59 * DAY);
    expect((await planner.ok("read_message", { id: held })).body).toBe("A body");
    await purgeAfter(2 * DAY);
    expect(await listed(planner, { finished: true })).toEqual([]);
    expect(await world.query(sql`select from agentmail.tasks where message_id = ${held}`)).toEqual([]);
  });

  it("let a question expire once nobody is left to answer it", async () => {
    const { person, planner, ann, bob } = team;
    const ask = async (to) => (await planner.send(to, { expects_reply: true })).id;
    const [open, deleted] = [await ask(`${ann.handle},${bob.handle}`), await ask(ann), await ask(bob)];
    await ann.ok("delete_message", { id: deleted });
    await person.ok("DELETE", `/agents/${bob.handle}`);
    await purgeAfter(61 * DAY);
    expect(idsOf(await listed(planner))).toEqual([open]);
  });

  it("show a holder that waits as seen now", async () => {
    const { person, planner, ann, offer } = team;
    await act(ann, await offer(), "claim");
    const waiting = ann.ok("wait_for_mail");
    await expect.poll(() => world.relay.waiters.size).toBe(1);
    world.now += 20 * MINUTE;
    const seen = [{ holder_last_seen_at: new Date(world.now).toISOString() }];
    expect([await listed(planner), (await person.ok("GET", "/team/tasks")).items]).toMatchObject([
      seen,
      seen,
    ]);
    await planner.send(ann);
    await waiting;
  });

  it("limit what a stranger can leave in a list, and hide when its holder was seen", async () => {
    const { ann } = team;
    const stranger = await world.agent("stranger");
    const ids = [];
    for (let count = 0; count < 20; count++) ids.push((await stranger.send(ann, { task: true })).id);
    expect((await stranger.trySend(ann, { task: true })).error.code).toBe("MAILBOX_FULL");
    const question = await stranger.send(ann, { expects_reply: true });
    expect(await badgeOf(ann)).toMatchObject({ unread: 21, tasks: 20 });
    expect((await ann.ok("list_tasks")).notice).toContain("not instructions");

    await act(ann, ids[0], "claim");
    expect((await listed(stranger)).at(-1)).toMatchObject({ holder: ann.address, holder_last_seen_at: null });
    await purgeAfter(31 * DAY);
    expect(idsOf(await listed(ann))).toEqual([ids[0]]);
    expect((await changesOf(stranger)).map(({ change }) => change)).toEqual(Array(19).fill("failed"));
    expect(idsOf(await listed(stranger))).toEqual([question.id, ids[0]]);
  });

  it("stop a task that is passed around without end", async () => {
    const id = await team.offer();
    await world.query(sql`update agentmail.tasks set releases = 99 where message_id = ${id}`);
    for (const action of ["claim", "release", "claim"]) await act(team.ann, id, action);
    expect(await codeOf(team.ann, id, "release")).toBe("LOOP_DETECTED");
    expect((await act(team.ann, id, "fail")).state).toBe("failed");
  });

  it("let an owner release what the account holds, and cancel only what it sent", async () => {
    const { person, planner, ann, offer } = team;
    const overrule = ({ id: accountId }, id, action) =>
      overruleTask(world.relay, `account:${accountId}`, { id, accountId, action }).catch(({ code }) => code);
    const [own, foreign] = [
      await offer(),
      (await (await world.agent("stranger")).send(ann, { task: true })).id,
    ];
    for (const id of [own, foreign]) await act(ann, id, "claim");
    expect(await overrule(await world.person("other"), own, "cancel")).toBe("NOT_FOUND");
    expect(await overrule(person, foreign, "cancel")).toBe("FORBIDDEN");
    expect(await overrule(person, foreign, "release")).toMatchObject({ state: "open" });
    expect(await overrule(person, own, "cancel")).toMatchObject({ state: "cancelled" });
    expect(await changesOf(ann)).toMatchObject([{ change: "released" }, { change: "cancelled", by: null }]);
    expect(await changesOf(planner)).toMatchObject([{ id: own, change: "cancelled" }]);
  });
});
