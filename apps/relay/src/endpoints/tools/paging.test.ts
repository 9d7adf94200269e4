import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { pagesOf } from "../../../../../test/support/tool-client.ts";

const idsOf = (messages) => messages.map(({ id }) => id);

describeOnBothDrivers("paging", (driver) => {
  const world = useRelay(driver);

  async function sendMany(from, to, count, more) {
    const ids = [];
    while (ids.length < count) ids.push((await from.send(to, { thread_id: ids[0], ...more })).id);
    return ids;
  }

  it("gives each message once, though all share one millisecond", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const ids = await sendMany(alice, bob, 6);
    const newestFirst = [ids.slice(3).toReversed(), ids.slice(0, 3).toReversed()];
    expect((await pagesOf(bob, "check_inbox", { limit: 3 })).map(idsOf)).toEqual(newestFirst);
    expect((await pagesOf(alice, "get_sent", { limit: 3 })).map(idsOf)).toEqual(newestFirst);
    expect((await pagesOf(bob, "get_thread", { thread_id: ids[0], limit: 4 })).map(idsOf)).toEqual([
      ids.slice(2),
      ids.slice(0, 2),
    ]);
  });

  it("starts before a time", async () => {
    const [alice, bob] = await world.agents("alice", "bob");
    const first = await alice.send(bob);
    world.now += 1;
    const second = await alice.send(bob);
    const before = async (time) => idsOf((await bob.ok("check_inbox", { before: time })).messages);
    expect(await before(second.sent_at)).toEqual([first.id]);
    expect(await before("0000-01-01T00:00:00+14:00")).toEqual([]);
    expect(await before("9999-12-31T23:59:59-12:00")).toEqual([second.id, first.id]);
    expect((await bob.ok("get_thread", { thread_id: first.id, before: first.sent_at })).messages).toEqual([]);
  });
});
