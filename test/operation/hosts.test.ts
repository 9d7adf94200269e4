// What hosts do to a relay: their variables, their sleep, their service managers.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { connectToPostgres } from "@agentmail/db/postgres";
import { sql } from "drizzle-orm";
import { describe, expect, inject, it, onTestFinished } from "vitest";
import { parse as parseYaml } from "yaml";
import { settingNames } from "../../apps/relay/src/platform/settings.ts";
import {
  agentmail,
  createAgentByCommand,
  post,
  relayEnvironment,
  startRelay,
} from "../support/built-relay.ts";
import { layCable } from "../support/cable.ts";
import { describeNeeding, describeOnPostgres, scratchFolder } from "../support/databases.ts";
import { httpClient } from "../support/http-client.ts";
import { freePort } from "../support/postgres-server.ts";
import { BUILT_COMMAND, startServer } from "../support/processes.ts";
import { findWranglerNode, INSTALL_NODE_24, startWorker } from "../support/workerd.ts";

const NOTE = { to: "echo", subject: "x", body: "x" };

function stoppedAfterwards(server) {
  onTestFinished(() => server.stop());
  return server;
}

function databaseOf({ DATABASE_URL }) {
  const { db, close } = connectToPostgres(DATABASE_URL);
  onTestFinished(close);
  return db;
}

