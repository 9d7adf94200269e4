// A relay for one test file, and users' machines that each have an empty home.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { relayEnvironment, startRelay } from "../support/built-relay.ts";
import { quickestDriver, scratchFolder } from "../support/databases.ts";
import { httpClient } from "../support/http-client.ts";
import { runCommand } from "../support/in-process.ts";
import { BUILT_COMMAND, launch } from "../support/processes.ts";

export const ADMIN_TOKEN = "an admin token for the tests";

const MOVED_FOLDERS = /^(XDG_|CLAUDE|CODEX_|GEMINI_|OPENCLAW_|HERMES_|GIT_)/;

export function useRelay(driver = quickestDriver()) {
  const relay = {};
  beforeAll(async () => {
    relay.env = {
      ...(await relayEnvironment(driver)),
      ADMIN_TOKEN,
      LOOP_LIMIT: "0",
      DAILY_SEND_LIMIT: "0",
    };
    relay.server = await startRelay(relay.env);
    Object.assign(relay, { url: relay.server.url }, httpClient([relay.server.url], ADMIN_TOKEN));
    relay.handles = async () =>
      (await relay.admin.ok("GET", "/v1/admin/agents")).agents.map(({ handle }) => handle);
  });
  afterAll(() => relay.server.stop());
  return relay;
}

/** Its home has a name that needs quoting in every shell. */
export function newMachine(relay) {
  const home = join(realpathSync(scratchFolder()), `Zoë's "home" $HOME`);
  mkdirSync(home);
  const inherited = Object.keys(process.env).filter((name) => MOVED_FOLDERS.test(name));
  const env = {
    ...Object.fromEntries(inherited.map((name) => [name, undefined])),
    HOME: home,
    DATA_DIR: relay.env.DATA_DIR,
    AGENTMAIL_CONFIG_DIR: join(home, ".config", "agentmail"),
  };
  const path = (name) => resolve(home, name);

  const here = (options = {}) => ({ cwd: home, ...options, env: { ...env, ...options.env } });

  function start(command, options) {
    const started = launch(command, here(options));
    onTestFinished(() => started.child.kill());
    return started;
  }

  const machine = {
    home,
    env,
    path,
    start,
    startAgentmail: (args, options) => start([...BUILT_COMMAND, ...args], options),
    agentmail: (args, options) => runCommand(args, here(options)),
    json: async (args, options) => JSON.parse((await machine.agentmail([...args, "--json"], options)).stdout),
    read: (name) => readFileSync(path(name), "utf8"),
    readJson: (name) => JSON.parse(machine.read(name)),
    write(name, content, mode) {
      mkdirSync(dirname(path(name)), { recursive: true });
      writeFileSync(path(name), content, { mode });
    },
    files: (name = ".") =>
      readdirSync(path(name), { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => join(entry.parentPath, entry.name)),
    keyOf: (profile) => machine.readJson(`.config/agentmail/profiles/${profile}/credentials.json`).api_key,
    /** The hooks that are waiting for that profile. */
    waiters(profile) {
      const folder = path(`.config/agentmail/profiles/${profile}/waiters`);
      return existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".json")) : [];
    },
    repository(name) {
      mkdirSync(path(name), { recursive: true });
      const options = { cwd: path(name), env: { PATH: process.env.PATH, HOME: home }, encoding: "utf8" };
      const git = (...args) => execFileSync("git", args, options);
      git("init", "--quiet");
      return { cwd: path(name), git };
    },
    /** Runs a hook's line as a client does: in a shell, with the event as input and none of our variables. */
    startHook: (line, event = {}, moreEnv = {}) =>
      start(["sh", "-c", line], {
        input: JSON.stringify(event),
        env: { AGENTMAIL_CONFIG_DIR: undefined, DATA_DIR: undefined, ...moreEnv },
      }),
  };
  return machine;
}
