import { MINUTE } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../test/support/databases.ts";
import { useRelay } from "../../../../test/support/test-relay.ts";
import { purge } from "../operator/retention/purge.ts";

describeOnBothDrivers("presence", (driver) => {
  const world = useRelay(driver);
  const team = async () => [
    await world.agent("lead", { account: "team" }),
    await world.agent("worker", { account: "team" }),
  ];
  const isWaiting = (asker, { handle }) =>
    expect.poll(async () => (await asker.ok("whois", { handle })).waiting);
  function startWait(relay, { apiKey }) {
    const killing = new AbortController();
    const init = { method: "POST", headers: { "x-api-key": apiKey }, body: "{}", signal: killing.signal };
    const answer = relay.request("/v1/tools/wait_for_mail", init);
    return async () => {
      killing.abort();
      await answer;
    };
  }

  it("shows when an agent was last seen, to its own account only", async () => {
    const [lead, worker] = await team();
    const stranger = await world.agent("stranger");
    const { handle } = worker;
    expect(await lead.ok("whois", { handle })).toMatchObject({ last_seen_at: null, waiting: false });
    await worker.send(stranger);
    const seen = { last_seen_at: new Date(world.now).toISOString(), waiting: false };
    world.now += 5 * MINUTE;
    expect(await lead.ok("whois", { handle })).toMatchObject(seen);
    expect((await lead.ok("list_contacts", { query: handle })).agents).toMatchObject([seen]);
    const shown = [await stranger.ok("whois", { handle }), await stranger.ok("list_contacts")];
    expect(JSON.stringify(shown)).not.toMatch(/last_seen_at|waiting/);
  });

  it.each([
    ["Node", {}],
    ["Workers", { isolatesRequests: true }],
  ])("shows a wait on another relay, on %s, until its last client goes", async (_, parts) => {
    const [lead, worker] = await team();
    const other = await world.instance({}, { isEmbedded: false, ...parts });
    const [killFirst, killSecond] = [startWait(other, worker), startWait(other, worker)];
    await isWaiting(lead, worker).toBe(true);
    await killFirst();
    await isWaiting(other.as(lead), worker).toBe(true);
    await killSecond();
    await isWaiting(lead, worker).toBe(false);
  });

  it("writes nothing on a lone relay", async () => {
    const [lead, worker] = await team();
    const lone = await world.instance({}, { isEmbedded: false });
    lone.relay.wakeups.peers.stayAlone();
    const kill = startWait(lone, worker);
    await isWaiting(lone.as(lead), worker).toBe(true);
    await lone.relay.roster.flush();
    expect(await world.query("select * from agentmail.waits")).toEqual([]);
    await kill();
    expect((await lone.as(lead).ok("whois", { handle: worker.handle })).waiting).toBe(false);
  });

  it("does not believe, and clears away, what a killed relay left", async () => {
    const [lead, { handle }] = await team();
    await world.query(`insert into agentmail.waits select '${handle}', gen_random_uuid(), now() + shift
      from unnest(array[interval '-1 second', interval '1 year']) as shift`);
    expect((await lead.ok("whois", { handle })).waiting).toBe(false);
    await purge(world.relay, { actor: "admin" });
    expect(await world.query("select * from agentmail.waits")).toEqual([]);
  });
});
