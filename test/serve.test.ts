import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { nodePrimitives } from "@agentmail/crypto/node";
import { connectToPostgres } from "@agentmail/db/postgres";
import { describe, expect, it, onTestFinished } from "vitest";
import { createAgent } from "../apps/relay/src/owner/agents/create-agent.ts";
import {
  agentmail,
  createAgentByCommand,
  post,
  relayEnvironment,
  startRelay,
} from "./support/built-relay.ts";
import { describeOnBothDrivers, describeOnPostgres, scratchFolder } from "./support/databases.ts";
import { freePort } from "./support/postgres-server.ts";
import { makePassphraseKeys } from "./support/test-relay.ts";

const NOTE = { to: "echo", subject: "Kept", body: "Still here" };
const newKey = () => randomBytes(32).toString("base64");

async function start(env) {
  const relay = await startRelay(env);
  onTestFinished(() => relay.stop());
  return relay;
}

async function expectRefusal(env, sentence) {
  const { status, stdout, stderr } = await agentmail(["serve"], { PORT: "0", ...env });
  expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
  expect(stderr).toMatch(/^agentmail: [^\n]+\.\n$/);
  expect(stderr).toMatch(sentence);
  return stderr;
}

it("a first start makes secrets, an owner and an agent; after a crash the next finds them all", async () => {
  const env = { DATA_DIR: join(scratchFolder(), "new folder") };
  const first = await start(env);
  expect(first.output.stdout).toContain(
    `claude mcp add --transport http agentmail ${first.url}/mcp --header "Authorization: Bearer ${first.firstKey}"`,
  );
  expect(first.output.stdout).toContain(`Its data is in ${env.DATA_DIR}`);
  if (process.platform !== "win32") {
    for (const name of ["secrets.json", "running", "database"]) {
      expect(statSync(join(env.DATA_DIR, name)).mode & 0o077).toBe(0);
    }
  }
  const secrets = JSON.parse(readFileSync(join(env.DATA_DIR, "secrets.json"), "utf8"));
  const listed = await fetch(`${first.url}/v1/admin/agents`, {
    headers: { authorization: secrets.admin_token },
  });
  expect((await listed.json()).agents).toMatchObject([{ handle: "my-agent", account: "owner" }]);

  await expectRefusal(env, /locked by another running relay/);
  const { result } = await post(first.url, first.firstKey, "send_message", NOTE);
  expect((await first.stop("SIGKILL")).stderr).toBe("");

  const second = await start(env);
  expect(second.firstKey).toBeUndefined();
  const { messages } = (await post(second.url, first.firstKey, "get_thread", { thread_id: result.id }))
    .result;
  expect(messages).toMatchObject([{ body: NOTE.body }, { body: NOTE.body }]);
});

describe("the start stops with one sentence", () => {
  it.each([
    [{ PORT: "http" }, /PORT must be a whole number from 0 to 65535, but it is "http"/],
    [{ DAILY_SEND_LIMIT: "-1" }, /DAILY_SEND_LIMIT must be/],
    [{ DEFAULT_QUOTA_BYTES: "5 MiB" }, /DEFAULT_QUOTA_BYTES must be/],
    [{ UNREAD_TTL_DAYS: "0" }, /UNREAD_TTL_DAYS must be/],
    [{ RELAY_DOMAIN: "a@b" }, /RELAY_DOMAIN must be/],
    [{ PUBLIC_URL: "mail.example.com" }, /PUBLIC_URL must be/],
    [{ SIGNUP: "yes" }, /SIGNUP must be "invite" or "open"/],
    [{ OIDC_CLIENT_SECRET: "hunter2" }, /OIDC_ISSUER must be set when OIDC_CLIENT_SECRET is/],
    [{ OIDC_ISSUER: "http://id.example.com", OIDC_CLIENT_ID: "x" }, /OIDC_ISSUER must be an https address/],
    [{ JWT_ISSUER: "https://id.example.com" }, /JWT_AUDIENCE must be set when JWT_ISSUER is/],
    [{ VAULT: "disk" }, /VAULT must be/],
    [{ ENCRYPTION_KEY: "hunter2" }, /ENCRYPTION_KEY must be 32 bytes in base64/],
    [{ ADMIN_TOKEN: "hunter2" }, /ADMIN_TOKEN must be at least 16/],
    [{ DATABASE_URL: "mysql://user:hunter2@127.0.0.1/db" }, /DATABASE_URL must be/],
    [
      { DATABASE_URL: "postgres://user:hunter2@127.0.0.1/db" },
      /ENCRYPTION_KEY must be set when DATABASE_URL is/,
    ],
  ])("for %j, and makes nothing", async (env, sentence) => {
    const folder = join(scratchFolder(), "data");
    expect(await expectRefusal({ DATA_DIR: folder, ...env }, sentence)).not.toContain("hunter2");
    expect(existsSync(folder)).toBe(false);
  });

  it("for a taken port, before it makes a database", async () => {
    const other = createServer().listen(0, "127.0.0.1");
    await once(other, "listening");
    onTestFinished(() => other.close());
    const env = { DATA_DIR: scratchFolder(), PORT: String(other.address().port) };
    await expectRefusal(env, /Port \d+ is taken/);
    expect(readdirSync(env.DATA_DIR).filter((name) => name !== "lock")).toEqual([]);
  });

  it("for a Postgres that is not there, without its password", async () => {
    const DATABASE_URL = `postgres://user:hunter2@127.0.0.1:${await freePort()}/db`;
    const env = { DATA_DIR: scratchFolder(), DATABASE_URL, ENCRYPTION_KEY: newKey() };
    expect(await expectRefusal(env, /nothing listens/)).not.toContain("hunter2");
  });

  it("for a data folder that is a file", async () => {
    const file = join(scratchFolder(), "file");
    writeFileSync(file, "");
    await expectRefusal({ DATA_DIR: file }, /cannot be used/);
  });

  it("for an incomplete embedded database, and leaves it alone", async () => {
    const env = await relayEnvironment("pglite");
    const marker = join(env.DATA_DIR, "database", "PG_VERSION");
    rmSync(marker);
    await expectRefusal(env, /is incomplete/);
    expect(existsSync(marker)).toBe(false);
  });

  it("for a database whose secrets are lost or damaged, and makes no new ones", async () => {
    const { DATA_DIR } = await relayEnvironment("pglite");
    const secrets = join(DATA_DIR, "secrets.json");
    await expectRefusal({ DATA_DIR }, /set ENCRYPTION_KEY or restore/);
    expect(existsSync(secrets)).toBe(false);
    writeFileSync(secrets, '{"version": 1, "encryption_key": "hunter2');
    expect(await expectRefusal({ DATA_DIR }, /not a version 1 secrets file/)).not.toContain("hunter2");
  });
});

