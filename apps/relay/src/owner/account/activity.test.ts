import { DAY } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

describeOnBothDrivers("an account's activity", (driver) => {
  const world = useRelay(driver);

  it("is filtered by agent, kind, actor and time, and names who acted", async () => {
    const person = await world.person("active");
    const [first, second] = [await person.agent("first"), await person.agent("second")];
    world.now += DAY;
    const today = new Date(world.now).toISOString();
    await first.send(second);
    await person.ok("PATCH", `/agents/${second.handle}`, {
      paused: true,
      accepts: "contacts",
      listed: false,
    });
    const actions = async (query) =>
      (await person.ok("GET", `/activity?${query}`)).entries.map(({ action }) => action);

    expect(await actions(`since=${today}`)).toEqual([
      "agent.accept_contacts",
      "agent.pause",
      "key.pin",
      "message.send",
    ]);
    expect(await actions(`until=${today}&kind=account`)).toEqual([
      "session.start",
      "session.link",
      "account.create",
    ]);
    expect(await actions(`agent=${first.address}&by=people`)).toEqual(["api_key.create", "agent.create"]);
    expect(
      (await person.ok("GET", `/activity?agent=${second.handle}&kind=mail&by=agents`)).entries,
    ).toMatchObject([
      { handle: first.handle, peers: [second.handle], actor: { kind: "key", name: "default" } },
    ]);
    expect(await person.refused("GET", "/activity?kind=all")).toMatchObject({
      field: "kind",
      message: expect.stringContaining("one of: mail"),
    });
  });

  it("reads a bounded part of a long log for each page, and misses nothing", async () => {
    const person = await world.person("prolific");
    const [rare, common] =
      await world.query(sql`insert into agentmail.audit_sources (account_id, actor, action)
      values (${person.id}, 'relay', 'alias.save'), (${person.id}, 'relay', 'message.expire') returning id`);
    await world.query(sql`insert into agentmail.audit_events (at, account_tag, source, target)
      select now(), agentmail.account_tag(${person.id}), case when n % 250 = 0 then ${rare.id}::int else ${common.id} end, n
      from generate_series(1, 45001) as n`);
    async function pagesOf(kind) {
      const pages = [];
      for (let before = ""; before !== null; before = pages.at(-1).next_before) {
        pages.push(await person.ok("GET", `/activity?kind=${kind}&before=${before}`));
      }
      return pages.map(({ entries }) => entries.length);
    }
    expect(await pagesOf("contacts")).toEqual([50, 50, 50, 30]);
    expect(await pagesOf("account")).toEqual([0, 0, 3]);
  });

  it("has nothing of another account whose id ends alike, and so has the same tag in the index", async () => {
    const person = await world.person("tagged");
    const lookalike = `00000000-0000-4000-8000-0000${person.id.slice(-8)}`;
    await world.query(sql`insert into agentmail.audit_log (at, account_id, actor, action, target)
      values (now(), ${lookalike}, 'admin', 'alias.save', 'theirs'), (now(), ${person.id}, 'admin', 'alias.save', 'mine')`);
    const { entries } = await person.ok("GET", "/activity");
    expect(entries.filter(({ action }) => action === "alias.save")).toMatchObject([{ target: "mine" }]);
  });
});
