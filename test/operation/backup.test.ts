import { randomBytes } from "node:crypto";
import { copyFileSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connectToPostgres } from "@agentmail/db/postgres";
import { sql } from "drizzle-orm";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { agentmail, relayEnvironment, startRelay } from "../support/built-relay.ts";
import {
  createPostgresDatabase,
  describeOnPostgres,
  dumpRows,
  query,
  scratchFolder,
} from "../support/databases.ts";
import { httpClient } from "../support/http-client.ts";
import { enrol } from "../support/passkey-holder.ts";
import { startReceiver } from "../support/receiver.ts";
import { scriptedBridge } from "../support/scripted-bridge.ts";

const ADMIN_TOKEN = "an admin token for backups";
const LIMITS = {
  DAILY_SEND_LIMIT: "0",
  LOOP_LIMIT: "0",
  CALLS_PER_MINUTE: "0",
  DEFAULT_QUOTA_BYTES: "100000000",
};

async function start(env) {
  const relay = await startRelay({ ADMIN_TOKEN, ...LIMITS, ...env });
  return { ...relay, ...httpClient([relay.url], ADMIN_TOKEN) };
}

async function succeeds(args, env) {
  const { status, stdout, stderr } = await agentmail([...args, "--json"], env);
  expect(status, stdout + stderr).toBe(0);
  return { ...JSON.parse(stdout), stderr };
}

async function onDatabase(url, read) {
  const { db, close } = connectToPostgres(url);
  return read(db).finally(close);
}

/** Backs up while the agent keeps writing to itself. Returns the mail that was acknowledged before it began. */
async function backUpUnderLoad(agent, file, env) {
  const sent = [];
  async function send() {
    const body = randomBytes(sent.length % 10 === 0 ? 12_000 : 50).toString("hex");
    sent.push({ id: (await agent.send(agent, { body })).id, body });
  }
  while (sent.length < 150) await send();
  let backingUp = true;
  const load = (async () => {
    while (backingUp) await send();
  })();
  const before = [...sent];
  const { stderr } = await succeeds(["backup", file], env).finally(() => {
    backingUp = false;
  });
  await load;
  expect(stderr).toContain("Backing up: ");
  expect(sent.length).toBeGreaterThan(before.length);
  expect(sent.filter(({ id }) => id === undefined)).toEqual([]);
  return before;
}

async function expectWhole(env, { apiKey }, mail) {
  const relay = await start(env);
  onTestFinished(() => relay.stop());
  const agent = relay.agentWith(apiKey);
  for (const { id, body } of mail)
    expect(await agent.call("read_message", { id })).toMatchObject({ body, signature_valid: true });
  expect((await agent.send("echo")).status).toBe("stored");
  expect((await succeeds(["doctor"], { DATA_DIR: env.DATA_DIR })).findings).toContainEqual(
    expect.objectContaining({ check: "store", status: "ok" }),
  );
  return relay;
}

