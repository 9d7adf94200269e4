import { PROTOCOL } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { expect, inject, it, onTestFinished } from "vitest";
import { statusOf } from "../../apps/bridge/src/admin/status.ts";
import { countQueued } from "../../apps/bridge/src/store/outbox.ts";
import { describeNeeding } from "../support/databases.ts";
import { findDovecot, INSTALL_DOVECOT } from "../support/dovecot.ts";
import { ruleScene } from "./rule-scene.ts";
import { letter, useBridges } from "./world.ts";

const needs = { found: findDovecot() && inject("postgresUrl"), install: `${INSTALL_DOVECOT}, and Postgres` };

describeNeeding(needs, "a bridge that its relay refuses", () => {
  const world = useBridges();

  /** Returns the way to end it. */
  const reroute = (prefix) => () => {
    world.intercept = (operation, json) =>
      world.request(`${prefix}/${operation}`, { method: "POST", body: JSON.stringify(json) });
    return () => {
      world.intercept = (_operation, _json, forward) => forward();
    };
  };
  async function migrateFurther() {
    await world.query(sql`insert into agentmail.migrations values (1000)`);
    const undo = () => world.query(sql`delete from agentmail.migrations where number = 1000`);
    onTestFinished(undo);
    return undo;
  }

  it.each([
    ["it names no protocol", reroute("/v1/bridge"), "Upgrade agentmail on the machine where the bridge runs"],
    ["its protocol is newer", reroute(`/v1/bridge/v${PROTOCOL + 1}`), "The relay is older than this bridge"],
    [
      "the relay has no route with a protocol",
      reroute("/v1/no/such/route"),
      "The relay is older than this bridge",
    ],
    ["the relay's database is newer", migrateFurther, "has to upgrade the relay"],
  ])("because %s says what to upgrade, and then catches up", async (_, refuse, advice) => {
    const scene = await ruleScene(world);
    const { agent, owner, profile } = scene;
    await scene.rule();
    const { request: draft } = await scene.outcome();
    const { request_id } = await agent.ok("send_mail", {
      to: ["friend@example.org"],
      subject: "Hi",
      body: "Hi",
    });
    await expect.poll(agent.subjects).toEqual(["A quote"]);
    await scene.stop();
    for (const id of [draft, request_id]) await owner.approve(id);

    const upgrade = await refuse();
    await scene.start();
    await scene.arrive(letter({ subject: "Meanwhile", from: "other@example.org" }));
    await expect.poll(async () => (await statusOf(profile, world.now)).relay.problem).toContain(advice);
    await expect.poll(() => scene.logLines.join()).toMatch(/"outbox\.(forbidden|unavailable)"/);
    expect(scene.logLines.join()).toContain(advice);
    expect([countQueued(profile.db), scene.sent()]).toEqual([1, []]);

    await upgrade();
    await expect.poll(agent.subjects).toEqual(["A quote", "Meanwhile"]);
    await scene.until(() => scene.matches()[0].state).toBe("sent");
    expect((await agent.ok("send_mail", { request_id })).status).toBe("executed");
    expect(scene.sent()).toHaveLength(2);
  });
});