describeOnPostgres("a hosted relay", () => {
  it.each(["render.yaml", "infra/render-free.yaml"])(
    "starts as %s says, at the address that Render gives",
    async (path) => {
      const [{ envVars, startCommand, healthCheckPath }] = parseYaml(readFileSync(path, "utf8")).services;
      const { DATABASE_URL, DATA_DIR } = await relayEnvironment("postgres");
      const supplied = ({ value, generateValue }) =>
        value ?? (generateValue ? randomBytes(32).toString("base64") : DATABASE_URL);
      const env = Object.fromEntries(envVars.map((variable) => [variable.key, supplied(variable)]));
      expect([...settingNames(), "NODE_VERSION"]).toEqual(expect.arrayContaining(Object.keys(env)));

      const PORT = String(await freePort());
      const provided = {
        PORT,
        RENDER_EXTERNAL_URL: "https://agentmail.onrender.example",
        DATA_DIR,
        HOST: "127.0.0.1",
      };
      const [, ...args] = startCommand.split(" ");
      stoppedAfterwards(await startServer([process.execPath, ...args], { env: { ...env, ...provided } }));
      const { request, admin } = httpClient([`http://127.0.0.1:${PORT}`], env.ADMIN_TOKEN);
      expect((await request(healthCheckPath)).status).toBe(200);
      expect((await admin.ok("POST", "/v1/admin/login-links", {})).url).toContain(
        "https://agentmail.onrender.example/link#",
      );
    },
  );

  it("purges when it wakes, and holds the request that woke it", async () => {
    const env = await relayEnvironment("postgres");
    const asleep = await startRelay(env);
    const apiKey = await createAgentByCommand(env, "alice");
    await post(asleep.url, apiKey, "send_message", NOTE);
    await asleep.stop();
    const db = databaseOf(env);
    await db.execute(sql`update agentmail.copies set received_at = received_at - interval '31 days'`);

    const url = `http://127.0.0.1:${await freePort()}`;
    const { starting, early } = await db.transaction(async (tx) => {
      await tx.execute(sql`select pg_advisory_xact_lock(hashtext('agentmail.migrate'))`);
      const starting = startRelay({ ...env, PORT: new URL(url).port });
      const health = () => fetch(`${url}/v1/health`).then((response) => response.json());
      await expect.poll(health).toMatchObject({ status: "starting" });
      const early = post(url, apiKey, "whois", {});
      await health();
      return { starting, early };
    });
    stoppedAfterwards(await starting);
    expect((await early).result.handle).toBe("alice");
    await expect.poll(async () => (await post(url, apiKey, "check_inbox", {})).result.messages).toEqual([]);
  });

  it("is waited for by the command while its host answers for it", async () => {
    const env = await relayEnvironment("postgres");
    const relay = stoppedAfterwards(await startRelay(env));
    const AGENTMAIL_API_KEY = await createAgentByCommand(env, "alice");
    const whileWaking = [
      (response) => response.writeHead(503).end("<html>Waking</html>"),
      (response) => response.destroy(),
      (response) => response.writeHead(429).end(),
    ];
    const forwarded = [];
    const gateway = createServer(async (request, response) => {
      const excuse = whileWaking.shift();
      if (excuse) return excuse(response);
      forwarded.push(request.url);
      const { method, headers } = request;
      const answer = await fetch(`${relay.url}${request.url}`, {
        method,
        headers: { authorization: headers.authorization ?? "" },
        body: method === "POST" ? request : undefined,
        duplex: "half",
      });
      response.writeHead(answer.status).end(await answer.text());
    }).listen(0, "127.0.0.1");
    await once(gateway, "listening");
    onTestFinished(() => gateway.close());
    const AGENTMAIL_URL = `http://127.0.0.1:${gateway.address().port}`;
    expect(
      (await agentmail(["send", "echo", "x", "-s", "x"], { AGENTMAIL_URL, AGENTMAIL_API_KEY })).status,
    ).toBe(0);
    expect(forwarded).toEqual(["/v1/health", "/v1/tools/send_message"]);
  });

  it("warns of a peer that does not share its vault", async () => {
    const env = await relayEnvironment("postgres");
    const alone = stoppedAfterwards(await startRelay(env));
    const sharing = stoppedAfterwards(await startRelay({ ...env, VAULT: "database" }));
    await expect
      .poll(() => sharing.output.stderr)
      .toMatch(/"level":"warning","event":"vault.not_shared".*VAULT=database/);
    expect((await agentmail(["doctor"], { DATA_DIR: env.DATA_DIR })).stdout).toMatch(/warning +relays/);
    await alone.stop();
    expect((await agentmail(["doctor"], { DATA_DIR: env.DATA_DIR })).stdout).toMatch(/ok +relays/);
  });

  it("is not mistaken for the relay of another database, and commands say what they acted on", async () => {
    const [env, other] = [await relayEnvironment("postgres"), await relayEnvironment("postgres")];
    stoppedAfterwards(await startRelay(env));
    const elsewhere = { DATA_DIR: env.DATA_DIR, DATABASE_URL: other.DATABASE_URL.replace("@", ":hunter2@") };
    const named = ({ DATABASE_URL }) => `the Postgres at ${DATABASE_URL.replace("postgres://", "")}`;
    for (const command of ["purge", "rotate-kek"]) {
      expect(await agentmail([command], elsewhere)).toMatchObject({
        status: 1,
        stderr: expect.stringContaining(named(other)),
      });
      expect((await agentmail([command], env)).status).toBe(0);
    }
    const file = join(scratchFolder(), "mail.backup");
    expect((await agentmail(["backup", file], elsewhere)).stderr).toContain("holds no relay's tables");
    expect((await agentmail(["backup", file], { DATA_DIR: env.DATA_DIR })).stdout).toContain(named(env));
    expect((await agentmail(["restore", file], { ...env, ...elsewhere })).stdout).toContain(named(other));
  });

  it("refuses a database that is newer than itself, in every command", async () => {
    const env = await relayEnvironment("postgres");
    await agentmail(["migrate"], env);
    await databaseOf(env).execute(sql`insert into agentmail.migrations values (1000)`);
    for (const command of ["serve", "migrate", "doctor"]) {
      const { status, stdout, stderr } = await agentmail([command], { ...env, PORT: "0" });
      expect([status, stdout + stderr]).toEqual([1, expect.stringContaining("upgraded by a newer release")]);
    }
  });
});

