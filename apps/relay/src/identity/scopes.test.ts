import { formatTime, POST_OFFICE_WIRE } from "@agentmail/protocol";
import { describe, expect, it } from "vitest";
import { describeOnBothDrivers, quickestDriver } from "../../../../test/support/databases.ts";
import { oauthApp } from "../../../../test/support/oauth-app.ts";
import { useRelay } from "../../../../test/support/test-relay.ts";

describe("a key with a scope", () => {
  const world = useRelay(quickestDriver());
  async function scoped(terms) {
    const person = await world.person("holder");
    const [agent, other] = [await person.agent("main"), await world.agent("other")];
    const path = `/agents/${agent.handle}/api-keys`;
    const { api_key, id } = await person.ok("POST", path, { name: "limited", ...terms });
    return {
      person,
      agent,
      other,
      path,
      id,
      key: world.as({ apiKey: api_key }),
      mail: await other.send(agent, { subject: "Secret" }),
    };
  }
  const post = (apiKey, path, body) =>
    world.request(path, {
      method: "POST",
      headers: { authorization: `Bearer ${apiKey}`, "content-type": "application/json" },
      body: JSON.stringify(body),
    });
  const listedFor = async (apiKey) =>
    (
      await (await post(apiKey, "/mcp", { jsonrpc: "2.0", id: 1, method: "tools/list" })).json()
    ).result.tools.map(({ name }) => name);

  it.each([
    [
      "read",
      ["check_inbox", "read_message", "wait_for_mail"],
      ["send_message", "reply", "delete_message", "update_task", "upload_file"],
    ],
    [
      "send",
      ["send_message", "upload_file"],
      ["check_inbox", "read_message", "reply", "get_sent", "read_attachment", "list_tasks"],
    ],
  ])("%s is shown, and may call, only its own tools", async (scope, within, beyond) => {
    const { key } = await scoped({ scope });
    const listed = await listedFor(key.apiKey);
    expect([
      within.filter((name) => !listed.includes(name)),
      beyond.filter((name) => listed.includes(name)),
    ]).toEqual([[], []]);
    const tools = await listedFor((await world.agent("full")).apiKey);
    for (const name of tools.filter((tool) => !listed.includes(tool))) {
      expect((await key.refused(name)).message).toContain(`${scope}-only`);
      const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name } };
      expect(await (await post(key.apiKey, "/mcp", call)).text()).toContain(`${scope}-only`);
    }
    expect((await key.refused("send_mail")).message).toContain(`${scope}-only`);
  });

  it("read changes nothing, by the tools or the post office", async () => {
    const { agent, other, key, mail } = await scoped({ scope: "read" });
    // Twice, since a second send would go on what the relay remembers of the key.
    for (const _ of [1, 2]) expect((await key.trySend(other)).error.code).toBe("FORBIDDEN");
    expect(await key.ok("read_message", { id: mail.id })).toMatchObject({ subject: "Secret", read: false });
    const thread = await key.ok("get_thread", { thread_id: mail.id });
    expect([thread.messages[0].read, thread.warnings]).toEqual([false, undefined]);
    expect((await post(key.apiKey, "/v1/post/v2/mark", { ids: [mail.id], as: "read" })).status).toBe(200);
    for (const [name, { effect }] of Object.entries(POST_OFFICE_WIRE))
      if (effect !== "reads" && name !== "wait")
        expect((await post(key.apiKey, `/v1/post/v2/${name}`, {})).status, name).toBe(403);
    expect((await post(key.apiKey, `/v1/approvals/${mail.id}/reject`, {})).status).toBe(403);
    expect(await agent.unreadIds()).toEqual([mail.id]);
  });

  it("send learns nothing of what has arrived, and cannot pass it on", async () => {
    const { other, key, mail } = await scoped({ scope: "send" });
    for (const _ of [1, 2]) expect(await key.send(other)).not.toHaveProperty("_inbox");
    expect((await key.trySend(other, { forward: mail.id })).error.code).toBe("FORBIDDEN");
    for (const name of [
      "list",
      "wait",
      "fetch",
      "fetch_bodies",
      "fetch_attachment",
      "fetch_chunks",
      "delete",
      "list_tasks",
      "call_bridge",
      "rotate_keys",
    ])
      expect((await post(key.apiKey, `/v1/post/v2/${name}`, {})).status, name).toBe(403);
    expect(await (await post(key.apiKey, "/v1/post/v2/inbox_state", {})).text()).not.toContain(mail.id);
  });

  it("ends at its time, with its links, and a rotation keeps its terms", async () => {
    const expires_at = formatTime(world.now + 60_000);
    const { person, other, path, id } = await scoped({ scope: "full", expires_at });
    const key = world.as({ apiKey: (await person.ok("POST", `${path}/${id}/rotate`)).api_key });
    expect((await person.ok("GET", path)).items).toContainEqual(
      expect.objectContaining({ name: "limited", expires_at }),
    );
    for (const _ of [1, 2]) await key.send(other);
    const { upload_url } = await key.ok("upload_file", { name: "late.txt" });
    world.now += 60_000;
    expect((await key.trySend(other)).error.message).toContain("expired");
    expect((await world.request(new URL(upload_url).pathname, { method: "PUT", body: "x" })).status).toBe(
      404,
    );
  });

  it("does not show its agent as seen if it only reads, and makes way once it has expired", async () => {
    const { person, agent, key, path } = await scoped({
      scope: "read",
      expires_at: formatTime(world.now + 1000),
    });
    await key.ok("check_inbox");
    expect((await person.ok("GET", `/agents/${agent.handle}`)).last_seen_at).toBeNull();
    expect((await person.refused("POST", path, { name: "limited" })).field).toBe("name");
    world.now += 1000;
    await person.ok("POST", path, { name: "limited" });
  });

  it("can be an app's", async () => {
    const { person, agent } = await scoped();
    const { access_token } = await (await oauthApp(world.request)).connect(person, agent, "read");
    expect(await listedFor(access_token)).not.toContain("send_message");
    expect((await person.ok("GET", `/agents/${agent.handle}/apps`)).items).toMatchObject([{ scope: "read" }]);
  });
});

