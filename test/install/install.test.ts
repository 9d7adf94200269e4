// Each documented way to get the command, tried outside the checkout.

import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, it } from "vitest";
import { run, startServer } from "../support/processes.ts";
import { expectExamplesToRun, expectLibraryToLoad } from "./library-cases.ts";

const NPM = [process.execPath, process.env.npm_execpath];
const scratch = mkdtempSync(join(tmpdir(), "agentmail-install-"));
const repository = join(scratch, "repository");
const clone = join(scratch, "clone");

async function succeed(command, cwd, env) {
  const { status, stdout, stderr } = await run(command, { cwd, env });
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

// A repository of the working tree as it is now, committed or not.
beforeAll(async () => {
  const files = await succeed(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  for (const file of files.split("\0").filter(existsSync)) cpSync(file, join(repository, file));
  const git = [
    "git",
    "-c",
    "user.name=test",
    "-c",
    "user.email=test@example.com",
    "-c",
    "commit.gpgsign=false",
  ];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Snapshot"]])
    await succeed([...git, ...args], repository);
  await succeed(["git", "clone", repository, clone], scratch);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** Runs `serve`, and sends a message through it with the command that `findCommand` then gives. */
async function expectToCarryMail(serve, cwd, findCommand, more) {
  const DATA_DIR = mkdtempSync(join(scratch, "data-"));
  const relay = await startServer(serve, { cwd, env: { DATA_DIR } });
  try {
    const command = await findCommand();
    const agentmail = (...args) =>
      succeed([...command, ...args], scratch, { DATA_DIR, AGENTMAIL_API_KEY: relay.firstKey });
    await agentmail("send", "echo", "It arrived", "--subject", "Hello");
    const [{ id }] = JSON.parse(await agentmail("inbox", "--json")).messages;
    expect(await agentmail("read", id)).toMatch(/Subject: Re: Hello\n\nIt arrived\n$/);
    const machine = { DATA_DIR, HOME: DATA_DIR, AGENTMAIL_CONFIG_DIR: join(DATA_DIR, "config") };
    await succeed([...command, "connect", "cursor", "--wake"], scratch, machine);
    await agentmail("send", "cursor", "Wake up", "--subject", "Hello");
    const [hook] = JSON.parse(readFileSync(join(DATA_DIR, ".cursor", "hooks.json"), "utf8")).hooks.stop;
    expect(await succeed(["sh", "-c", hook.command], scratch)).toContain("followup_message");
    const script = /src="([^"]+)"/.exec(await (await fetch(relay.url)).text())[1];
    expect((await fetch(`${relay.url}${script}`)).status).toBe(200);
    await more?.({ ...relay, DATA_DIR });
  } finally {
    await relay.stop();
  }
}

/** Its mail reader is a worker in a file of its own, and its store is native code outside the bundle. */
async function expectBridgeToLoad(command, project) {
  const bridge = async (...args) =>
    JSON.parse(await succeed([...command, "bridge", ...args, "--json"], scratch, env));
  const profile = join(project, "bridge");
  const env = { AGENTMAIL_KEY_FILE: join(profile, "key") };
  cpSync("test/fixtures/bridge-version-1", profile, { recursive: true });
  const { body } = await bridge("inspect", join(repository, "test/fixtures/mail/undeclared-latin1.eml"));
  expect(body).toContain("Grüße aus Köln");
  expect((await bridge("accounts", "list", "--profile", profile)).accounts).toHaveLength(1);
}

async function expectInstallToWork(name, source) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), "{}");
  await succeed([...NPM, "install", source], project);
  const installed = readdirSync(join(project, "node_modules", "agentmail-relay"));
  expect(installed).toEqual(expect.arrayContaining(["plugins", ".claude-plugin", ".agents"]));
  const command = [join(project, "node_modules", ".bin", "agentmail")];
  await expectToCarryMail(
    [...command, "serve"],
    project,
    () => command,
    async (relay) => {
      const tools = { succeed, npm: NPM };
      await expectLibraryToLoad(project, tools, relay);
      if (name === "from-pack") await expectExamplesToRun(project, tools, relay);
    },
  );
  await expectBridgeToLoad(command, project);
}

it("a fresh clone serves after `npm start` alone, and `npm link` puts the command on the PATH", async () => {
  const prefix = join(scratch, "global");
  await expectToCarryMail([...NPM, "start"], clone, async () => {
    await succeed([...NPM, "link"], clone, { npm_config_prefix: prefix });
    return [join(prefix, "bin", "agentmail")];
  });
  expect(await succeed(["git", "status", "--porcelain"], clone)).toBe("");
});

it("a clone tests after `npm test` alone, and its `npm pack` installs and serves", async () => {
  // Without Postgres, as on a machine that has only Node.
  const bare = { POSTGRES_BIN: scratch, NO_COLOR: "1" };
  const suite = "packages/db/src/migrate.test.ts";
  const atHome = await run([...NPM, "test", "--", suite], { cwd: clone, env: { ...bare, CI: "" } });
  expect(atHome).toMatchObject({ status: 0, stdout: expect.stringMatching(/\d+ passed \| \d+ skipped/) });
  expect(atHome.stderr).toMatch(/Skipping every suite "on Postgres". Install it with: \w+/);
  // It is built by now.
  const vitest = [process.execPath, "node_modules/vitest/vitest.mjs", "run", suite, "-t", "Postgres"];
  const inCi = await run(vitest, { cwd: clone, env: { ...bare, CI: "true" } });
  expect(inCi).toMatchObject({ status: 1, stderr: expect.stringContaining("a skipped suite is a failure") });

  await succeed([...NPM, "pack"], clone);
  await expectInstallToWork(
    "from-pack",
    join(
      clone,
      readdirSync(clone).find((name) => name.endsWith(".tgz")),
    ),
  );
});

it("a git URL installs and serves", async () => {
  await expectInstallToWork("from-git", `git+${pathToFileURL(repository)}`);
});

it("the lockfile names no registry", () => {
  expect(readFileSync("package-lock.json", "utf8")).not.toMatch(/"resolved": "https?:/);
});
