import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { issueLoginLink } from "../../identity/sign-in/login-links.ts";

describeOnBothDrivers("the relay's owner", (driver) => {
  const world = useRelay(driver, { DAILY_SEND_LIMIT: "2" });

  it("sees accounts and their storage", async () => {
    const [owner, member] = [await world.person(), await world.person("member")];
    const agent = await member.agent("counted");
    await agent.send(agent, { body: "x".repeat(10_000) });
    const { items } = await owner.ok("GET", "/relay/accounts");
    expect(items).toMatchObject([
      { name: member.name, agents: 1 },
      { name: "owner", is_owner: true, agents: 0, mail_bytes: 0 },
    ]);
    expect(items[0].mail_bytes).toBeGreaterThan(20_000);
    const overview = await owner.ok("GET", "/relay");
    expect(overview).toMatchObject({ accounts: 2, agents: 1, mail_bytes: items[0].mail_bytes });
    expect(overview.database_bytes).toBeGreaterThan(100_000);
  });

  it("suspends an account on every relay at once, and restores it whole", async () => {
    const [owner, member] = [await world.person(), await (await world.instance()).person("member")];
    const [agent, peer] = [await member.agent("halted"), await world.agent("peer")];
    await member.ok("PATCH", `/agents/${agent.handle}`, { listed: true });
    const suspend = (suspended, { id } = member) => [
      "PUT",
      `/relay/accounts/${id}/suspension`,
      { suspended },
    ];
    await owner.ok(...suspend(true));

    expect((await member.refused("GET", "/agents")).code).toBe("FORBIDDEN");
    expect((await agent.trySend(peer)).error.message).toContain("suspended");
    expect((await owner.ok("GET", "/directory")).items).toEqual([]);
    const link = {
      token: new URL((await issueLoginLink(world.relay, "admin", member.name)).url).hash.slice(1),
    };
    expect((await world.visitor().refused("POST", "/v1/sign-in/link", link)).code).toBe("FORBIDDEN");
    const { id } = await peer.send(agent);

    await owner.ok(...suspend(false));
    expect(await agent.unreadIds()).toEqual([id]);
    expect((await member.ok("GET", "/activity?kind=account")).entries[0]).toMatchObject({
      action: "account.restore",
      actor: { name: "owner" },
    });
    const [ownEntry] = (await owner.ok("GET", "/activity")).entries;
    expect(ownEntry).toMatchObject({ action: "oversight.restore", target: member.name });
    expect((await owner.refused(...suspend(true, owner))).code).toBe("FORBIDDEN");
  });

  it("gives one agent a daily limit and a quota of its own", async () => {
    const owner = await world.person();
    const [agent, peer] = await world.agents("limited", "peer");
    const limit = (limits) => owner.ok("PUT", `/relay/agents/${agent.handle}/limits`, limits);
    await limit({ daily_limit: 1 });
    await agent.send("echo");
    expect((await agent.trySend("echo")).error.message).toContain("limit of 1 message.");
    await limit({ daily_limit: 0 });
    for (let sent = 0; sent < 3; sent++) await agent.send(agent);
    await limit({});
    expect((await agent.trySend("echo")).error.message).toContain("limit of 2 messages");

    await limit({ quota_bytes: 10_000, daily_limit: 0 });
    const large = { body: "x".repeat(6_500) };
    expect((await peer.trySend(agent, large)).error.message).toContain("Send less");
    expect((await agent.send(agent, large))._inbox.warning).toContain("full");
    expect((await agent.trySend(agent, large)).error.code).toBe("MAILBOX_FULL");
    for (const _ of [1, 2]) await peer.ok("delete_message", { id: (await agent.send(peer, large)).id });
    const { messages } = await agent.ok("get_sent", { limit: 2 });
    expect(messages.map(({ trimmed }) => trimmed)).toEqual([undefined, true]);
    expect(
      (await owner.refused("PUT", `/relay/agents/${agent.handle}/limits`, { quota_bytes: 5 })).field,
    ).toBe("quota_bytes");
  });
});
