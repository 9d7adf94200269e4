import { MINUTE } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { introduced, newsOf, useFederation, withContacts } from "../../../../../test/support/federation.ts";
import { act, listed } from "../../../../../test/support/team.ts";

describeOnBothDrivers("tasks and questions between relays", (driver) => {
  const net = useFederation(driver);

  async function team() {
    const { alice, bob } = await introduced(net);
    const [amy, bea] = [
      await alice.person.agent("amy"),
      withContacts(bob.person, await bob.person.agent("bea")),
    ];
    await alice.add(bea);
    await bea.add(alice);
    const { id } = await alice.send([bob.address, bea.address, amy.handle].join(), { task: true });
    await net.flush();
    return { alice, amy, bob, bea, id };
  }

  it("give one claim the task, wherever it is made", async () => {
    const { alice, amy, bob, bea, id } = await team();
    const replies = await Promise.all(
      [bob, bea].map((agent) => agent.call("update_task", { id, action: "claim" })),
    );
    const [winner, ...others] = [bob, bea].filter((_, at) => replies[at].result);
    const taken = { code: "TASK_TAKEN", message: expect.stringContaining(winner.address) };
    expect([others, replies.flatMap(({ error }) => error ?? [])]).toMatchObject([[], [taken]]);
    expect(await amy.refused("update_task", { id, action: "claim" })).toMatchObject(taken);
    await net.flush();
    const loser = winner === bob ? bea : bob;
    expect([await listed(loser), await loser.unreadIds(), (await newsOf(loser)).undelivered]).toEqual([
      [],
      [],
      undefined,
    ]);
    expect(await listed(alice)).toMatchObject([
      { state: "claimed", holder: winner.address, holder_last_seen_at: null },
    ]);

    await act(winner, id, "release");
    await net.flush();
    expect((await newsOf(loser)).tasks).toMatchObject([
      { change: "released", by: winner.address, state: "open" },
    ]);
    await act(amy, id, "claim");
    await net.flush();
    expect((await bob.refused("update_task", { id, action: "done" })).message).toContain(amy.address);
  });

  it("end behind the holder's earlier mail, with the note in the same commit", async () => {
    const { alice, bob, bea, id } = await team();
    await act(bob, id, "claim");
    const mend = net.cut("acme.example");
    await bob.ok("reply", { id, body: "The result" });
    await net.flush();
    expect((await bea.refused("update_task", { id, action: "claim" })).code).toBe("TASK_TAKEN");
    for (let call = 0; call < 2; call++)
      expect(await act(bob, id, "done", "Finished")).toMatchObject({ status: "queued", state: "claimed" });
    mend();
    await net.pass(MINUTE);
    expect((await newsOf(alice)).tasks).toMatchObject([{ change: "done", by: bob.address }]);
    expect((await alice.ok("get_thread", { thread_id: id })).messages.map(({ body }) => body)).toEqual([
      "A body",
      "The result",
      "Finished",
    ]);
    expect(await act(bob, id, "done")).toMatchObject({ status: "unchanged", state: "done" });
  });

  it("take no claim while the sender's relay is away, and say when a queued action is refused", async () => {
    const { alice, bob, bea, id } = await team();
    const mends = [net.cut("acme.example"), net.cut("globex.example")];
    expect(await act(bob, id, "done")).toMatchObject({ status: "queued", state: "open" });
    expect((await bea.refused("update_task", { id, action: "claim" })).code).toBe("UNAVAILABLE");
    await act(alice, id, "cancel");
    for (const mend of mends) mend();
    await net.pass(MINUTE);
    expect(await newsOf(bob)).toMatchObject({
      tasks: [{ change: "cancelled" }],
      undelivered: [{ id, action: "done", reason: "The task is over." }],
    });
  });

  it("wake the agent whose queued claim wins, and the one whose claim loses", async () => {
    const { amy, bob, bea, id } = await team();
    for (const [agent, news] of [
      [
        bob,
        { tasks: [{ id, change: "claimed", holder: bob.address, next: expect.stringContaining("End it") }] },
      ],
      [bea, { tasks: [], undelivered: [{ id, action: "claim", reason: "Another agent holds the task." }] }],
    ]) {
      const mend = net.cut("acme.example");
      expect(await act(agent, id, "claim")).toMatchObject({ status: "queued" });
      if (agent === bea) await act(amy, id, "claim");
      mend();
      await net.pass(5_000);
      expect(await newsOf(agent)).toMatchObject(news);
      if (agent === bob) await act(bob, id, "release");
      await net.flush();
      await newsOf(bea);
    }
  });

  it("answer a note with the task as it then is, and follow either owner", async () => {
    const { alice, bob, id } = await team();
    expect(await act(bob, id, "claim", "Mine")).toMatchObject({
      status: "updated",
      state: "claimed",
      holder: bob.address,
    });
    expect(await bob.person.ok("POST", `/team/tasks/${id}/release`, {})).toMatchObject({ state: "open" });
    await act(bob, id, "claim");
    await act(alice, id, "cancel", "Not needed");
    await net.flush();
    expect((await newsOf(bob)).tasks).toMatchObject([{ change: "cancelled", by: alice.address }]);
    expect((await bob.refused("update_task", { id, action: "done" })).code).toBe("TASK_CLOSED");
  });

  it("are released when the holder deletes its copy, and fail with their last candidate", async () => {
    const { alice, amy, bob, bea, id } = await team();
    await act(bob, id, "claim");
    await bob.ok("delete_message", { id });
    await net.flush();
    expect(await listed(alice)).toMatchObject([{ state: "open" }]);
    for (const agent of [amy, bea]) await agent.ok("delete_message", { id });
    await net.flush();
    expect(await listed(alice, { finished: true })).toMatchObject([{ state: "failed" }]);

    await bob.block(alice);
    const refused = await alice.send(bob.address, { task: true });
    await net.flush();
    expect((await listed(alice, { finished: true }))[0]).toMatchObject({ id: refused.id, state: "failed" });
  });

  it("reach a late candidate as taken", async () => {
    const { alice, bob } = await introduced(net);
    const late = withContacts(bob.person, await bob.person.agent("late"));
    await alice.add(late);
    const { id } = await alice.send(`${bob.address}, ${late.address}`, { task: true });
    await net.flush();
    await act(bob, id, "claim");
    await late.add(alice);
    await net.flush();
    expect([await listed(late), await late.unreadIds()]).toEqual([[], []]);
    await act(bob, id, "release");
    expect(await act(late, id, "done")).toMatchObject({ state: "done", holder: late.address });
  });

  it("track a question on both sides, until it is answered or withdrawn", async () => {
    const { alice, bob } = await introduced(net);
    const ask = async () => (await alice.send(bob.address, { expects_reply: true })).id;
    const [first, second] = [await ask(), await ask()];
    await net.flush();
    expect(await listed(bob)).toMatchObject([{ kind: "question", role: "mine" }, { id: first }]);
    await bob.ok("reply", { id: first, body: "Yes" });
    await net.flush();
    expect([await listed(alice), await listed(bob)]).toMatchObject([
      [{ id: second, awaiting: bob.address }],
      [{ id: second }],
    ]);
    await alice.ok("delete_message", { id: second });
    await net.flush();
    expect((await listed(bob, { finished: true })).map(({ state }) => state)).toEqual(["cancelled", "done"]);
  });
});
