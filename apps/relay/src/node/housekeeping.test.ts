import { lastPurge, listAwakePeers, listInstances } from "@agentmail/db";
import { DAY, MINUTE } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { beforeEach, expect, it } from "vitest";
import { describeOnPostgres } from "../../../../test/support/databases.ts";
import { housekeptRelay } from "../../../../test/support/housekept-relay.ts";
import { enrol } from "../../../../test/support/passkey-holder.ts";
import { startReceiver } from "../../../../test/support/receiver.ts";
import { pairScripted } from "../../../../test/support/scripted-bridge.ts";
import { useRelay } from "../../../../test/support/test-relay.ts";
import { announceInstance } from "../operator/instances.ts";

const HOUR = 60 * MINUTE;

describeOnPostgres("a relay that nobody uses", () => {
  const world = useRelay("postgres", { VAULT: "database", OUTBOUND_HOSTS: "127.0.0.1" });
  const purgedAt = () => expect.poll(() => lastPurge(world.db));
  const count = async (rows) => (await world.query(sql.raw(`select 1 from agentmail.${rows}`))).length;

  beforeEach(() => {
    world.now = Date.now();
  });

  async function started() {
    const kept = await housekeptRelay(world);
    await purgedAt().toBe(world.now);
    await kept.presence().toBe("none");
    return kept;
  }
  async function rest(kept) {
    world.now += 2 * MINUTE;
    await kept.untilQuiet();
  }

  it("leaves its database asleep until the next purge, still counts as running, and answers at once", async () => {
    const kept = await started();
    const alice = kept.as(await world.agent("alice"));
    await alice.send("echo");
    await kept.request("/v1/health");
    await rest(kept);
    expect(await lastPurge(world.db)).toBe(world.now);
    expect([(await listInstances(world.db)).length, await listAwakePeers(world.db, "")]).toEqual([1, []]);

    // As Neon does when it suspends.
    await kept.cable.mend();
    const { connections } = kept.cable.traffic();
    world.now += 11 * HOUR;
    for (const path of ["/", "/v1/openapi.json", "/v1/health", "/mcp"]) await kept.request(path);
    expect([await kept.trafficOfSomeTicks(), kept.cable.traffic().connections]).toEqual([0, connections]);

    world.now += HOUR;
    await purgedAt().toBe(world.now);
    await kept.untilQuiet();
    await kept.cable.mend();
    expect((await alice.send("echo")).status).toBe("stored");
    await expect.poll(() => listAwakePeers(world.db, "")).toEqual([kept.relay.instanceId]);
  });

  it("purges within ten minutes of a change, and hourly while agents only look", async () => {
    const kept = await started();
    const alice = kept.as(await world.agent("alice"));
    async function lookFor(minutes) {
      for (let minute = 0; minute < minutes; minute++) {
        world.now += MINUTE;
        await alice.ok("whois");
      }
    }
    const startedAt = world.now;
    await lookFor(59);
    expect(await lastPurge(world.db)).toBe(startedAt);
    await lookFor(1);
    await purgedAt().toBe(world.now);
    await alice.send("echo");
    await lookFor(10);
    await purgedAt().toBe(world.now);
  });

  it("wakes to report a silent bridge, and to drop unlocked keys", async () => {
    const kept = await started();
    const person = await world.person("owner");
    await pairScripted(world, await enrol(person), []);
    const bob = await world.agent("bob", { passphrase: "open sesame" });
    await bob.ok("unlock_keychain", { passphrase: "open sesame" });
    await rest(kept);
    expect([await count("bridges where silence_told"), await count("vault")]).toEqual([0, 1]);
    world.now += 4 * MINUTE;
    await expect.poll(() => count("bridges where silence_told")).toBe(1);
    await kept.untilQuiet();
    world.now += kept.relay.settings.vaultTtlMs;
    await expect.poll(() => count("vault")).toBe(0);
  });

  it("wakes to try a webhook again", async () => {
    const kept = await started();
    const person = await world.person("owner");
    const bob = await person.agent("bob");
    const receiver = await startReceiver((response) =>
      response.writeHead(receiver.calls.length > 1 ? 200 : 503).end(),
    );
    await person.ok("PUT", `/agents/${bob.handle}/webhook`, { url: receiver.url });
    await kept.as(bob).send(bob);
    await expect.poll(() => count("webhook_deliveries where outcome = '503'")).toBe(1);
    await rest(kept);
    await expect.poll(() => count("webhook_deliveries where outcome = '200'")).toBe(1);
  });

  it("does no chore, and serves no bridge, on a database that a newer release has migrated", async () => {
    const bridge = await pairScripted(world, await enrol(await world.person("owner")), []);
    const kept = await started();
    await rest(kept);
    await world.query(sql`insert into agentmail.migrations values (1000)`);
    await expect(bridge.tell("replied")).rejects.toMatchObject({ code: "UNAVAILABLE" });
    world.logLines.splice(0);
    const before = await world.dump();
    world.now += DAY;
    await expect.poll(() => world.logLines.join()).toContain("schema.newer");
    await kept.trafficOfSomeTicks();
    expect(await world.dump()).toBe(before);
    await world.query(sql`delete from agentmail.migrations where number = 1000`);
    await purgedAt().toBe(world.now);
  });

  it("takes no heartbeat and no bridge's contact from a clock that was a year ahead", async () => {
    await announceInstance(world.relay, 365 * DAY);
    expect([await listInstances(world.db), await listAwakePeers(world.db, "")]).toEqual([[], []]);
    const person = await world.person("owner");
    const { handle } = await pairScripted(world, await enrol(person), []);
    await world.query(sql`update agentmail.bridges set last_contact_at = now() + interval '1 year'`);
    expect((await person.ok("GET", "/attention")).silent_bridges).toBe(1);
    await started();
    await expect.poll(() => count(`bridges where silence_told and handle = '${handle}'`)).toBe(1);
  });
});
