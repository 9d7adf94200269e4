import { sql } from "drizzle-orm";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../../test/support/databases.ts";
import { enrol } from "../../../../../test/support/passkey-holder.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";

describeOnBothDrivers("what activity names", (driver) => {
  const world = useRelay(driver);
  const entries = async (person, query = "") => (await person.ok("GET", `/activity?${query}`)).entries;
  const about = async (person, subject) =>
    (await entries(person)).filter(({ action }) => action.startsWith(subject)).reverse();

  it("is the API key that was made, rotated or revoked", async () => {
    const person = await world.person("keyed");
    const path = `/agents/${(await person.agent("own")).handle}/api-keys`;
    const first = await person.ok("POST", path, { name: "my laptop" });
    const second = await person.ok("POST", `${path}/${first.id}/rotate`);
    await person.ok("DELETE", `${path}/${second.id}`);
    const of = ({ id, api_key }) => ({ target: id, target_name: "my laptop", key_hint: api_key.slice(-4) });
    expect((await about(person, "api_key.")).slice(1)).toMatchObject([
      { action: "api_key.create", ...of(first) },
      { action: "api_key.rotate", ...of(first) },
      { action: "api_key.create", ...of(second) },
      { action: "api_key.revoke", ...of(second) },
    ]);
  });

  it("is a passkey or an invitation that is gone, and one from before names were recorded", async () => {
    const owner = await world.person();
    await owner.ok("POST", "/relay/invitations", { note: "for Ada, and Bo" });
    const [{ id }] = (await owner.ok("GET", "/relay/invitations")).items;
    await owner.ok("DELETE", `/relay/invitations/${id}`);
    const named = { target: id, target_name: "for Ada, and Bo" };
    expect(await about(owner, "invitation.")).toMatchObject([named, named]);

    const person = await world.person("holder");
    const holder = await enrol(person);
    const [passkey] = (await person.ok("GET", "/sign-in-methods")).passkeys;
    const oldRow = () =>
      world.query(sql`insert into agentmail.audit_log (at, account_id, actor, action, target)
        values (now(), ${person.id}, 'admin', 'passkey.add', ${passkey.id})`);
    await oldRow();
    expect((await entries(person))[0].target_name).toBe(passkey.name);
    await holder.change("DELETE", `/passkeys/${passkey.id}`);
    expect((await entries(person)).slice(0, 2)).toMatchObject([
      { action: "passkey.remove", target: passkey.id, target_name: passkey.name },
      { action: "passkey.add", target: passkey.id, target_name: null },
    ]);
  });

  it("is a deleted account, by the name that it had", async () => {
    const [owner, leaver] = [await world.person(), await world.person("leaver")];
    await owner.ok("PUT", `/relay/accounts/${leaver.id}/limits`, { agent_limit: 1 });
    await leaver.ok("DELETE", "", { name: leaver.name });
    expect((await about(owner, "oversight.set_limit")).at(-1).target_name).toBe(leaver.name);
  });

  it("is the relay for a key that the owner's reading pinned, also in an older row", async () => {
    const person = await world.person("reader");
    const [agent, peer] = [await person.agent("own"), await world.agent("peer")];
    await peer.send(agent);
    await person.ok("GET", `/agents/${agent.handle}/mail`);
    const stored = sql`select actor from agentmail.audit_log where action = 'key.pin' and handle = ${agent.handle}`;
    expect(await world.query(stored)).toEqual([{ actor: "relay" }]);
    await world.query(sql`insert into agentmail.audit_log (at, account_id, handle, actor, action, target, peers)
      values (now(), ${person.id}, ${agent.handle}, ${`account:${person.id}`}, 'key.pin', '1', '{yan}')`);
    const pin = { action: "key.pin", actor: { kind: "relay", name: null } };
    expect(await entries(person, "by=relay")).toMatchObject([pin, { ...pin, peers: [peer.handle] }]);
    expect((await entries(person, "by=people")).map(({ action }) => action)).not.toContain("key.pin");
  });

  it("is an export, which a supervised account notes without a passkey check", async () => {
    const person = await world.person("exporter");
    await person.agent("gated", { sendPolicy: "always" });
    await enrol(person);
    await person.ok("POST", "/activity/exports", { complete: false });
    expect((await entries(person))[0]).toMatchObject({
      action: "account.export_part",
      actor: { name: person.name },
    });
  });
});
