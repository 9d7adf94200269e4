import { randomUUID } from "node:crypto";
import { chownSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openEmbedded } from "@agentmail/db/embedded";
import { migrate } from "@agentmail/db/migrate";
import { connectToPostgres } from "@agentmail/db/postgres";
import { DAY, HOUR, MINUTE } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { afterEach, beforeAll, expect, inject, it, onTestFinished } from "vitest";
import {
  copyEmbeddedDatabase,
  createPostgresDatabase,
  describeOnBothDrivers,
  describeOnPostgres,
  openTestDatabase,
  query,
  quickestDriver,
} from "../../../../../test/support/databases.ts";
import { pairInProcess } from "../../../../../test/support/local-agent.ts";
import { oauthApp } from "../../../../../test/support/oauth-app.ts";
import { unprivilegedUser } from "../../../../../test/support/postgres-server.ts";
import { canMount, mountSmallDisk } from "../../../../../test/support/small-disk.ts";
import { useRelay } from "../../../../../test/support/test-relay.ts";
import { createApp } from "../../app.ts";
import { diagnose } from "../../operator/doctor.ts";
import { announceInstance } from "../../operator/instances.ts";
import { purgeAndWarn } from "../../operator/retention/purge.ts";
import { refuseCachedReads } from "../../workers/open-worker.ts";

const NOT_MARKED = { body: "A body", read: false };
const signal = new AbortController().signal;

async function healthOf({ request }) {
  const response = await request("/v1/health");
  return { http: response.status, ...(await response.json()) };
}
const writesCheck = async ({ relay }) => (await diagnose(relay)).find(({ check }) => check === "writes");

/** With one connection, so that a setting holds for every query. */
async function openSingle() {
  return connectToPostgres(await createPostgresDatabase(), { max: 1 });
}

describeOnPostgres("a relay whose host has made the database read-only", () => {
  const world = useRelay("postgres", { VAULT: "database", OUTBOUND_HOSTS: "127.0.0.1" }, openSingle);
  const setReadOnly = (value) => world.query(sql.raw(`set default_transaction_read_only = ${value}`));
  const cast = {};

  beforeAll(async () => {
    cast.owner = await world.person();
    cast.alice = await world.agent("alice");
  });
  afterEach(async () => {
    await setReadOnly("off");
    const faults = world.logLines.splice(0).filter((line) => line.includes('"level":"error"'));
    expect(faults.filter((line) => !line.includes("25006"))).toEqual([]);
  });

  it("shows mail on every route, and says that it stays unread", async () => {
    const person = await world.person("reader");
    const bob = await person.agent("bob");
    const app = await oauthApp(world.request);
    const tokens = await app.connect(person, bob);
    const local = await pairInProcess(world, await person.ok("POST", "/pairings", { handle: "at-home" }));
    const attachments = [{ name: "a.txt", text: "Attached" }];
    const { id, thread_id } = await cast.alice.send(bob, { cc: local.handle, attachments });
    world.now += 2 * HOUR;
    await setReadOnly("on");

    const warnings = [expect.stringContaining("Not marked read")];
    expect(await bob.ok("read_message", { id })).toMatchObject({ ...NOT_MARKED, warnings });
    expect(await app.call(await app.refresh(tokens), "read_message", { id })).toMatchObject(NOT_MARKED);
    expect(await local.call("read_message", { id })).toMatchObject({ ...NOT_MARKED, warnings });
    expect(await bob.ok("get_thread", { thread_id })).toMatchObject({ messages: [NOT_MARKED], warnings });
    expect((await bob.ok("read_attachment", { id, name: "a.txt" })).text).toBe("Attached");
    for (const [tool, args] of [["check_inbox"], ["wait_for_mail"], ["search_messages", { query: "body" }]])
      expect((await bob.ok(tool, args)).messages, tool).toMatchObject([{ id, read: false }]);
    expect(JSON.stringify(await person.ok("GET", `/agents/${bob.handle}/mail`))).toContain("A subject");
  });

  it("lets an owner sign in and open every screen, though a request is overdue", async () => {
    const person = await world.person("gated");
    const gated = await person.agent("gated", { sendPolicy: "always" });
    await gated.send(cast.alice);
    world.now += 2 * DAY;
    await setReadOnly("on");

    expect((await gated.ok("wait_for_mail", { timeout_seconds: 0 })).messages).toEqual([]);
    // The event stream is for programs, and writes as it numbers the events.
    const stream = "/v1/account/events";
    expect((await person.send("GET", stream)).status).toBe(503);
    const screens = createApp(world.relay).routes.filter(
      ({ method, path }) => method === "GET" && path.startsWith("/v1/account") && path !== stream,
    );
    expect(screens.length).toBeGreaterThan(15);
    for (const { path } of screens) {
      const filled = path.replace(":handle", gated.handle).replace(/:\w+/g, randomUUID());
      expect((await person.send("GET", filled)).status, path).toBeLessThan(500);
    }
    const owner = await world.person();
    expect((await owner.ok("GET", "/v1/sign-in")).storage_warning).toContain("read-only");
  });

  it("unlocks a keychain, and still counts wrong passphrases", async () => {
    const guarded = await world.agent("guarded", { passphrase: "open sesame" });
    const { id } = await cast.alice.send(guarded);
    await setReadOnly("on");
    const guess = async () => (await guarded.refused("unlock_keychain", { passphrase: "wrong" })).message;
    expect(await guess()).not.toBe(await guess());
    await guarded.ok("unlock_keychain", { passphrase: "open sesame" });
    world.now += MINUTE;
    expect(await guarded.ok("read_message", { id })).toMatchObject(NOT_MARKED);
  });

  it("starts, refuses a send by naming the disk, deletes and purges, and reports it until it is over", async () => {
    const bob = await world.agent("bob");
    const { id } = await bob.send(bob);
    await setReadOnly("on");
    expect(await migrate(world.db, "migrations")).toBe(0);
    const started = await world.instance();
    await announceInstance(started.relay);
    await refuseCachedReads(started.relay);

    expect((await started.as(bob).trySend(bob)).error).toMatchObject({
      code: "UNAVAILABLE",
      message: expect.stringMatching(/read-only.*disk/),
    });
    expect(await started.as(bob).ok("delete_message", { id })).toEqual({ deleted: true });
    await purgeAndWarn(started.relay, signal);
    expect(await world.query(sql`select id from agentmail.messages where id = ${id}`)).toEqual([]);
    expect(await healthOf(started)).toMatchObject({ http: 200, status: "degraded", problem: "read_only" });
    expect(await writesCheck(started)).toMatchObject({
      status: "failed",
      message: expect.stringContaining("read-only"),
    });

    await setReadOnly("off");
    world.now += 10_000;
    expect(await healthOf(started)).toMatchObject({ http: 200, status: "ok" });
    expect((await writesCheck(started)).status).toBe("ok");
  });
});