describeNeeding(
  { found: inject("postgresUrl") && findWranglerNode(), install: INSTALL_NODE_24 },
  "a Worker",
  () => {
    it("serves only a database that is migrated to its own release, and its log says what to do", async () => {
      const env = await relayEnvironment("postgres");
      const worker = stoppedAfterwards(
        await startWorker(env.DATABASE_URL, { ENCRYPTION_KEY: env.ENCRYPTION_KEY }),
      );
      const health = async () => (await fetch(`${worker.url}/v1/health`)).status;
      expect(await health()).toBe(503);
      await expect.poll(() => worker.output.stdout).toContain("run agentmail migrate");

      await agentmail(["migrate"], { DATABASE_URL: env.DATABASE_URL });
      const db = databaseOf(env);
      await db.execute(sql`insert into agentmail.migrations values (1000)`);
      expect(await health()).toBe(503);
      await expect.poll(() => worker.output.stdout).toContain("upgraded by a newer release");
      await db.execute(sql`delete from agentmail.migrations where number = 1000`);
      expect(await health()).toBe(200);
    });

    it("leaves its database alone at a cron trigger, unless it has been used", async () => {
      const { DATABASE_URL, ENCRYPTION_KEY } = await relayEnvironment("postgres");
      await agentmail(["migrate"], { DATABASE_URL });
      const cable = await layCable(DATABASE_URL);
      onTestFinished(cable.pull);
      const worker = stoppedAfterwards(await startWorker(cable.url, { ENCRYPTION_KEY }));
      async function cronConnects() {
        const { connections } = cable.traffic();
        expect((await worker.triggerCron()).status).toBe(200);
        return cable.traffic().connections > connections;
      }
      expect([await cronConnects(), await cronConnects()]).toEqual([true, false]);
      expect((await fetch(`${worker.url}/v1/sign-in`)).status).toBe(200);
      await expect.poll(cronConnects).toBe(true);
      expect(await cronConnects()).toBe(true);
    });
  },
);

describe("agentmail service", () => {
  const ADMIN_TOKEN = `50% of $HOME, "quoted" \\ <&>`;

  async function write(manager, more = []) {
    const HOME = scratchFolder();
    const env = {
      HOME,
      USERPROFILE: HOME,
      XDG_CONFIG_HOME: "",
      DATA_DIR: join(HOME, "my data"),
      ADMIN_TOKEN,
      UNRELATED: "left out",
    };
    const args = ["service", "--manager", manager, "--json", ...more];
    const { files, settings } = JSON.parse((await agentmail(args, env)).stdout);
    expect(settings).toEqual(["DATA_DIR", "ADMIN_TOKEN"]);
    if (process.platform !== "win32") for (const file of files) expect(statSync(file).mode & 0o077).toBe(0);
    expect(JSON.parse((await agentmail(args, env)).stdout).error.message).toContain("--force");
    return files.map((file) => readFileSync(file, "utf8"));
  }

  it("writes a systemd unit, with the secrets in a file beside it", async () => {
    const [unit, variables] = await write("systemd");
    expect(unit).toMatch(/^ExecStart=".+" ".+agentmail\.js" "serve" "--quiet"$/m);
    expect(unit).not.toContain("quoted");
    expect(variables).toContain(String.raw`ADMIN_TOKEN="50% of \$HOME, \"quoted\" \\ <&>"`);
  });

  it("writes a launchd job", async () => {
    const [plist] = await write("launchd");
    expect(plist).toContain(
      String.raw`<key>ADMIN_TOKEN</key><string>50% of $HOME, "quoted" \ &#60;&#38;&#62;</string>`,
    );
  });

  it("loses no key when it is run again", async () => {
    const env = { HOME: scratchFolder(), XDG_CONFIG_HOME: "" };
    const [first, second] = [1, 2].map(() => randomBytes(32).toString("base64"));
    const rewrite = (ENCRYPTION_KEY) =>
      agentmail(["service", "--manager", "systemd", "--force"], { ...env, ENCRYPTION_KEY });
    await rewrite(first);
    expect((await rewrite("")).stderr).toContain("has ENCRYPTION_KEY, and this shell does not");
    await rewrite(second);
    const folder = join(env.HOME, ".config", "agentmail");
    expect(readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"))).toEqual(
      [second, first].map((key) => expect.stringContaining(key)),
    );
  });

  it("refuses a bad setting, and its relay prints no secret", async () => {
    const HOME = scratchFolder();
    expect(
      (await agentmail(["service", "--manager", "systemd"], { HOME, XDG_CONFIG_HOME: "", PORT: "x" })).stderr,
    ).toContain("PORT must be");
    const relay = await startServer([...BUILT_COMMAND, "serve", "--quiet"], {
      env: await relayEnvironment("pglite"),
    });
    expect(JSON.stringify(await relay.stop())).not.toMatch(/am_live_|link#/);
  });
});

it("the manual's table has every setting", () => {
  const table = readFileSync("docs/reference/settings.md", "utf8")
    .match(/^\| `[A-Z][^|]*/gm)
    .join();
  expect(settingNames().filter((name) => !table.includes(`\`${name}\``))).toEqual([]);
});