describeOnPostgres("a backup of a running embedded relay, restored", () => {
  const source = {};
  const emptyPostgres = async () => ({
    DATA_DIR: scratchFolder(),
    DATABASE_URL: await createPostgresDatabase({ migrated: false }),
    ENCRYPTION_KEY: source.key,
  });

  beforeAll(async () => {
    source.env = { DATA_DIR: scratchFolder() };
    source.relay = await start(source.env);
    source.key = JSON.parse(readFileSync(join(source.env.DATA_DIR, "secrets.json"), "utf8")).encryption_key;
    source.agent = await source.relay.agent("alice");
    source.guarded = await (await source.relay.person()).guardedAgent("guarded", "open sesame");
    source.sealed = await source.agent.send(source.guarded, { task: true });
    await source.guarded.call("update_task", { id: source.sealed.id, action: "claim" });
    await source.agent.send("human", { expects_reply: true });
    const { code } = await (await enrol(await source.relay.person("ruled"))).change("POST", "/bridges", {
      name: "A laptop",
    });
    await (await scriptedBridge((path, init) => fetch(source.relay.url + path, init), code)).tell("ended");
    source.file = join(scratchFolder(), "mail.backup");
    source.mail = await backUpUnderLoad(source.agent, source.file, source.env);
  });
  afterAll(() => source.relay.stop());

  it("opens every message with the same API keys and passphrase", async () => {
    const env = await emptyPostgres();
    expect(await succeeds(["restore", source.file], env)).toMatchObject({
      restored: true,
      stderr: expect.stringContaining("Checking: "),
    });
    const relay = await expectWhole(env, source.agent, source.mail);
    expect((await relay.agentWith(source.agent.apiKey).call("list_tasks")).tasks).toMatchObject([
      { kind: "question", awaiting: "human@agentmail" },
      { id: source.sealed.id, state: "claimed" },
    ]);
    const guarded = relay.agentWith(source.guarded.apiKey);
    await guarded.call("unlock_keychain", { passphrase: "open sesame" });
    expect((await guarded.call("read_message", { id: source.sealed.id })).body).toBe("A body");
    const notices = (db) => query(db, sql`select rule, news from agentmail.rule_notices`);
    expect(await onDatabase(env.DATABASE_URL, notices)).toEqual([{ rule: "front-desk", news: "ended" }]);
    if (process.platform !== "win32") expect(statSync(source.file).mode & 0o077).toBe(0);
  });

  it("is refused, with nothing written, when it is cut, altered, foreign or under another key", async () => {
    const whole = readFileSync(source.file);
    const flipped = (at) =>
      Buffer.from(whole).fill(
        whole.at(at) ^ 1,
        (at + whole.length) % whole.length,
        ((at + whole.length) % whole.length) + 1,
      );
    const firstChunkEnd = whole.indexOf("\n", whole.indexOf("\n--- ") + 1) + 1 + 16 + 65_552;
    const cases = [
      ...[0, 10, 100, firstChunkEnd, whole.length - 1].map((length) => [
        whole.subarray(0, length),
        /truncated or altered/,
      ]),
      ...[500, whole.length >> 1, -1].map((at) => [flipped(at), /truncated or altered/]),
      [flipped(60), /altered/],
      [Buffer.concat([whole, Buffer.of(10)]), /truncated or altered/],
      [Buffer.from("PK\u0003\u0004"), /not a backup/],
      [whole, /under another key/, { ENCRYPTION_KEY: randomBytes(32).toString("base64") }],
      [whole, /set that ENCRYPTION_KEY/, { ENCRYPTION_KEY: "" }],
    ];
    const env = await emptyPostgres();
    const file = join(scratchFolder(), "bad.backup");
    for (const [bytes, reason, settings] of cases) {
      writeFileSync(file, bytes);
      expect(await agentmail(["restore", file], { ...env, ...settings })).toMatchObject({
        status: 1,
        stderr: expect.stringMatching(reason),
      });
    }
    expect((await succeeds(["restore", "--check", source.file], env)).restored).toBe(false);
    expect(
      await onDatabase(env.DATABASE_URL, (db) =>
        query(db, sql`select 1 from pg_namespace where nspname = 'agentmail'`),
      ),
    ).toEqual([]);

    writeFileSync(file, whole.subarray(0, -1));
    const DATA_DIR = join(scratchFolder(), "unmade");
    expect((await agentmail(["restore", file], { DATA_DIR, ENCRYPTION_KEY: source.key })).status).toBe(1);
    expect(existsSync(DATA_DIR)).toBe(false);
  });

  it("replaces accounts only when told to, and never mail or a running relay", async () => {
    const env = await emptyPostgres();
    const refusal = async (...flags) => {
      const before = await onDatabase(env.DATABASE_URL, dumpRows);
      const { status, stderr } = await agentmail(["restore", source.file, ...flags], env);
      expect([status, await onDatabase(env.DATABASE_URL, dumpRows)]).toEqual([1, before]);
      return stderr;
    };
    const relay = await start({ ...env, ENCRYPTION_KEY: randomBytes(32).toString("base64") });
    await relay.agent("early");
    expect((await agentmail(["restore", source.file, "--replace"], env)).stderr).toContain(
      "A relay is running",
    );
    await relay.stop();
    expect(await refusal()).toContain("--replace");
    await succeeds(["restore", source.file, "--replace"], env);
    expect(await refusal("--replace")).toContain("holds mail");
  });

  it("overwrites no file, and is not given to the admin token", async () => {
    const folder = scratchFolder();
    writeFileSync(join(folder, "kept"), "kept");
    expect((await agentmail(["backup", join(folder, "kept")], source.env)).stderr).toContain("exists");
    expect(
      (await agentmail(["backup", join(folder, "none")], { DATA_DIR: join(folder, "empty") })).stderr,
    ).toContain("There is no database");
    expect(readdirSync(folder)).toEqual(["kept"]);
    expect((await source.relay.admin.refused("GET", "/v1/local/backup")).code).toBe("UNAUTHORIZED");
  });

  it("opens after the relay has rotated its own key, as does a backup from then", async () => {
    expect(await succeeds(["rotate-kek"], source.env)).toMatchObject({ rotated: true, rewrapped: 4 });
    const secrets = join(source.env.DATA_DIR, "secrets.json");
    const { encryption_key, previous_encryption_keys } = JSON.parse(readFileSync(secrets, "utf8"));
    expect(previous_encryption_keys).toEqual([source.key]);
    await source.relay.stop();
    const later = join(scratchFolder(), "later.backup");
    await succeeds(["backup", later], source.env);
    expect((await agentmail(["restore", "--check", later], await emptyPostgres())).stderr).toContain(
      "under another key",
    );
    const env = { ...(await emptyPostgres()), ENCRYPTION_KEY: encryption_key };
    await succeeds(["restore", later], env);
    await expectWhole(env, source.agent, source.mail);

    const DATA_DIR = scratchFolder();
    copyFileSync(secrets, join(DATA_DIR, "secrets.json"));
    await succeeds(["restore", source.file], { DATA_DIR });
    await expectWhole({ DATA_DIR }, source.agent, source.mail.slice(0, 5));
  });
});

