import { DAY, MINUTE } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { issueLoginLink } from "./login-links.ts";

const JOIN = "/v1/sign-in/join";

describeOnBothDrivers("new accounts", (driver) => {
  const world = useRelay(driver);
  const invite = async (owner, note) =>
    new URL((await owner.ok("POST", "/relay/invitations", { note })).url).hash.slice(1);

  it("need an invitation, which makes one account and survives a refused name", async () => {
    const owner = await world.person();
    const invitation = await invite(owner);
    const guest = world.visitor();
    expect((await guest.refused("POST", JOIN, { name: "guest" })).message).toContain("by invitation");
    const taken = (await world.person("first")).name.toUpperCase();
    for (const name of [
      taken,
      " Owner ",
      "",
      "a\u202eb",
      "owner\u200b",
      "\u2060",
      "ｏｗｎｅｒ",
      "x".repeat(61),
    ]) {
      expect((await guest.refused("POST", JOIN, { name, invitation })).field).toBe("name");
    }
    const rivals = ["guest", "rival"].map((name) => world.visitor().send("POST", JOIN, { name, invitation }));
    expect((await Promise.all(rivals)).map(({ status }) => status).sort()).toEqual([201, 401]);
    expect((await owner.ok("GET", "/relay/invitations")).items).toEqual([]);
  });

  it("are refused with an invitation that is withdrawn or a week old", async () => {
    const owner = await world.person();
    const [withdrawn, old] = [await invite(owner, "withdrawn"), await invite(owner)];
    const { items } = await owner.ok("GET", "/relay/invitations");
    await owner.ok("DELETE", `/relay/invitations/${items.find(({ note }) => note === "withdrawn").id}`);
    const refusal = async (invitation) =>
      (await world.visitor().refused("POST", JOIN, { name: "late", invitation })).field;
    expect(await refusal(withdrawn)).toBe("invitation");
    await world.visitor().ok("POST", "/v1/sign-in/invitation/preview", { token: old });
    world.now += 7 * DAY;
    expect(await refusal(old)).toBe("invitation");
  });

  it("are limited by network and in all where sign-up is open, across relays", async () => {
    const relays = [await world.instance({ SIGNUP: "open" }), await world.instance({ SIGNUP: "open" })];
    let made = 0;
    const join = async (clientAddress) =>
      (await relays[++made % 2].visitor({ clientAddress }).send("POST", JOIN, { name: `open ${made}` }))
        .status;
    const addresses = Array.from({ length: 7 }, (_, at) => `2001:db8:0:1::${at + 1}`);
    expect((await Promise.all(addresses.map(join))).sort()).toEqual([201, 201, 201, 201, 201, 429, 429]);
    for (let at = 0; at < 95; at++) expect(await join(`::ffff:192.0.2.${at}`)).toBe(201);
    expect(await join("198.51.100.1")).toBe(429);
    world.now += 60 * MINUTE;
    expect(await join(addresses[0])).toBe(201);
  });

  it("are not what an operator means by a name, where they chose it themselves", async () => {
    const visitor = (await world.instance({ SIGNUP: "open" })).visitor({ clientAddress: "203.0.113.2" });
    await visitor.ok("POST", JOIN, { name: "Finance" });
    const { id } = (await visitor.ok("GET", "/v1/sign-in")).account;
    await expect(world.agent("payer", { account: "finance" })).rejects.toThrow(id);
    await expect(issueLoginLink(world.relay, "admin", "finance")).rejects.toThrow(id);
    await world.agent("payer", { account: id });
    expect((await visitor.ok("GET", "/agents")).items).toHaveLength(1);

    for (const name of ["owner", (await world.person("other")).name]) {
      expect((await visitor.refused("PUT", "/name", { name })).field).toBe("name");
    }
    await visitor.ok("PUT", "/name", { name: "می\u200cخواهم" });
    expect(await visitor.whoAmI()).toBe("می\u200cخواهم");
  });

  it("have a cap on agents where they registered themselves, which deleting does not evade", async () => {
    const open = await world.instance({ SIGNUP: "open", SIGNUP_AGENT_LIMIT: "2" });
    const visitor = open.visitor({ clientAddress: "203.0.113.1" });
    await visitor.ok("POST", JOIN, { name: "capped" });
    const make = async (handle) => (await visitor.send("POST", "/agents", { handle })).status;
    expect((await Promise.all(["cap-a", "cap-b", "cap-c", "cap-d"].map(make))).sort()).toEqual([
      201, 201, 403, 403,
    ]);
    await visitor.ok("DELETE", `/agents/${(await visitor.ok("GET", "/agents")).items[0].handle}`);
    expect(await make("cap-e")).toBe(403);
    world.now += DAY;
    expect([await make("cap-e"), await make("cap-f")]).toEqual([201, 403]);

    const { id } = (await visitor.ok("GET", "/v1/sign-in")).account;
    await (await world.person()).ok("PUT", `/relay/accounts/${id}/limits`, {});
    expect(await make("cap-f")).toBe(201);
  });
});