describeOnBothDrivers("a relay on a full disk", (driver) => {
  const world = useRelay(quickestDriver());

  async function openEmbeddedOn(disk, durable = false) {
    const { db, close } = await openEmbedded(copyEmbeddedDatabase(join(disk.path, "database")), {
      durable,
    });
    onTestFinished(() => close().finally(disk.remove));
    return db;
  }

  /** The tables and their indexes move there. The log stays, since Postgres stops when that does not fit. */
  async function openPostgresOn(disk) {
    const url = await createPostgresDatabase();
    const name = new URL(url).pathname.slice(1);
    const folder = join(disk.path, "tables");
    mkdirSync(folder);
    const user = unprivilegedUser();
    for (const path of [disk.scratch, folder]) chownSync(path, user.uid, user.gid);
    const admin = connectToPostgres(`${inject("postgresUrl")}postgres`, { longRunning: true });
    const run = (statement) => admin.db.execute(sql.raw(statement));
    await run(`create tablespace ${name} location '${folder}'`);
    await run(`alter database ${name} set tablespace ${name}`);
    const connection = connectToPostgres(url);
    onTestFinished(async () => {
      await connection.close();
      await run(`drop database ${name} with (force)`);
      await run(`drop tablespace ${name}`);
      await admin.close();
      disk.remove();
    });
    return connection.db;
  }

  it.runIf(canMount() && driver === "pglite")("shows mail from tables that were never vacuumed", async () => {
    const disk = mountSmallDisk(150);
    const full = await world.instance({}, { db: await openEmbeddedOn(disk, true) });
    const alice = await full.agent("alice");
    const ids = [];
    while (ids.length < 20) ids.push((await alice.send(alice)).id);
    world.now += HOUR;
    disk.fill();
    for (const id of ids) expect((await alice.ok("read_message", { id })).body).toBe("A body");
    world.logLines.splice(0);
  });

  it.runIf(canMount())("tells 2 MiB of room from 4, and uses up none by asking", async () => {
    const disk = mountSmallDisk(100);
    const db = await (driver === "pglite" ? openEmbeddedOn : openPostgresOn)(disk);
    const nearlyFull = await world.instance({}, { db });
    const [first, second] = [join(disk.path, "first"), join(disk.path, "second")];
    for (const path of [first, second]) writeFileSync(path, Buffer.alloc(2 * 1024 * 1024));
    disk.fill();

    rmSync(first);
    expect((await writesCheck(nearlyFull)).message).toContain("disk is full");
    rmSync(second);
    for (const _ of [1, 2]) expect((await writesCheck(nearlyFull)).status).toBe("ok");
  });

  it.runIf(canMount())(
    "shows and deletes mail, names the disk, and reports it until there is room",
    async () => {
      const disk = mountSmallDisk(100);
      const db = await (driver === "pglite" ? openEmbeddedOn : openPostgresOn)(disk);
      const full = await world.instance({}, { db });
      const [alice, bob] = await full.agents("alice", "bob");
      const ids = [];
      while (ids.length < 20) ids.push((await alice.send(bob)).id);
      await purgeAndWarn(full.relay, signal);
      // From here on, each audit event needs a new page.
      await db.execute(sql`alter table agentmail.audit_events set (fillfactor = 10)`);
      disk.fill();

      expect(await writesCheck(full)).toMatchObject({
        status: "failed",
        message: expect.stringContaining("disk is full"),
      });
      expect((await alice.trySend(bob)).error.message).toContain("The disk of the relay's database is full");
      expect(await bob.ok("read_message", { id: ids[0] })).toMatchObject(NOT_MARKED);
      for (const id of ids) expect(await bob.ok("delete_message", { id })).toMatchObject({ deleted: true });
      expect(await bob.unreadIds()).toEqual([]);
      world.now += 10_000;
      expect(await healthOf(full)).toMatchObject({ http: 200, status: "degraded", problem: "disk_full" });

      disk.free();
      world.now += 10_000;
      expect(await healthOf(full)).toMatchObject({ status: "ok" });
      expect((await diagnose(full.relay)).filter(({ status }) => status === "failed")).toEqual([]);
      expect(await query(db, sql`select 1 from agentmail.reserve limit 1`)).toHaveLength(1);
      expect(world.logLines.splice(0).join()).toContain("storage.unwritable");
    },
  );
});