describeOnPostgres("a backup", () => {
  it("that begins during a migration still has all the mail", async () => {
    const env = await relayEnvironment("postgres");
    const relay = await start(env);
    await (await relay.agent("alice")).send("echo");
    await relay.stop();
    const file = join(scratchFolder(), "mail.backup");
    const { backup } = await onDatabase(env.DATABASE_URL, (db) =>
      db.transaction(async (tx) => {
        await tx.execute(sql`alter table agentmail.messages add column rewritten float default random()`);
        const backup = succeeds(["backup", file], env);
        const waiting = sql`select 1 from pg_locks where not granted and relation = 'agentmail.messages'::regclass`;
        await expect.poll(() => query(tx, waiting)).not.toEqual([]);
        return { backup };
      }),
    );
    await backup;
    expect((await succeeds(["restore", "--check", file], env)).messages).toBe(2);
  });

  it("keeps attachments and webhooks through a rotation, and no cursor skips mail after its restore", async () => {
    const receiver = await startReceiver();
    const old = { ...(await relayEnvironment("postgres")), OUTBOUND_HOSTS: "127.0.0.1" };
    const first = await start(old);
    const bob = await first.agent("bob", "team");
    const person = await first.person("team");
    const { id } = await bob.send(bob, { attachments: [{ name: "a.txt", text: "Attached" }] });
    const { secret } = await person.ok("PUT", `/agents/${bob.handle}/webhook`, { url: receiver.url });
    await first.stop();

    const env = { ...old, ENCRYPTION_KEY: randomBytes(32).toString("base64") };
    const second = await start({ ...env, PREVIOUS_ENCRYPTION_KEYS: old.ENCRYPTION_KEY });
    await succeeds(["rotate-kek"], { DATA_DIR: env.DATA_DIR });
    const file = join(scratchFolder(), "mail.backup");
    await succeeds(["backup", file], env);
    await second.agentWith(bob.apiKey).send(bob);
    const { cursor } = await second.agentWith(bob.apiKey).call("wait_for_mail");
    await second.stop();

    const target = { ...env, DATABASE_URL: await createPostgresDatabase({ migrated: false }) };
    await succeeds(["restore", file], target);
    const restored = await start(target);
    onTestFinished(() => restored.stop());
    const agent = restored.agentWith(bob.apiKey);
    expect((await agent.call("read_attachment", { id, name: "a.txt" })).text).toBe("Attached");
    const later = await agent.send(bob);
    expect((await agent.call("wait_for_mail", { after: cursor, timeout_seconds: 0 })).messages).toMatchObject(
      [{ id: later.id }],
    );
    const announced = () =>
      receiver.calls.map(({ body, headers }) => new Webhook(secret).verify(body, headers).data.id);
    await expect.poll(announced).toContain(later.id);
  });

  it("needs only DATABASE_URL, is consistent while mail flows, and leaves unlocked keys out", async () => {
    const env = { ...(await relayEnvironment("postgres")), VAULT: "database" };
    const relay = await start(env);
    onTestFinished(() => relay.stop());
    const agent = await relay.agent("alice");
    const guarded = await (await relay.person()).guardedAgent("guarded", "open sesame");
    await guarded.call("unlock_keychain", { passphrase: "open sesame" });
    const file = join(scratchFolder(), "mail.backup");
    const mail = await backUpUnderLoad(agent, file, {
      DATABASE_URL: env.DATABASE_URL,
      DATA_DIR: scratchFolder(),
    });

    const target = {
      ...env,
      DATA_DIR: scratchFolder(),
      DATABASE_URL: await createPostgresDatabase({ migrated: false }),
    };
    await succeeds(["restore", file], target);
    const restored = await expectWhole(target, agent, mail);
    expect((await restored.agentWith(guarded.apiKey).call("keychain_status")).locked).toBe(true);
  });
});