describeOnBothDrivers("a wrong ENCRYPTION_KEY", (driver) => {
  it("stops the start, and the right one still works", async () => {
    const env = await relayEnvironment(driver);
    const first = await start(env);
    const apiKey = await createAgentByCommand(env, "alice");
    const { result } = await post(first.url, apiKey, "send_message", NOTE);
    await first.stop();

    await expectRefusal({ ...env, ENCRYPTION_KEY: newKey() }, /ENCRYPTION_KEY is not the key/);
    const { url } = await start(env);
    expect((await post(url, apiKey, "read_message", { id: result.id })).result.body).toBe(NOTE.body);
  });
});

describeOnPostgres("relays", () => {
  it("start together on an empty database, and share its mail", async () => {
    const env = await relayEnvironment("postgres");
    const relays = await Promise.all([1, 2, 3].map(() => start(env)));
    const apiKey = await createAgentByCommand(env, "alice");
    for (const [at, { url }] of relays.entries()) {
      const { id } = (await post(url, apiKey, "send_message", NOTE)).result._inbox.latest;
      expect((await post(relays[(at + 1) % 3].url, apiKey, "read_message", { id })).result.body).toBe(
        NOTE.body,
      );
    }
  });

  it("stay within the command's reach while others in their data folder stop or crash", async () => {
    const env = await relayEnvironment("postgres");
    await start(env);
    await (await start(env)).stop();
    await (await start(env)).stop("SIGKILL");
    expect(await createAgentByCommand(env, "alice")).toMatch(/^am_live_/);
  });

  it("finish a request in flight when told to stop, even twice", async () => {
    const env = await relayEnvironment("postgres");
    const relay = await start(env);
    const headers = { "x-api-key": await createAgentByCommand(env, "alice"), expect: "100-continue" };
    const inFlight = request(`${relay.url}/v1/tools/send_message`, { method: "POST", headers });
    await once(inFlight, "continue");

    const stopped = relay.stop("SIGINT");
    relay.stop("SIGINT");
    await expect.poll(() => fetch(`${relay.url}/v1/health`).catch(() => "closed")).toBe("closed");
    const [response] = await once(inFlight.end(JSON.stringify(NOTE)), "response");
    expect(response.resume().statusCode).toBe(200);
    expect((await stopped).status).toBe(0);
  });

  it("refuse a database that does not default to read committed", async () => {
    const env = await relayEnvironment("postgres");
    const DATABASE_URL = `${env.DATABASE_URL}?default_transaction_isolation=serializable`;
    await expectRefusal({ ...env, DATABASE_URL }, /set it to "read committed"/);
  });

  it("unlock a passphrase in their worker thread, and log no attempt", async () => {
    const env = await relayEnvironment("postgres");
    const relay = await start(env);
    const { db, close } = connectToPostgres(env.DATABASE_URL);
    onTestFinished(close);
    const { relay_id: id } = await (await fetch(`${relay.url}/v1/sign-in`)).json();
    const inProcess = {
      id,
      db,
      primitives: nodePrimitives,
      clock: Date.now,
      domains: { current: "agentmail" },
    };
    const passphraseKeys = await makePassphraseKeys(inProcess, "bob", "open sesame");
    const { apiKey } = await createAgent(inProcess, "admin", { handle: "bob", passphraseKeys });

    const unlock = (passphrase) => post(relay.url, apiKey, "unlock_keychain", { passphrase });
    expect(await Promise.all([unlock("sesame?"), unlock("sesame!")])).toMatchObject(
      [1, 2].map(() => ({ error: { code: "BAD_PASSPHRASE" } })),
    );
    expect((await unlock("open sesame")).result.unlocked).toBe(true);
    expect((await post(relay.url, apiKey, "send_message", NOTE)).result.status).toBe("stored");
    expect(JSON.stringify(await relay.stop())).not.toContain("sesame");
  });

  it.each([
    [400, '{"body": oops'],
    [413, `{"body": "${"x".repeat(3_000_000)}`],
  ])("answer %d on a real socket while the request is still open", async (status, opening) => {
    const env = await relayEnvironment("postgres");
    const { url } = await start(env);
    const headers = { "x-api-key": await createAgentByCommand(env, "alice") };
    const unfinished = request(`${url}/mcp`, { method: "POST", headers });
    unfinished.write(opening);
    const [response] = await once(unfinished, "response");
    unfinished.on("error", () => {}).destroy();
    expect(response.statusCode).toBe(status);
  });
});
