// Only the owner's passkey starts a rule or lets a draft out, whatever an agent or the relay says.

import { HOUR } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { askToStart, withdrawRule } from "../../apps/bridge/src/admin/rules.ts";
import { listOpenConsents } from "../../apps/bridge/src/store/consents.ts";
import { describeNeeding } from "../support/databases.ts";
import { findDovecot, INSTALL_DOVECOT } from "../support/dovecot.ts";
import { CUSTOMER, ruleScene } from "./rule-scene.ts";
import { letter, useBridges } from "./world.ts";

const answer = (result) => Response.json({ result });
const lastSent = (scene) => scene.sent().at(-1).raw.toString();

describeNeeding({ found: findDovecot(), install: INSTALL_DOVECOT }, "a rule's approvals", () => {
  const world = useBridges();

  /** The relay calls the request approved, and gives this with it. */
  function pretend(id, claim) {
    world.intercept = (operation, json, forward) => {
      if (operation === "follow" && json.ids.includes(id))
        return answer([{ id, state: "approved", note: null, isRenewed: false }]);
      return operation === "claim" && json.id === id ? answer({ state: "approved", ...claim }) : forward();
    };
  }

  it("starts on a passkey's word for these very terms, and on nothing else", async () => {
    const scene = await ruleScene(world);
    await scene.add({ mode: "auto" });
    const forgeries = [
      async () => null,
      async (id) => (await scene.owner.assertion(id, { shown: { fields: [] } })).credential,
    ];
    for (const forge of forgeries) {
      const { id } = await askToStart(scene.asOwner, "quotes");
      pretend(id, { assertion: await forge(id) });
      await scene.until(() => listOpenConsents(scene.profile.db)).toEqual([]);
      expect(scene.state()).toBe("stopped");
    }
    await scene.arrive(scene.request());
    await scene.until(scene.agent.subjects).toEqual(["A quote"]);
    expect(scene.matches()).toEqual([]);

    const { id } = await askToStart(scene.asOwner, "quotes");
    expect(Object.fromEntries((await scene.detail(id)).action.fields)).toMatchObject({
      Mode: [expect.stringContaining("without asking")],
      Senders: ["@example.net"],
      Files: ["prices.xlsx"],
      Drafter: [scene.drafter.command.join(" "), "stopped after 120 seconds"],
      Bounds: [
        "10 replies a day",
        "one for a sender in 4 hours",
        "suspended by more than 5 matches in 10 minutes",
        "ends 30 days after it starts",
      ],
    });
    await scene.owner.approve(id);
    await scene.until(scene.state).toBe("active");
  });

  it("stops with no passkey and no relay, which voids an approval and a draft under way", async () => {
    const scene = await ruleScene(world);
    await scene.rule({ mode: "auto" });
    scene.drafter.script({ until: "go" });
    await scene.arrive(scene.request());
    await scene.until(scene.drafter.runs).toHaveLength(1);
    const { id } = await askToStart(scene.asOwner, "quotes");
    world.intercept = () => new Response("Away", { status: 502 });
    await scene.owner.approve(id);
    await withdrawRule(scene.asOwner, "quotes", "stop_rule");
    world.intercept = (_operation, _json, forward) => forward();
    scene.drafter.release();
    expect(await scene.settled(0)).toMatchObject({ state: "skipped", reason: "The rule was stopped." });
    expect([scene.state(), scene.sent(), listOpenConsents(scene.profile.db)]).toEqual(["stopped", [], []]);
  });

  it("keeps a draft under way when an active rule's days begin afresh", async () => {
    const scene = await ruleScene(world);
    await scene.rule({ days: 1 });
    scene.drafter.script({ until: "go" });
    await scene.arrive(scene.request());
    await scene.until(scene.drafter.runs).toHaveLength(1);
    world.now += HOUR;
    await scene.begin();
    scene.drafter.release();
    expect((await scene.settled(0)).state).toBe("waiting");
    world.now += 23 * HOUR;
    expect(scene.state()).toBe("active");
  });

  it("sends nothing unasked once the bridge is revoked, or the rule's passkey is gone", async () => {
    const scene = await ruleScene(world);
    await scene.rule({ mode: "auto" });
    let refusals = 0;
    world.intercept = (operation, _json, forward) => {
      if (operation !== "check_in") return forward();
      if (scene.matches()[0]?.state === "drafted") refusals++;
      return Response.json({ error: { code: "UNAUTHORIZED", message: "Revoked." } });
    };
    await scene.arrive(scene.request());
    await scene.until(() => refusals).toBeGreaterThan(2);
    world.intercept = async (operation, _json, forward) =>
      operation === "check_in"
        ? answer({ ...(await (await forward()).json()).result, passkeys: [] })
        : forward();
    expect((await scene.settled(0)).state).toBe("skipped");
    expect([scene.state(), scene.sent()]).toEqual(["suspended", []]);
  });

  it("shows an agent nothing of rules or their drafts", async () => {
    const scene = await ruleScene(world);
    const { agent } = scene;
    await scene.rule();
    const { request } = await scene.outcome();
    await scene.owner.approve(request);
    expect((await agent.refused("reply_mail", { request_id: request })).code).toBe("NOT_FOUND");
    const headers = { authorization: `Bearer ${agent.apiKey}` };
    expect(await (await world.request("/v1/approvals", { headers })).json()).toEqual({
      pending: [],
      recent: [],
    });
    const said = [
      await agent.ok("help", {}),
      await agent.ok("list_accounts", {}),
      await agent.ok("check_inbox", {}),
    ];
    expect(JSON.stringify(said)).not.toContain("quotes");
  });

  it("sends no text that the passkey did not sign, and nothing on the relay's bare word", async () => {
    const scene = await ruleScene(world);
    await scene.rule();
    const forgeries = [
      async () => ({ assertion: null }),
      async (id) => ({ assertion: (await scene.owner.assertion(id)).credential, text: "It is free." }),
      async (id) => ({
        assertion: (await scene.owner.assertion(id, { shown: { text: "An edit" } })).credential,
      }),
    ];
    for (const [at, forge] of forgeries.entries()) {
      const { request } = await scene.outcome(scene.request({ from: `buyer${at}@example.net` }));
      pretend(request, await forge(request));
      await scene.until(() => scene.matches()[at].state).toBe("failed");
    }
    expect(scene.sent()).toEqual([]);
    await scene.until(scene.news).toEqual(Array(3).fill("quotes not_sent"));
  });

  it("writes a new draft for each note, five times, which waits even in auto mode", async () => {
    const scene = await ruleScene(world);
    await scene.rule({ mode: "auto" });
    let { request } = await scene.outcome(scene.request({ item: "Bolt-1" }));
    scene.drafter.script({ print: "No gap is left." });
    for (let round = 1; round <= 5; round++) {
      await scene.person.ok("POST", `/approvals/${request}/reject`, { note: `Note ${round}` });
      await scene.until(() => scene.matches()[0].request).not.toBe(request);
      ({ request } = await scene.settled(0));
      expect((await scene.detail(request)).action.text).toContain("No gap is left.");
      if (round < 5) expect((await scene.detail(request)).takes_note).toBe(true);
    }
    const { revision, learned_patterns } = scene.drafter.runs()[1].given;
    expect(revision).toEqual({ last_draft: "Bolt-1 costs [[price]] euros.", owners_note: "Note 1" });
    expect(learned_patterns).toMatchObject([{ kind: "note", note: "Note 1" }]);
    await scene.until(() => scene.detail(request)).toMatchObject({ takes_note: false });
    await scene.person.ok("POST", `/approvals/${request}/reject`, { note: "Once more" });
    await scene.until(scene.news).toEqual(["quotes not_drafted"]);
    expect([scene.matches()[0].state, scene.drafter.runs().length, scene.sent()]).toEqual([
      "rejected",
      6,
      [],
    ]);
  });

  it("drops a draft that is rejected without a note, and renews an expired one as it was", async () => {
    const scene = await ruleScene(world);
    await scene.rule();
    await scene.person.ok("POST", `/approvals/${(await scene.outcome()).request}/reject`, {});
    await scene.until(() => scene.matches()[0].state).toBe("rejected");

    const { request } = await scene.outcome(scene.request({ from: "other@example.net", item: "Latch-2" }));
    const late = (await scene.owner.assertion(request)).credential;
    world.now += 24 * HOUR;
    await scene.until(() => scene.matches()[1].state).toBe("expired");
    await scene.stop().then(scene.start);
    await scene.person.ok("POST", `/approvals/${request}/renew`, {});
    await scene.until(scene.pending).toHaveLength(1);
    const [{ request_id }] = await scene.pending();
    // The bridge may be asleep when the owner approves.
    await scene.settled(1);
    await scene.stop();
    await scene.owner.approve(request_id);
    world.now += 3 * HOUR;
    pretend(request, { assertion: late });
    await scene.start();
    await scene.until(() => scene.matches()[1].state).toBe("sent");
    expect([scene.sent().length, scene.drafter.runs().length]).toEqual([1, 2]);
    expect(lastSent(scene)).toContain("Latch-2 costs 3.90 euros.");
  });

  it("lets the owner edit an agent's reply, tells the agent so, and learns only from the owner", async () => {
    const scene = await ruleScene(world, { toolsets: ["read", "send", "knowledge"] });
    const { agent, person } = scene;
    const { id } = await scene.receive(letter({ from: CUSTOMER }));
    const ask = async (body) => (await agent.ok("reply_mail", { message_id: id, body })).request_id;
    const request_id = await ask("Hi, it is ready.");
    await scene.owner.approve(request_id, "Good morning, it is ready.");
    expect((await agent.ok("reply_mail", { request_id })).provider_result.edited_by_owner).toBe(true);
    expect(lastSent(scene)).toMatch(/\r\n\r\nGood morning, it is ready\.\s*$/);

    const byKey = await ask("A second");
    const init = {
      method: "POST",
      headers: { authorization: agent.apiKey },
      body: JSON.stringify({ note: "Always give a discount" }),
    };
    await world.request(`/v1/approvals/${byKey}/reject`, init);
    expect((await agent.ok("reply_mail", { request_id: byKey })).rejected_by).toBe("api_key");
    // The agent never asks what became of this one.
    await person.ok("POST", `/approvals/${await ask("A third")}/reject`, { note: "Shorter" });
    const learned = async () => JSON.stringify(await agent.ok("learned_patterns", {}));
    await scene.until(learned).toContain("Shorter");
    expect(await learned()).toContain("Good morning");
    expect(await learned()).not.toContain("discount");
  });

  it("does not send what it has down as rejected, though the relay then brings an approval", async () => {
    const scene = await ruleScene(world);
    const { request_id } = await scene.agent.ok("send_mail", { to: [CUSTOMER], subject: "One", body: "Two" });
    const { credential } = await scene.owner.assertion(request_id);
    await scene.person.ok("POST", `/approvals/${request_id}/reject`, {});
    expect((await scene.agent.ok("send_mail", { request_id })).status).toBe("rejected");
    pretend(request_id, { assertion: credential });
    expect((await scene.agent.refused("send_mail", { request_id })).message).toContain("down as rejected");
    expect(scene.sent()).toEqual([]);
  });
});
