// A bridge as the relay's owner routes see it.

import { BRIDGE_TOOL_NAMES, MINUTE, TOOL_NAMES, wirePath } from "@agentmail/protocol";
import { describe, expect, it } from "vitest";
import { announceGrants, withdraw } from "../../apps/bridge/src/admin/grants.ts";
import { Dispatcher } from "../../apps/relay/src/mail/webhooks/dispatcher.ts";
import { purgeAndWarn } from "../../apps/relay/src/operator/retention/purge.ts";
import { describeOnBothDrivers } from "../support/databases.ts";
import { findDovecot } from "../support/dovecot.ts";
import { enrol, withProof } from "../support/passkey-holder.ts";
import { startReceiver } from "../support/receiver.ts";
import { letter, patient, useBridges } from "./world.ts";

describe.skipIf(!findDovecot())("with Dovecot", () => {
  describeOnBothDrivers("a bridge and its owner", (driver) => {
    const world = useBridges({ driver, env: { OUTBOUND_HOSTS: "127.0.0.1" } });

    async function toolsOf({ apiKey }) {
      const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
      const headers = { "x-api-key": apiKey, "content-type": "application/json" };
      return (await (await world.request("/mcp", { method: "POST", headers, body })).json()).result.tools.map(
        ({ name }) => name,
      );
    }
    const asBridge = async (token, operation, json) =>
      (
        await world.request(wirePath("bridge", operation), {
          method: "POST",
          headers: { authorization: `Bearer ${token}` },
          body: JSON.stringify(json),
        })
      ).json();

    it("shows an agent only the tools that it was granted, and gates its other mail", async () => {
      const scene = await world.scene();
      const { agent, owner, person, profile, handle } = scene;
      const stranger = await world.agent("stranger");
      expect(await toolsOf(stranger)).toEqual(TOOL_NAMES);
      const forMail = BRIDGE_TOOL_NAMES.filter(
        (name) => !/event|slots|^drive_|knowledge|identity|history|patterns/.test(name),
      );
      expect(await toolsOf(agent)).toEqual([...TOOL_NAMES, ...forMail]);
      await scene.grant(agent, ["draft"]);
      const reading = [
        "list_accounts",
        "list_folders",
        "list_messages",
        "search_mail",
        "index_status",
        "help",
      ];
      await expect
        .poll(() => toolsOf(agent))
        .toEqual([...TOOL_NAMES, ...reading, "create_draft", "edit_draft"]);

      expect((await agent.send(stranger)).status).toBe("approval_required");
      const loosening = await person.refused(
        "PATCH",
        `/agents/${agent.handle}`,
        { send_policy: "free" },
        await owner.check(),
      );
      expect(loosening.message).toContain("Withdraw its grant");
      for (const sender of [agent, stranger])
        expect((await sender.trySend(handle)).error.code).toBe("NOT_ACCEPTED");
      expect(
        (await person.refused("POST", "/agents", { handle: "bridge-0123456789ab" }, await owner.check()))
          .code,
      ).toBe("HANDLE_TAKEN");

      withdraw(profile, agent.handle);
      await announceGrants(profile);
      await expect.poll(() => toolsOf(agent)).toEqual(TOOL_NAMES);
      expect((await person.refused("POST", "/agents", { handle: "by-cookie" })).code).toBe("FORBIDDEN");
    });

    it("takes a passkey to pair, and keeps accounts, bridges and credentials apart", async () => {
      const [mine, theirs] = [await world.scene(), await world.scene()];
      const { token } = mine.bridge.pairing;
      expect(
        (await (await world.person("new")).refused("POST", "/bridges", { name: "x" })).message,
      ).toContain("has none");
      expect((await mine.person.refused("POST", "/bridges", { name: "x" })).code).toBe("FORBIDDEN");
      expect((await mine.person.refused("DELETE", `/bridges/${theirs.handle}`)).code).toBe("NOT_FOUND");
      const { code } = await mine.owner.change("POST", "/bridges", { name: "Another" });
      expect((await world.visitor().refused("POST", "/v1/pair/preview", { code })).message).toContain(
        "bridge setup",
      );

      const grants = [mine, theirs].map(({ agent }) => ({ agent: agent.handle, toolsets: ["read"] }));
      const { result } = await asBridge(token, "check_in", {
        grants,
        health: { accounts: 1 },
        pinnedPasskeys: [],
      });
      expect(result.refused).toEqual([theirs.agent.handle]);
      const { request_id: id } = await theirs.agent.ok("send_mail", {
        to: "a@example.org",
        subject: "s",
        body: "b",
      });
      expect((await asBridge(token, "claim", { agent: theirs.agent.handle, id })).error.code).toBe(
        "NOT_FOUND",
      );
      expect((await asBridge(mine.agent.apiKey, "next", { seconds: 0 })).error.code).toBe("UNAUTHORIZED");
      expect((await world.as({ apiKey: token }).refused("check_inbox")).code).toBe("UNAUTHORIZED");
    });

    it("ends with a revocation or a recovery, and pairs again with nothing lost", async () => {
      const scene = await world.scene();
      const { agent, person, receive, user } = scene;
      const { id } = await receive(letter({ subject: "Before" }));
      await person.ok("DELETE", `/bridges/${scene.handle}`);
      expect((await agent.refused("list_messages")).code).toBe("NOT_FOUND");
      expect((await agent.ok("read_message", { id })).subject).toBe("Before");
      await world.dovecot.deliver(user, letter({ subject: "Meanwhile" }));
      await expect.poll(() => scene.bridge.condition.relayProblem).toContain("revoked");

      await scene.pair();
      await expect.poll(agent.subjects).toEqual(["Before", "Meanwhile"]);
      expect((await scene.approved("reply", { id, body: "Still the same id" })).result.success).toBe(true);

      const visitor = world.visitor();
      const { recovery } = await visitor.ok("POST", "/v1/sign-in/recovery-code", {
        code: scene.owner.recovery_codes[0],
      });
      await enrol(visitor, withProof(recovery));
      expect((await visitor.ok("GET", "/bridges")).bridges).toEqual([]);
    });

    it("is reported once when it falls silent, and when a sign-in lapses", async () => {
      const { person, owner, stop, start, profile, agent } = await world.scene();
      const push = await startReceiver();
      await owner.change("PUT", "/push", { endpoint: `http://127.0.0.1:${push.port}/` });
      const attention = () => person.ok("GET", "/attention");
      await stop();
      expect(await attention()).toMatchObject({ silent_bridges: 0, lapsed_sign_ins: 0 });
      world.now += 6 * MINUTE;
      for (const _ of [1, 2]) await purgeAndWarn(world.relay, new AbortController().signal);
      expect([(await attention()).silent_bridges, push.calls.length]).toEqual([1, 1]);

      profile.db.run(
        "update accounts set settings = json_set(settings, '$.provider.settings.password', 'an old one')",
      );
      await start();
      await expect.poll(attention).toMatchObject({ silent_bridges: 0, lapsed_sign_ins: 1 });
      await expect.poll(() => push.calls.length).toBe(2);
      expect((await agent.refused("list_messages")).message).toContain("password");
    });

    it("serves an agent that is at another relay, and calls its webhook with no address", async () => {
      const { agent, owner, receive, handle, person } = await world.scene();
      const elsewhere = patient((await world.instance()).as(agent));
      expect((await elsewhere.ok("list_accounts")).accounts).toHaveLength(1);
      const hook = await startReceiver();
      await owner.change("PUT", `/agents/${agent.handle}/webhook`, { url: `http://127.0.0.1:${hook.port}/` });
      await receive(letter());
      await new Dispatcher(world.relay, 1).drain(new AbortController().signal);
      expect(JSON.parse(hook.calls[0].body).data).toMatchObject({
        from: `${handle}@agentmail`,
        trust: "external",
      });
      const { entries } = await person.ok("GET", "/activity?kind=bridges");
      expect(entries.map(({ action }) => action)).toEqual(["bridge.grant", "bridge.pair"]);
    });
  });
});
