import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { agentmail, relayEnvironment, startRelay } from "../support/built-relay.ts";
import { createPostgresDatabase, describeOnPostgres, scratchFolder } from "../support/databases.ts";
import { httpClient } from "../support/http-client.ts";

const ADMIN_TOKEN = "an admin token for rotations";
const ROTATION = "/v1/admin/rotate-kek";

async function start(env) {
  const relay = await startRelay({
    ADMIN_TOKEN,
    VAULT: "database",
    DAILY_SEND_LIMIT: "0",
    LOOP_LIMIT: "0",
    CALLS_PER_MINUTE: "0",
    ...env,
  });
  onTestFinished(() => relay.stop());
  return {
    ...relay,
    ...httpClient([relay.url], ADMIN_TOKEN),
    command: { AGENTMAIL_URL: relay.url, ADMIN_TOKEN },
  };
}

describeOnPostgres("rotate-kek", () => {
  it("survives a crash half-way, with mail flowing throughout, and then needs the old key no more", async () => {
    const old = await relayEnvironment("postgres");
    const next = { ...old, ENCRYPTION_KEY: randomBytes(32).toString("base64") };
    const both = { ...next, PREVIOUS_ENCRYPTION_KEYS: old.ENCRYPTION_KEY };
    const mail = [];
    async function addAgent(relay) {
      const agent = await relay.agent("agent");
      mail.push({
        apiKey: agent.apiKey,
        id: (await agent.send(agent, { body: agent.handle })).id,
        body: agent.handle,
      });
    }
    async function expectAllOpen(relay) {
      for (const { apiKey, id, body } of mail)
        expect((await relay.agentWith(apiKey).call("read_message", { id })).body).toBe(body);
    }

    const first = await start(old);
    while (mail.length < 110) await addAgent(first);
    const asker = await first.agent("asker", "lead");
    const { id: question } = await asker.send("human");
    const guarded = await (await first.person()).guardedAgent("guarded", "open sesame");
    await guarded.call("unlock_keychain", { passphrase: "open sesame" });
    expect((await agentmail(["rotate-kek"], first.command)).stdout).toContain(
      "To rotate, restart each relay",
    );

    // A rolling restart: until the last relay has the new key, none writes under it.
    const doomed = await start(both);
    await addAgent(doomed);
    await expectAllOpen(first);
    expect((await agentmail(["rotate-kek"], doomed.command)).stderr).toContain(
      "Give all of them the new key first",
    );
    await first.stop();

    expect(await doomed.admin.ok("POST", ROTATION, {})).toMatchObject({ rewrapped: 50 });
    await doomed.stop("SIGKILL");
    for (const [env, reason] of [
      [next, /rotation of ENCRYPTION_KEY is unfinished/],
      [old, /ENCRYPTION_KEY is not the key/],
    ]) {
      expect((await agentmail(["serve"], { ...env, PORT: "0" })).stderr).toMatch(reason);
    }
    const [resumed, other] = [await start(both), await start(both)];
    expect(await resumed.admin.ok("GET", ROTATION)).toEqual({ pending: true, remaining: 64 });
    await expectAllOpen(other);
    const halfWay = join(scratchFolder(), "half-way.backup");
    await agentmail(["backup", halfWay], { DATABASE_URL: old.DATABASE_URL });
    expect((await agentmail(["restore", "--check", halfWay], next)).stderr).toContain(
      "made during a rotation",
    );

    let rotating = true;
    const rotation = agentmail(["rotate-kek", "--json"], resumed.command).finally(() => {
      rotating = false;
    });
    while (rotating) await addAgent(other);
    expect(JSON.parse((await rotation).stdout)).toEqual({ rotated: true, rewrapped: 64 });

    const last = await start(next);
    await expectAllOpen(last);
    expect((await last.agentWith(guarded.apiKey).call("keychain_status")).locked).toBe(false);

    const file = join(scratchFolder(), "after.backup");
    await agentmail(["backup", file], { DATABASE_URL: old.DATABASE_URL });
    const moved = { ...next, DATABASE_URL: await createPostgresDatabase({ migrated: false }) };
    await agentmail(["restore", file], moved);
    const restored = await start(moved);
    await expectAllOpen(restored);
    const lead = await restored.person("lead");
    const { result } = await lead.ok("POST", "/agents/human/tools/reply", { id: question, body: "Yes" });
    const answer = await restored.agentWith(asker.apiKey).call("read_message", { id: result.id });
    expect(answer).toMatchObject({ body: "Yes", trust: "owner" });
  });
});