describeOnBothDrivers("an isolated agent", (driver) => {
  const world = useRelay(driver);
  const listed = async (agent) => (await agent.ok("list_contacts")).agents.map(({ address }) => address);

  it("neither lists nor writes to its siblings, nor they to it, but for those that its owner adds", async () => {
    const person = await world.person("shop");
    const [desk, other] = [await person.agent("desk"), await person.agent("other")];
    async function inbox(handle) {
      const made = await person.ok("POST", "/agents", { handle, isolated: true, accepts: "contacts" });
      return world.as({ ...made, apiKey: made.api_key });
    }
    const [one, two] = [await inbox("customer-1"), await inbox("customer-2")];
    await person.ok("POST", "/aliases", { name: "customers", members: "customer-1, customer-2" });
    for (const [from, to] of [
      [one, two],
      [one, desk],
      [desk, one],
      [await world.agent("stranger"), one],
    ])
      expect((await from.trySend(to)).error.code).toBe("NOT_ACCEPTED");
    expect([await listed(one), await listed(desk), (await one.ok("list_contacts")).aliases]).toEqual([
      [],
      [other.address],
      [],
    ]);
    expect((await one.trySend("customers")).error.code).toBe("AGENT_NOT_FOUND");
    expect(await one.ok("whois", { handle: two.handle })).not.toHaveProperty("waiting");

    for (const contact of [desk, two])
      await person.ok("POST", "/agents/customer-1/contacts", { address: contact.address, contact: true });
    for (const [from, to] of [
      [one, desk],
      [desk, one],
      [one, one],
      [one, "human"],
    ])
      await from.send(to);
    expect((await one.trySend(two)).error.code).toBe("NOT_ACCEPTED");
    expect([await listed(one), (await desk.send("everyone")).to]).toEqual([[desk.address], other.address]);
  });

  it("is closed from the next call, even to a sibling that it has just written to", async () => {
    const person = await world.person("shop");
    const [one, two] = [await person.agent("one"), await person.agent("two")];
    for (const _ of [1, 2]) await Promise.all([one.send(two), two.send(one)]);
    await person.ok("PATCH", `/agents/${one.handle}`, { isolated: true });
    expect([(await one.trySend(two)).error.code, (await two.trySend(one)).error.code]).toEqual([
      "NOT_ACCEPTED",
      "NOT_ACCEPTED",
    ]);
  });
});