describeOnPostgres("health", () => {
  const world = useRelay("postgres");

  /** From its return on, any query fails. */
  async function healthyThenCutOff(use) {
    const { db, close } = await openTestDatabase("postgres");
    const relay = await world.instance({}, { db });
    const alice = await relay.agent("alice");
    await use?.(alice);
    expect(await healthOf(relay)).toMatchObject({ http: 200, status: "ok" });
    await close();
    return { alice, status: async () => (await healthOf(relay)).http };
  }
  afterEach(() => world.logLines.splice(0));

  it("asks the database each time while mail flows", async () => {
    const { status } = await healthyThenCutOff((alice) => alice.send(alice));
    expect(await status()).toBe(503);
  });

  it("asks once a minute while agents only look", async () => {
    const { status } = await healthyThenCutOff((alice) => alice.ok("check_inbox"));
    expect(await status()).toBe(200);
    world.now += MINUTE;
    expect(await status()).toBe(503);
  });

  it("asks nothing while the relay is idle, until something fails", async () => {
    const { alice, status } = await healthyThenCutOff();
    world.now += HOUR;
    expect(await status()).toBe(200);
    await alice.refused("whois");
    expect([await status(), await status()]).toEqual([503, 503]);
  });
});

describeOnPostgres("the doctor", () => {
  const world = useRelay("postgres", {}, openSingle);
  const durability = async () => (await diagnose(world.relay)).find(({ check }) => check === "durability");

  it("names each setting that can lose a commit, but for those that Neon has off", async () => {
    // The tests' Postgres has fsync off.
    await world.query(sql`set synchronous_commit = off`);
    expect(await durability()).toMatchObject({
      status: "warning",
      message: expect.stringContaining("fsync and synchronous_commit off"),
    });
    await world.query(sql`set neon.timeline_id = 'a timeline'`);
    expect((await durability()).message).toContain("has synchronous_commit off");
    await world.query(sql`set synchronous_commit = on`);
    expect((await durability()).status).toBe("ok");
  });
});
