import { DAY, HOUR, LIMITS } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { beforeEach, expect, it } from "vitest";
import { describeOnBothDrivers, spellings } from "../../../../../test/support/databases.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { startReceiver } from "../../../../../test/support/receiver.ts";
import { DRAFT, pairScripted } from "../../../../../test/support/scripted-bridge.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { purge } from "../../operator/retention/purge.ts";

const { editable: _, ...FIXED } = DRAFT;

describeOnBothDrivers("a bridge's requests", (driver) => {
  const world = useRelay(driver, { OUTBOUND_HOSTS: "127.0.0.1" });
  const cast = {};
  const ask = async (...request) => (await cast.bridge.hold(...request)).id;
  const askAsAlice = (text) => ask("send_mail", { ...FIXED, text }, cast.alice.handle);
  const stateOf = async (id) => (await cast.bridge.follow(id)).state;
  const detail = (id) => cast.person.ok("GET", `/approvals/${id}`);
  const refusal = (id, verb, body) => cast.person.refused("POST", `/approvals/${id}/${verb}`, body);
  const codeOf = (call) =>
    call.then(
      () => "none",
      ({ code }) => code,
    );
  const byKey = () => world.visitor({ headers: { "x-api-key": cast.alice.apiKey } });
  const decisions = async () => (await cast.alice.ok("wait_for_mail", { timeout_seconds: 0 })).approvals;

  beforeEach(async () => {
    cast.person = await world.person("owner");
    cast.alice = await cast.person.agent("alice", { sendPolicy: "always" });
    cast.owner = await enrol(cast.person);
    cast.bridge = await pairScripted(world, cast.owner, [cast.alice.handle]);
  });

  it("go from hold to report in its own name, in the owner's log and past every agent", async () => {
    const { bridge, person, owner } = cast;
    const [id, ...same] = await Promise.all([ask(), ask(), ask()]);
    expect(same).toEqual([id, id]);
    expect(await detail(id)).toMatchObject({
      tool: "rule_reply",
      bridge: bridge.handle,
      action: DRAFT,
      renewal: null,
    });
    expect((await person.ok("GET", "/attention")).pending).toBe(1);
    expect(await byKey().ok("GET", "/v1/approvals")).toEqual({ pending: [], recent: [] });
    expect((await byKey().refused("GET", `/v1/approvals/${id}`)).code).toBe("NOT_FOUND");
    expect((await byKey().refused("POST", `/v1/approvals/${id}/reject`)).code).toBe("NOT_FOUND");

    await owner.approve(id);
    expect(await decisions()).toEqual([]);
    expect((await cast.alice.refused("send_message", { request_id: id })).code).toBe("NOT_FOUND");
    expect(await stateOf(id)).toBe("approved");
    expect(await bridge.claim(id)).toEqual({ state: "approved", assertion: expect.any(Object) });
    await bridge.report(id, "executed");
    const { entries } = await person.ok("GET", "/activity?kind=approvals");
    expect(entries.map(({ action, actor, handle }) => [action, actor.kind, handle]).reverse()).toEqual([
      ["approval.pending", "bridge", null],
      ["approval.approved", "account", null],
      ["approval.executing", "bridge", null],
      ["approval.executed", "bridge", null],
    ]);
  });

  it("are refused when addressed to the wrong party", async () => {
    const { bridge, alice, owner } = cast;
    const other = await pairScripted(world, owner);
    for (const [tool, to] of [
      ["rule_reply", alice.handle],
      ["start_rule", other.handle],
      ["send_mail", bridge.handle],
    ])
      await expect(bridge.hold(tool, DRAFT, to)).rejects.toThrow(
        `A request for ${tool} must be addressed to`,
      );
    expect((await cast.person.ok("GET", "/approvals")).pending).toEqual([]);
  });

  it("wait a day, and last another once approved", async () => {
    const service = await startReceiver();
    await cast.owner.change("PUT", "/push", { endpoint: service.url });
    const ids = [
      await ask(),
      await ask("start_rule", FIXED),
      await ask("enable_telegram", FIXED),
      await askAsAlice("a"),
    ];
    expect(service.calls.map(({ headers }) => headers.ttl)).toEqual(["86400"]);
    const states = () => Promise.all(ids.map(stateOf));
    world.now += DAY - 1;
    expect(await ask()).toBe(ids[0]);
    for (const id of ids.slice(2)) await cast.owner.approve(id);
    expect(await states()).toEqual(["pending", "pending", "approved", "approved"]);
    world.now += DAY - 1;
    expect(await states()).toEqual(["expired", "expired", "approved", "approved"]);
    world.now += 1;
    expect(new Set(await states())).toEqual(new Set(["expired"]));
  });

  it("keep an edit sealed, give it to every claim, and erase it at the end", async () => {
    const [id, text] = [await ask(), "We open at ten, not nine. 😀".repeat(10)];
    await cast.owner.approve(id, text);
    for (const form of spellings("We open at")) expect(await world.dump()).not.toContain(form);
    for (const _ of [1, 2]) expect((await cast.bridge.claim(id)).text).toBe(text);
    await cast.bridge.report(id, "executed");
    const [{ size, held }] = await world.query(
      sql`select coalesce(length(verdict), 0) as size, held from agentmail.approvals where id = ${id}`,
    );
    expect([size < text.length, held]).toEqual([true, null]);
  });

  it("show how many recipients the provider refused, and only where it refused any", async () => {
    for (const refused of [2, 0, undefined]) {
      const [id, agent] = [await askAsAlice(`With ${refused} refused`), cast.alice.handle];
      await cast.owner.approve(id);
      await cast.bridge.claim(id, agent);
      await cast.bridge.call("report", { agent, id, outcome: "executed", refused });
      const { recent } = await cast.person.ok("GET", "/approvals");
      for (const shown of [await detail(id), recent.find(({ request_id }) => request_id === id)])
        expect([shown.status, shown.refused_recipients]).toEqual(["executed", refused || undefined]);
    }
  });

  it("refuse an edit that is not the signed one, not well formed, or of something that has none", async () => {
    const { owner, alice } = cast;
    const id = await ask();
    const signed = async (request, text) => ({
      ...(await owner.assertion(request, { shown: { text } })),
      text,
    });
    for (const body of [
      { ...(await owner.assertion(id)), text: "Unsigned" },
      { ...(await signed(id, "Signed")), text: "Another" },
      { ...(await signed(id, "Signed")), text: undefined },
    ])
      expect((await refusal(id, "approve", body)).code).toBe("FORBIDDEN");
    for (const text of [" \n", "a\0", "a\ud83d", "é".repeat(LIMITS.bodyBytes / 2 + 1), null])
      expect((await refusal(id, "approve", { ...(await owner.assertion(id)), text })).field).toBe("text");
    for (const fixed of [await ask("rule_reply", FIXED), (await alice.send("echo")).request_id])
      expect((await refusal(fixed, "approve", await signed(fixed, "Edited"))).message).toContain(
        "cannot be edited",
      );
    await owner.approve(id, "é".repeat(LIMITS.bodyBytes / 2));
  });

  it("are followed with the owner's note but not an API key's, and stay news to the agent", async () => {
    const ids = [await ask(), await askAsAlice("a"), await askAsAlice("b")];
    for (const id of ids.slice(0, 2))
      await cast.person.ok("POST", `/approvals/${id}/reject`, { note: "Shorter" });
    await byKey().ok("POST", `/v1/approvals/${ids[2]}/reject`, { note: "An agent's words" });
    expect(await Promise.all(ids.map(cast.bridge.follow))).toEqual(
      ["Shorter", "Shorter", null].map((note, at) => ({
        id: ids[at],
        state: "rejected",
        note,
        isRenewed: false,
      })),
    );
    expect(await decisions()).toHaveLength(2);
    expect(await cast.bridge.call("follow", { ids: [] })).toEqual([]);
  });

  it("take a decision that the bridge passes on as the owner's, while there is time", async () => {
    const { bridge, alice } = cast;
    const agent = alice.handle;
    const [approved, rejected, late] = [await askAsAlice("a"), await askAsAlice("b"), await askAsAlice("c")];
    await expect(bridge.decide(approved, "approved", { agent, note: "Why" })).rejects.toThrow(
      "Only a rejection",
    );
    await bridge.decide(approved, "approved", { agent });
    for (const _ of [1, 2])
      expect(await bridge.claim(approved, agent)).toEqual({ state: "approved", assertion: null });
    await expect(bridge.decide(approved, "rejected", { agent })).rejects.toThrow("too late");

    await bridge.decide(rejected, "rejected", { agent, note: "Not now" });
    expect(await bridge.claim(rejected, agent)).toEqual({
      state: "rejected",
      note: "Not now",
      by: "owner",
    });
    expect((await bridge.follow(rejected)).note).toBe("Not now");

    const signed = await ask();
    await cast.owner.approve(signed, "Edited");
    await expect(bridge.decide(signed, "approved")).rejects.toThrow("the request is approved");
    expect((await bridge.claim(signed)).text).toBe("Edited");
    world.now += DAY;
    await expect(bridge.decide(late, "approved", { agent })).rejects.toThrow("the request is expired");
  });

  it("are no other bridge's or account's, and no bridge decides agent mail", async () => {
    const { bridge, alice, owner } = cast;
    const stranger = await world.person("stranger");
    const others = [await pairScripted(world, owner), await pairScripted(world, await enrol(stranger))];
    const [own, agents, mail] = [await ask(), await askAsAlice("a"), (await alice.send("echo")).request_id];
    const attempts = others.flatMap((other) => [
      [other, own, bridge.handle],
      [other, own, other.handle],
      [other, agents, alice.handle],
    ]);
    for (const [other, id, agent] of [...attempts, [bridge, mail, alice.handle]]) {
      expect(await other.follow(id)).toBeUndefined();
      expect(await codeOf(other.claim(id, agent))).toBe("NOT_FOUND");
      for (const decision of ["approved", "rejected"])
        expect(await codeOf(other.decide(id, decision, { agent }))).toBe("NOT_FOUND");
    }
    expect((await cast.person.ok("GET", "/attention")).pending).toBe(3);
    world.now += 4 * HOUR;
    expect((await stranger.refused("POST", `/approvals/${own}/renew`)).code).toBe("NOT_FOUND");
    expect((await byKey().refused("POST", `/approvals/${own}/renew`)).code).toBe("UNAUTHORIZED");
    expect((await bridge.follow(own)).isRenewed).toBe(false);
  });

  it("are renewed with the cookie alone, once, and lead to the same draft's new request", async () => {
    const { person, bridge } = cast;
    const [id, start, rejected] = [
      await ask(),
      await ask("start_rule", FIXED),
      await ask("rule_reply", FIXED),
    ];
    await bridge.decide(rejected, "rejected");
    expect((await refusal(id, "renew")).message).toContain("this is pending");
    world.now += DAY;
    expect((await refusal(start, "renew")).message).toContain("Only outside mail");
    expect((await refusal(rejected, "renew")).message).toContain("this is rejected");
    expect((await detail(id)).renewal).toBe("possible");
    await Promise.all([1, 2, 3].map(() => person.ok("POST", `/approvals/${id}/renew`)));
    expect(await bridge.follow(id)).toMatchObject({ state: "expired", isRenewed: true });
    const { entries } = await person.ok("GET", "/activity?kind=approvals");
    expect(entries.filter(({ action }) => action === "approval.renewed")).toHaveLength(1);
    await ask("rule_reply", { ...DRAFT, text: "Another draft" });
    expect(await detail(id)).toMatchObject({ renewal: "asked", renewed_as: null });
    const next = (await bridge.hold("rule_reply", DRAFT, bridge.handle, id)).id;
    expect((await detail(id)).renewed_as).toBe(next);
  });

  it("can be renewed for seven days from when they were due, and are kept for that", async () => {
    const [id, late] = [await ask(), await ask("rule_reply", FIXED)];
    await world.runFor(8 * DAY - 1);
    await purge(world.relay, { actor: "relay" });
    const { person } = cast;
    await person.ok("POST", `/approvals/${id}/renew`);
    world.now += 1;
    await purge(world.relay, { actor: "relay" });
    expect((await cast.bridge.follow(id)).isRenewed).toBe(true);
    expect([(await detail(late)).renewal, (await refusal(late, "renew")).message]).toEqual([
      null,
      expect.stringContaining("only 7 days"),
    ]);
    await world.runFor(7 * DAY + 1);
    await purge(world.relay, { actor: "relay" });
    expect(await cast.bridge.follow(id)).toBeUndefined();
  });

  it("are withdrawn with their bridge, and go with their account, as its notices do", async () => {
    const id = await ask();
    await cast.bridge.tell("ended");
    await cast.person.ok("DELETE", `/bridges/${cast.bridge.handle}`);
    expect(await detail(id)).toMatchObject({ status: "rejected", withdrawn: true });
    expect((await cast.person.ok("GET", "/notices")).notices).toHaveLength(1);
    await cast.owner.change("DELETE", "", { name: cast.person.name });
    const { handle } = cast.bridge;
    expect(
      await world.query(sql`select id from agentmail.approvals where handle = ${handle}
      union all select id from agentmail.rule_notices where bridge = ${handle}`),
    ).toEqual([]);
  });
});
