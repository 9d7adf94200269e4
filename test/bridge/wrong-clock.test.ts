// One start with a clock that is a year ahead, which is then corrected.

import { DAY, HOUR, MINUTE } from "@agentmail/protocol";
import { beforeEach, describe, expect, it } from "vitest";
import { ruleNamed } from "../../apps/bridge/src/admin/rules.ts";
import { statusOf } from "../../apps/bridge/src/admin/status.ts";
import { findRequest } from "../../apps/bridge/src/store/requests.ts";
import { findDovecot } from "../support/dovecot.ts";
import { ruleScene } from "./rule-scene.ts";
import { letter, useBridges } from "./world.ts";

const YEAR = 365 * DAY;
const MAIL = { to: ["friend@example.org"], subject: "The plan", body: "The text" };

describe.skipIf(!findDovecot())("a bridge whose clock was wrong", () => {
  const world = useBridges();
  // Dovecot takes no arrival time that lies ahead.
  beforeEach(() => {
    world.now = Date.now() - 2 * YEAR;
  });

  async function restartAt(scene, time) {
    await scene.stop();
    world.now = time;
    await scene.start();
    await expect.poll(() => scene.bridge.condition.contactAt).toBe(time);
  }

  it("keeps its approved sends, its rules and its drafts under way", async () => {
    const scene = await ruleScene(world);
    const { agent, owner, drafter } = scene;
    await scene.rule({ mode: "auto" });
    drafter.script({ status: 3 });
    await scene.arrive(scene.request());
    await scene.until(() => scene.matches()[0]?.attempts).toBe(1);
    drafter.script({});
    const { request_id } = await agent.ok("send_mail", MAIL);
    await owner.approve(request_id);

    const rightTime = world.now;
    // The relay's own expiry is beside the point here.
    world.intercept = (operation, _, forward) => (operation === "follow" ? new Response("") : forward());
    await restartAt(scene, rightTime + YEAR);
    expect(scene.state()).toBe("ended");
    await restartAt(scene, rightTime + MINUTE);
    expect(scene.state()).toBe("active");
    expect((await agent.ok("send_mail", { request_id })).status).toBe("executed");
    expect((await scene.settled(0)).state).toBe("sent");
  });

  it("forgets old requests and ends rules a day after a true long gap", async () => {
    const scene = await ruleScene(world);
    await scene.rule();
    const { request_id } = await scene.agent.ok("send_mail", MAIL);
    const stored = () => [
      findRequest(scene.profile.db, request_id)?.id,
      scene.record().includes("end_rule done"),
    ];
    await restartAt(scene, world.now + YEAR);
    expect(stored()).toEqual([request_id, false]);
    await restartAt(scene, world.now + DAY);
    await expect.poll(stored).toEqual([undefined, true]);
  });

  it("is not held up by what a rule did then, and the rule lasts no longer for it", async () => {
    const rightTime = world.now;
    world.now += YEAR;
    const scene = await ruleScene(world);
    await scene.rule({ mode: "auto", days: 3, perDay: 1 });
    expect((await scene.outcome()).state).toBe("sent");
    scene.drafter.script({ status: 3 });
    world.now += DAY;
    await scene.arrive(scene.request());
    await scene.until(() => scene.matches()[1]?.attempts).toBe(1);
    scene.drafter.script({});

    await restartAt(scene, rightTime);
    expect((await scene.settled(1)).state).toBe("sent");
    world.now += DAY;
    expect((await scene.outcome()).state).toBe("sent");
    world.now += 3 * DAY;
    expect(ruleNamed(scene.asOwner, "quotes").rule.state).toBe("ended");
  });

  it("delivers new mail of a folder that it began to watch then, when that is numbered anew", async () => {
    world.now = Date.now();
    const scene = await world.scene();
    await scene.stop();
    scene.profile.db.run("update watches set since = since + ?", YEAR);
    await world.dovecot.deliver(scene.user, letter({ subject: "New" }));
    await world.dovecot.changeUidValidity(scene.user);
    await scene.start();
    await expect.poll(scene.agent.subjects).toEqual(["New"]);
  });

  it("says that its clock is not the relay's, and spends no approval meanwhile", async () => {
    const scene = await ruleScene(world);
    await scene.rule();
    const { request } = await scene.outcome();
    await scene.stop();
    await scene.owner.approve(request);
    const asked = [];
    world.intercept = (operation, _, forward) => asked.push(operation) && forward();
    await scene.start(() => world.now + 72 * HOUR);
    const problem = async () => (await statusOf(scene.profile, world.now)).relay.problem;
    await expect.poll(problem).toContain("The bridge's clock is ahead of the relay's");
    await scene.until(() => asked.filter((operation) => operation === "follow").length).toBeGreaterThan(1);
    expect(asked).not.toContain("claim");

    await restartAt(scene, world.now);
    await scene.until(() => scene.matches()[0].state).toBe("sent");
  });
});
