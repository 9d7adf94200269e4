import { DAY, LIMITS, wirePath } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { beforeEach, expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { startReceiver } from "../../../../../test/support/receiver.ts";
import { pairScripted } from "../../../../../test/support/scripted-bridge.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";

describeOnBothDrivers("notices of reply rules", (driver) => {
  const world = useRelay(driver, { OUTBOUND_HOSTS: "127.0.0.1" });
  const cast = {};
  const noticesOf = async (person) => (await person.ok("GET", "/notices")).notices;
  const attention = () => cast.person.ok("GET", "/attention");

  beforeEach(async () => {
    cast.person = await world.person("owner");
    cast.alice = await cast.person.agent("alice");
    cast.owner = await enrol(cast.person);
    cast.bridge = await pairScripted(world, cast.owner);
  });

  it("are pushed once each, and ask for attention until the cookie alone marks them", async () => {
    const { person, bridge, owner } = cast;
    const [service, id] = [await startReceiver(), crypto.randomUUID()];
    await owner.change("PUT", "/push", { endpoint: service.url });
    await Promise.all([1, 2, 3].map(() => bridge.tell("replied", "front-desk", id)));
    world.now++;
    await bridge.tell("suspended", "orders");
    expect(service.calls).toMatchObject([{ body: "" }, { body: "" }]);
    const notices = await noticesOf(person);
    expect(notices).toMatchObject([
      { news: "suspended", rule: "orders", bridge: bridge.handle, seen: false },
      { id, news: "replied", rule: "front-desk" },
    ]);
    expect(await attention()).toMatchObject({ unseen_notices: 2, newest_notice: notices[0] });
    await person.ok("POST", "/notices/seen", { ids: [notices[0].id] });
    expect(await attention()).toMatchObject({ unseen_notices: 1, newest_notice: { id } });
    await person.ok("POST", "/notices/seen", { ids: [id] });
    await bridge.tell("replied", "front-desk", id);
    expect(await attention()).toMatchObject({ unseen_notices: 0, newest_notice: null });
    expect((await person.refused("POST", "/notices/seen", { ids: ["x"] })).code).toBe("VALIDATION_ERROR");
  });

  it("are no other account's or API key's to see, mark or forestall", async () => {
    const [stranger, id] = [await world.person("stranger"), crypto.randomUUID()];
    await (await pairScripted(world, await enrol(stranger))).tell("ended", "theirs", id);
    await cast.bridge.tell("ended", "ours", id);
    await stranger.ok("POST", "/notices/seen", { ids: [id] });
    expect(await noticesOf(stranger)).toMatchObject([{ rule: "theirs", seen: true }]);
    expect(await noticesOf(cast.person)).toMatchObject([{ rule: "ours", seen: false }]);
    const byKey = world.visitor({ headers: { authorization: `Bearer ${cast.alice.apiKey}` } });
    expect((await byKey.refused("GET", "/notices")).code).toBe("UNAUTHORIZED");
    const told = { id, news: "ended", rule: "forged" };
    expect((await byKey.refused("POST", wirePath("bridge", "tell"), told)).code).toBe("UNAUTHORIZED");
  });

  it("are bounded without losing an unseen trouble, and purged", async () => {
    await cast.bridge.tell("suspended");
    for (let count = 0; count <= LIMITS.noticesPerAccount; count++) {
      world.now++;
      await cast.bridge.tell("replied", `rule-${count}`);
    }
    const notices = await noticesOf(cast.person);
    expect([notices.length, notices[0].rule, notices.at(-2).rule, notices.at(-1).news]).toEqual([
      100,
      "rule-100",
      "rule-2",
      "suspended",
    ]);
    await world.runFor(LIMITS.noticeDays * DAY);
    await purge(world.relay, { actor: "relay" });
    expect(await world.query(sql`select rule from agentmail.rule_notices`)).toEqual([{ rule: "rule-100" }]);
  });
});
