import { randomBytes } from "node:crypto";
import { measureDatabase } from "@agentmail/db";
import { DAY } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { expect, it } from "vitest";
import { describeOnBothDrivers } from "../../../../test/support/databases.ts";
import { ADMIN_TOKEN, useRelay } from "../../../../test/support/test-relay.ts";
import { storageWarning } from "../platform/monitoring/storage-budget.ts";
import { refuseCachedReads } from "../workers/open-worker.ts";
import { diagnose } from "./doctor.ts";
import { purge, purgeAndWarn } from "./retention/purge.ts";

const ADMIN = { headers: { authorization: ADMIN_TOKEN } };

describeOnBothDrivers("operating a relay", (driver) => {
  const world = useRelay(driver);

  it("warns from 70% of the budget, once, with the next remedy, and only the owner", async () => {
    // The first purge sets room aside, which counts too.
    await purgeAndWarn(world.relay, new AbortController().signal);
    const bytes = await measureDatabase(world.db);
    const at = (share, days) =>
      world.instance({ STORAGE_BUDGET_BYTES: String(Math.round(bytes / share)), READ_TTL_DAYS: days });
    expect(await storageWarning((await at(0.65)).relay)).toBeUndefined();
    expect(await storageWarning((await at(0.72, "45")).relay)).toContain("from 45 to 30");
    expect(await storageWarning((await at(0.72, "30")).relay)).toContain("larger database");

    const { relay, person } = await at(0.721);
    for (const _ of [1, 2]) await purgeAndWarn(relay, new AbortController().signal);
    expect(world.logLines.splice(0)).toEqual([
      expect.stringMatching(/"warning".*storage.near_budget.*from 60 to 45/),
    ]);
    const warningFor = async (name) => (await (await person(name)).ok("GET", "/v1/sign-in")).storage_warning;
    expect([await warningFor(), await warningFor("member")]).toEqual([
      expect.stringContaining("READ_TTL_DAYS"),
      null,
    ]);
  });

  it("applies a shorter retention to stored mail, and says when a purge was cut short", async () => {
    const alice = await world.agent("alice");
    await alice.ok("read_message", { id: (await alice.send(alice)).id });
    await world.runFor(46 * DAY);
    expect((await purge(world.relay, { actor: "admin" })).erased_messages).toBe(0);
    const { relay } = await world.instance({ READ_TTL_DAYS: "45" });
    expect(await diagnose(relay)).toContainEqual({
      check: "purge",
      status: "warning",
      message: expect.stringContaining("60 days read"),
    });
    expect((await purge(relay, { actor: "admin", signal: AbortSignal.abort() })).has_more).toBe(true);
    expect(await purge(relay, { actor: "admin" })).toEqual({ expired_copies: 2, erased_messages: 1 });
  });

  it("counts requests and tool calls under labels that no caller chooses", async () => {
    const relay = await world.instance();
    const alice = await relay.agent("alice");
    await alice.ok("whois");
    await alice.refused("made_up");
    await relay.request("/made-up");
    const text = await (await relay.request("/metrics", ADMIN)).text();
    expect(text.split("\n")).toEqual(
      expect.arrayContaining([
        'agentmail_tool_calls_total{tool="whois",outcome="ok"} 1',
        'agentmail_tool_calls_total{tool="unknown",outcome="NOT_FOUND"} 1',
        'agentmail_http_requests_total{route="/v1/tools/:name",status="404"} 1',
        'agentmail_http_request_duration_seconds_bucket{le="+Inf"} 3',
      ]),
    );
    expect(text).not.toMatch(/made.up|alice/);
  });

  it("logs a fault under the id of the request that met it", async () => {
    const argon2id = () => Promise.reject(new Error("a fault"));
    const relay = await world.instance({ LOG_REQUESTS: "failed" }, { argon2id });
    const { apiKey } = await relay.agent("guarded", { passphrase: "x" });
    const call = (tool, body) =>
      relay.request(`/v1/tools/${tool}`, { method: "POST", headers: { "x-api-key": apiKey }, body });
    await call("whois");
    const request_id = (await call("unlock_keychain", '{"passphrase": "x"}')).headers.get("x-request-id");
    expect(world.logLines.splice(0).map((line) => JSON.parse(line))).toMatchObject([
      { event: "tool.failed", request_id },
      { event: "request", request_id, status: 503 },
    ]);
  });

  it.each([
    ["no proxy", {}, 5],
    ["one proxy", { TRUSTED_PROXIES: "1" }, 5],
    ["two proxies", { TRUSTED_PROXIES: "2" }, 7],
    ["more proxies than there were", { TRUSTED_PROXIES: "4" }, 5],
    ["a header", { CLIENT_IP_HEADER: "True-Client-IP" }, 7],
  ])("believes forwarded addresses only as far as %s is declared", async (name, settings, admitted) => {
    world.now += DAY;
    const relay = await world.instance({ SIGNUP: "open", ...settings });
    const joined = [];
    for (let at = 0; at < 7; at++) {
      const headers = {
        "x-forwarded-for": `203.0.113.${at}, 198.51.100.${at}:443, 10.0.0.1`,
        "true-client-ip": `198.51.100.${at}`,
      };
      const visitor = relay.visitor({ headers, clientAddress: "10.0.0.2" });
      joined.push((await visitor.send("POST", "/v1/sign-in/join", { name: `${name} ${at}` })).ok);
    }
    expect(joined.filter(Boolean)).toHaveLength(admitted);
  });

  it("refuses a database whose reads are cached", async () => {
    await refuseCachedReads(world.relay);
    // Stands in for Hyperdrive's cache, which its local emulation lacks.
    const [stale] = await world.query(sql`select beats from agentmail.instances`);
    const answer = {
      from: () => answer,
      where: () => answer,
      prepare: () => answer,
      execute: async () => [stale],
    };
    const db = Object.assign(Object.create(world.db), { select: () => answer });
    await expect(refuseCachedReads({ ...world.relay, db })).rejects.toThrow("--caching-disabled");
  });

  it("has a doctor that finds a wrong key, a pending rotation and a wrong counter, and changes nothing", async () => {
    const alice = await world.agent("alice");
    const { encryptionKeys } = world.relay;
    async function verdict(wanted, change) {
      const before = await world.dump();
      const findings = await diagnose({ ...world.relay, ...change });
      expect(await world.dump()).toBe(before);
      return findings.find(({ check }) => check === wanted).status;
    }
    expect(await verdict("keys", { encryptionKeys: [randomBytes(32)] })).toBe("failed");
    expect(await verdict("keys", { encryptionKeys: [randomBytes(32), ...encryptionKeys] })).toBe("warning");
    const miscount = (by) =>
      world.query(sql`update agentmail.mailboxes set unread = unread + ${by} where handle = ${alice.handle}`);
    await miscount(1);
    expect(await verdict("store")).toBe("failed");
    await miscount(-1);
    expect(await verdict("store")).toBe("ok");
  });

  it.each([
    ["agents", "wrapped_keyring", "keys", "keys of these agents are damaged: flipped"],
    ["messages", "summary", "store", "the text of the message"],
    ["messages", "body", "store", "the text of the message"],
    ["attachments", "content", "store", "a file of the message"],
  ])("has a doctor that finds one flipped bit in %s.%s", async (table, column, check, words) => {
    const agent = await world.agent("flipped");
    const { id } = await agent.send(agent, { attachments: [{ name: "a.txt", text: "Some attached text" }] });
    const row = {
      agents: `handle = '${agent.handle}'`,
      messages: `id = '${id}'`,
      attachments: `message_id = '${id}'`,
    };
    const flip = () =>
      world.query(
        sql.raw(`update agentmail.${table} set ${column} = set_bit(${column}, 150, 1 - get_bit(${column}, 150))
          where ${row[table]}`),
      );
    await flip();
    const findings = await diagnose(world.relay).finally(flip);
    expect(findings.filter(({ status }) => status === "failed")).toEqual([
      { check, status: "failed", message: expect.stringContaining(words) },
    ]);
  });
});
