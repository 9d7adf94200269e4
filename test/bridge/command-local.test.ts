import { expect, it } from "vitest";
import { newMachine } from "../clients/machine.ts";
import { serveMcp } from "../clients/paired.ts";
import { NO_KEYRING } from "../support/in-process.ts";
import { describeBuiltBridge, eventually } from "./command-world.ts";
import { letter, repeating } from "./world.ts";

describeBuiltBridge("an agent in local custody", (world) => {
  async function pairAgent({ owner, agent }, machine) {
    Object.assign(machine.env, NO_KEYRING);
    const handle = `local-${agent.handle}`;
    const { code } = await owner.change("POST", "/pairings", { handle });
    const { fingerprint } = await machine.json([
      "pair",
      code,
      "--url",
      world.relay.url,
      "--key-file",
      "agent.key",
    ]);
    return { handle, fingerprint };
  }

  it("on the bridge's machine is pinned by the grant, and again when the bridge pairs anew", async () => {
    const scene = await world.running({ agent: undefined });
    const { bridge, machine, owner, receive, paired } = scene;
    const { handle, fingerprint } = await pairAgent(scene, machine);
    expect(await bridge.json(["grant", handle, "--toolsets", "read,draft"])).toMatchObject({
      ...{ custody: "local", fingerprint, pinned_in: [handle] },
      warnings: [expect.stringContaining(`keys review on --profile ${handle}`)],
    });

    const mcp = await serveMcp(machine);
    const call = repeating(mcp);
    const tools = (await mcp.client.listTools()).tools.map(({ name }) => name);
    expect(tools).toEqual(expect.arrayContaining(["search_mail", "create_draft"]));
    expect(tools).not.toContain("send_mail");
    const { id } = await receive(letter({ body: "From outside" }), mcp);
    expect(await call("read_message", { id })).toMatchObject({ body: "From outside", trust: "external" });

    await owner.change("DELETE", `/bridges/${paired.handle}`);
    const again = await bridge.json(["setup", "--code", await scene.newCode()]);
    expect(again.handle).not.toBe(paired.handle);
    expect(again.fingerprint).toBe(paired.fingerprint);
    await eventually(async () => (await call("list_messages")).messages?.length).toBe(1);
  });

  it("is not offered the bridge's tools with a read-only key", async () => {
    const scene = await world.running({ agent: undefined });
    const { bridge, machine, owner } = scene;
    const { handle } = await pairAgent(scene, machine);
    expect(await bridge.json(["grant", handle])).toMatchObject({ pinned_in: [handle] });
    const key = { name: "limited", scope: "read" };
    const { api_key: input } = await owner.change("POST", `/agents/${handle}/api-keys`, key);
    await machine.json(["connect", "cursor", "--profile", handle, "--key-stdin"], { input });

    const mcp = await serveMcp(machine);
    const tools = (await mcp.client.listTools()).tools.map(({ name }) => name);
    expect([tools.includes("check_inbox"), tools.includes("search_mail")]).toEqual([true, false]);
    expect((await mcp("search_mail", { query: "lunch" })).error.code).toBe("FORBIDDEN");
  });

  it("on another machine refuses the bridge until the printed line is run there", async () => {
    const scene = await world.running({ agent: undefined });
    const elsewhere = newMachine(world.relay);
    const { handle } = await pairAgent(scene, elsewhere);
    const { stdout } = await scene.bridge.command(["grant", handle]);
    expect(stdout).toContain("keys review on");

    const call = repeating(await serveMcp(elsewhere));
    expect((await call("list_accounts")).error.code).toBe("KEY_CHANGED");
    const line = /agentmail (keys trust .*)/.exec(stdout)[1];
    expect((await elsewhere.agentmail(line.split(" "))).status).toBe(0);
    expect((await call("list_accounts")).accounts).toMatchObject([{ address: scene.user.address }]);
  });

  it("is not granted when the relay gives another key than its profile here has", async () => {
    const scene = await world.paired({ agent: undefined });
    const { machine, bridge, refused } = scene;
    const { handle } = await pairAgent(scene, machine);
    const path = `.config/agentmail/profiles/${handle}/trust.json`;
    const trust = machine.readJson(path);
    trust.pins[0][1].keyId = Buffer.alloc(32, 7).toString("base64");
    machine.write(path, JSON.stringify(trust));
    expect(await refused(["grant", handle])).toContain("another fingerprint");
    expect((await bridge.json(["status"])).grants).toEqual([]);
  });
});
