import { MailError } from "@agentmail/protocol";
import { expect, it, vi } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { pairScripted } from "../../../../../test/support/scripted-bridge.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

describeOnBothDrivers("the relay's owner", (driver) => {
  const world = useRelay(driver);
  const linkFor = ({ id }) => ["POST", `/relay/accounts/${id}/login-links`];
  const deleting = ({ id, name }) => ["DELETE", `/relay/accounts/${id}`, { name }];
  const opening = ({ url }) => ["POST", "/v1/sign-in/link", { token: new URL(url).hash.slice(1) }];
  const newest = async (person) => (await person.ok("GET", "/activity")).entries[0];

  it("makes a link that signs in once, shows in both activities, and lifts no supervision or suspension", async () => {
    const [owner, member, browser] = [await world.person(), await world.person("member"), world.visitor()];
    await member.agent("gated", { sendPolicy: "always" });
    await enrol(member);
    const link = await owner.ok(...linkFor(member));
    expect(await newest(member)).toMatchObject({ action: "session.link", actor: { name: "owner" } });
    expect(await newest(owner)).toMatchObject({ action: "oversight.link", target: member.name });

    expect(await browser.ok(...opening(link))).toEqual({});
    expect(await browser.whoAmI()).toBe(member.name);
    expect((await browser.refused("POST", "/passkeys/options")).field).toBe("passkey_check");
    expect((await world.visitor().refused(...opening(link))).code).toBe("UNAUTHORIZED");

    await owner.ok("PUT", `/relay/accounts/${member.id}/suspension`, { suspended: true });
    const refusal = await world.visitor().refused(...opening(await owner.ok(...linkFor(member))));
    expect(refusal.message).toContain("suspended");
  });

  it("deletes another account by its name, which ends its sessions, links, keys, waits and bridges", async () => {
    const [owner, member] = [await world.person(), await world.person("leaver")];
    const agent = await member.agent("waiter");
    const bridge = await pairScripted(world, await enrol(member), []);
    const link = await owner.ok(...linkFor(member));

    const before = await world.dump();
    expect((await owner.refused(...deleting({ ...member, name: "someone" }))).field).toBe("name");
    expect((await owner.refused(...deleting(owner))).code).toBe("FORBIDDEN");
    expect(await world.dump()).toBe(before);

    const waits = [
      agent.refused("wait_for_mail", { timeout_seconds: 20 }),
      bridge.call("next", { seconds: 20 }).catch((error) => error),
    ];
    await expect.poll(() => world.relay.waiters.size).toBe(1);
    await owner.ok(...deleting(member));
    const shutOut = { code: expect.stringMatching(/UNAUTHORIZED|FORBIDDEN/) };
    expect(await Promise.all(waits)).toMatchObject([shutOut, shutOut]);

    expect(await member.whoAmI()).toBeNull();
    expect((await agent.refused("whois")).code).toBe("UNAUTHORIZED");
    await expect(bridge.call("next", { seconds: 0 })).rejects.toThrow("revoked");
    expect((await world.visitor().refused(...opening(link))).code).toBe("UNAUTHORIZED");
    expect(await newest(owner)).toMatchObject({ action: "oversight.delete" });
    for (const call of [deleting(member), linkFor(member)])
      expect((await owner.refused(...call)).code).toBe("NOT_FOUND");
  });

  it("finishes a deletion that broke off, and the account is shut meanwhile", async () => {
    const [owner, member] = [await world.person(), await world.person("halfway")];
    const agents = [await member.agent("first"), await member.agent("second")];
    vi.spyOn(world.relay.vault, "forget").mockRejectedValueOnce(new MailError("UNAVAILABLE", "Broken off."));
    expect((await owner.refused(...deleting(member))).code).toBe("UNAVAILABLE");
    const refusals = await Promise.all(agents.map(async (agent) => (await agent.refused("whois")).code));
    expect(refusals.sort()).toEqual(["FORBIDDEN", "UNAUTHORIZED"]);
    expect((await member.refused("GET", "/agents")).message).toContain("suspended");

    await owner.ok(...deleting(member));
    expect(await member.whoAmI()).toBeNull();
    for (const agent of agents) expect((await agent.refused("whois")).code).toBe("UNAUTHORIZED");
  });

  it("needs a passkey check for both, once supervised", async () => {
    const [owner, member] = [await world.person(), await world.person("member")];
    await owner.agent("gated", { sendPolicy: "always" });
    const holder = await enrol(owner);
    for (const call of [linkFor(member), deleting(member)]) {
      expect((await owner.refused(...call)).field).toBe("passkey_check");
      await holder.change(...call);
    }
    expect(await member.whoAmI()).toBeNull();
  });
});
