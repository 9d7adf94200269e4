import { chmodSync, existsSync, lstatSync, mkdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { parse as parseToml } from "smol-toml";
import { expect, it, onTestFinished } from "vitest";
import { parse as parseYaml } from "yaml";
import { scratchFolder } from "../support/databases.ts";
import { newMachine, useRelay } from "./machine.ts";

const relay = useRelay();
const APP_DATA = process.platform === "darwin" ? "Library/Application Support" : ".config";
const modeOf = (path) => statSync(path).mode & 0o777;

/** Starts a server's entry as a client would, with nothing of ours in the environment. */
async function start({ command, args }, mode = "legacy") {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport({ command, args, env: { HOME: scratchFolder() } }));
  const call = async (name, args, options) =>
    JSON.parse((await client.callTool({ name, arguments: args }, options)).content[0].text);
  return { client, call };
}

it.each([
  ["claude-code", ".claude.json", (url, headers) => ({ mcpServers: { type: "http", url, headers } })],
  ["codex", ".codex/config.toml", (url, http_headers) => ({ mcp_servers: { url, http_headers } }), parseToml],
  ["cursor", ".cursor/mcp.json", (url, headers) => ({ mcpServers: { url, headers } })],
  ["gemini", ".gemini/settings.json", (httpUrl, headers) => ({ mcpServers: { httpUrl, headers } })],
  ["hermes", ".hermes/config.yaml", (url, headers) => ({ mcp_servers: { url, headers } }), parseYaml],
  [
    "openclaw",
    ".openclaw/openclaw.json",
    (url, headers) => ({ servers: { url, transport: "streamable-http", headers } }),
    (text) => JSON.parse(text).mcp,
  ],
  [
    "vscode",
    `${APP_DATA}/Code/User/mcp.json`,
    (url, headers) => ({ servers: { type: "http", url, headers } }),
  ],
  [
    "windsurf",
    ".codeium/windsurf/mcp_config.json",
    (serverUrl, headers) => ({ mcpServers: { serverUrl, headers } }),
  ],
])(
  "makes an agent for %s, and writes its key to %s alone",
  async (client, file, expected, parse = JSON.parse) => {
    const machine = newMachine(relay);
    const { status, stdout } = await machine.agentmail(["connect", client]);
    expect({ status, stdout }).toEqual({ status: 0, stdout: expect.not.stringContaining("am_live_") });
    const key = machine.keyOf(client);
    const [[section, entry]] = Object.entries(
      expected(`${relay.url}/mcp`, { Authorization: `Bearer ${key}` }),
    );
    expect(parse(machine.read(file))).toEqual({ [section]: { [`agentmail-${client}`]: entry } });
    expect((await relay.agentWith(key).call("whois")).handle).toBe(client);
    const holders = machine.files().filter((path) => machine.read(path).includes(key));
    expect(holders.map(modeOf)).toEqual([0o600, 0o600]);
  },
);

it("connects Claude Desktop through a proxy that speaks both generations, and frees a cancelled wait", async () => {
  const machine = newMachine(relay);
  await machine.agentmail(["connect", "claude-desktop"]);
  const file = `${APP_DATA}/Claude/claude_desktop_config.json`;
  expect(machine.read(file)).not.toContain("am_live_");
  const entry = machine.readJson(file).mcpServers["agentmail-claude-desktop"];
  const modern = await start(entry, "auto");
  expect(modern.client.getNegotiatedProtocolVersion()).toBe("2026-07-28");
  expect((await modern.call("whois")).result.handle).toBe("claude-desktop");
  await expect(modern.client.request({ method: "prompts/list" })).rejects.toMatchObject({ code: -32601 });

  const { call } = await start(entry);
  const giveUp = new AbortController();
  const waits = Array.from({ length: 9 }, () =>
    call("wait_for_mail", {}, { signal: giveUp.signal }).catch(() => {}),
  );
  expect((await Promise.race(waits)).error.code).toBe("RATE_LIMITED");
  giveUp.abort();
  await expect
    .poll(async () => (await call("wait_for_mail", { timeout_seconds: 1 })).result?.messages)
    .toEqual([]);
});

it("has the proxy say why the relay refuses", async () => {
  const machine = newMachine(relay);
  const credentials = {
    version: 1,
    url: relay.url,
    address: "gone@agentmail",
    api_key: `am_live_${"x".repeat(43)}`,
  };
  machine.write("gone/credentials.json", JSON.stringify(credentials));
  const args = ["dist/agentmail.js", "proxy", "--profile", machine.path("gone")];
  await expect(start({ command: process.execPath, args })).rejects.toThrow(/UNAUTHORIZED: /);
});

it("merges into a linked file as Windows saved it, backs it up, and can run twice and be undone", async () => {
  const machine = newMachine(relay);
  const original =
    '\ufeff{\r\n  // mine\r\n  "mcpServers": {\r\n    "other": { "command": "x" }\r\n  }\r\n}\r\n';
  machine.write("elsewhere/mcp.json", original, 0o644);
  mkdirSync(machine.path(".cursor"));
  symlinkSync("../elsewhere/mcp.json", machine.path(".cursor/mcp.json"));
  machine.write(".cursor/hooks.json", '{"version": 1, "hooks": {"stop": [{"command": "mine"}]}}', 0o640);

  const first = await machine.json(["connect", "cursor", "--handle", "Merged", "--wake"]);
  expect(first).toMatchObject({
    address: "merged@agentmail",
    files: [{ action: "changed" }, { action: "changed" }],
  });
  expect(machine.read(first.files[0].backup)).toBe(original);
  expect(machine.read(".cursor/mcp.json")).toMatch(/^\ufeff\{\r\n {2}\/\/ mine\r\n.*"other".*am_live_/s);
  expect(machine.read(".cursor/mcp.json")).not.toMatch(/[^\r]\n/);
  expect(lstatSync(machine.path(".cursor/mcp.json")).isSymbolicLink()).toBe(true);
  expect([...first.files.map(({ path }) => path), first.files[0].backup].map(modeOf)).toEqual([
    0o600, 0o640, 0o600,
  ]);

  const files = machine.files();
  expect(await machine.json(["connect", "cursor", "--wake"])).toMatchObject({
    address: "merged@agentmail",
    new_agent: false,
    files: [{ action: "unchanged" }, { action: "unchanged" }],
  });
  expect(machine.files()).toEqual(files);

  await machine.agentmail(["connect", "cursor", "--linger", "90"]);
  expect(machine.readJson(".cursor/hooks.json").hooks.stop).toEqual([
    { command: "mine" },
    { command: expect.stringMatching(/--hook cursor --timeout 90$/), timeout: 120, loop_limit: null },
  ]);

  await machine.agentmail(["connect", "cursor", "--remove"]);
  expect(machine.read(".cursor/mcp.json")).toBe(original);
  expect(machine.readJson(".cursor/hooks.json").hooks.stop).toEqual([{ command: "mine" }]);
});

it("keeps UTF-16, and a user's own settings for the server when its transport changes", async () => {
  const machine = newMachine(relay);
  const { apiKey, handle } = await relay.agent("given");
  const text = `\ufeff# mine\n[mcp_servers.agentmail-${handle}]\nurl = "old"\nbearer_token_env_var = "OLD"\nenabled = false # for now\nenv_http_headers = { Gate = "GATE" }\nhttp_headers = { authorization = "old", Team = "a" }\n`;
  machine.write(".codex/config.toml", Buffer.from(text, "utf16le"));
  const read = () => readFileSync(machine.path(".codex/config.toml"), "utf16le");
  const server = () => parseToml(read().slice(1)).mcp_servers[`agentmail-${handle}`];

  await machine.agentmail(["connect", "codex"], { env: { AGENTMAIL_API_KEY: apiKey } });
  expect(server()).toEqual({
    url: `${relay.url}/mcp`,
    enabled: false,
    env_http_headers: { Gate: "GATE" },
    http_headers: { Authorization: `Bearer ${apiKey}`, Team: "a" },
  });
  await machine.agentmail(["connect", "codex", "--stdio"]);
  expect(server()).toEqual({
    enabled: false,
    command: process.execPath,
    args: expect.arrayContaining(["proxy"]),
  });
  expect(read()).toMatch(/^\ufeff# mine\n.*# for now/s);
});

it("keeps the key out of a file once --stdio was asked for, until the server is removed", async () => {
  const machine = newMachine(relay);
  const connect = (...flags) => machine.json(["connect", "cursor", "--handle", "keyless", ...flags]);
  await connect("--stdio");
  await connect();
  expect(machine.read(".cursor/mcp.json")).not.toContain("am_live_");
  expect((await connect("--remove")).files).toMatchObject([{ action: "changed" }]);
  await connect();
  expect(machine.read(".cursor/mcp.json")).toContain("am_live_");
});

// Root may write anywhere.
it.skipIf(process.getuid?.() === 0)("makes no agent if a file's folder is read-only", async () => {
  const machine = newMachine(relay);
  machine.write(".cursor/mcp.json", "{}");
  chmodSync(machine.path(".cursor"), 0o555);
  onTestFinished(() => chmodSync(machine.path(".cursor"), 0o755));
  const { error } = await machine.json(["connect", "cursor", "--handle", "unmade"]);
  expect(error.message).toContain(".cursor cannot be written");
  expect(await relay.handles()).not.toContain("unmade");
});

it("changes nothing and makes no agent in a dry run, or when a file or an option is wrong", async () => {
  const machine = newMachine(relay);
  machine.write(".claude/settings.json", '{\n"env": {"TOKEN": "hunter2"} oops}');
  machine.write(".gemini/settings.json", Buffer.from('{"name": "Zoë"}', "latin1"));
  machine.write(".cursor/mcp.json", '{"mcpServers": {"other": {"token": "hunter2"}}}');
  mkdirSync(machine.path(".hermes/config.yaml"), { recursive: true });
  const { apiKey } = await relay.agent("dry");
  const state = async () => [
    await relay.handles(),
    machine.files().map((path) => [path, machine.read(path)]),
  ];
  const before = await state();

  for (const env of [{}, { AGENTMAIL_API_KEY: apiKey }]) {
    const { stdout } = await machine.agentmail(["connect", "cursor", "--wake", "--dry-run"], { env });
    expect(stdout).toMatch(/Would change .*mcp\.json\n.*"Bearer KEY".*\nWould create .*hooks\.json\n/);
    expect(stdout).not.toMatch(/hunter2|am_live_/);
  }
  const refusals = [
    [["claude-code", "--wake"], /settings\.json was left alone: it is not valid JSON \(line 2\)/],
    [["gemini"], /is not Unicode text/],
    [["hermes"], /cannot be read \(EISDIR\)/],
    [["windsurf", "--wake"], /Windsurf cannot be woken/],
    [["windsurf", "--project"], /no settings for one project/],
    [["cursor", "--project"], /would be your home folder/],
    [["cursor", "--profile", "../up"], /cannot name a profile/],
    [["cursor", "--handle", "admin"], /is reserved/],
    [["cursor", "--linger", "soon"], /whole seconds/],
    [["cursor", "--key-stdin"], /holds no key/],
    [["cursor", "--remove"], /No such agent/],
    [["emacs"], /Allowed choices are claude-code, /],
  ];
  for (const [args, message] of refusals) {
    expect(await machine.agentmail(["connect", ...args])).toEqual({
      status: 1,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
  }
  expect(await state()).toEqual(before);
});

it("keeps a new agent's key when a write fails, and prints it when even the profile cannot be saved", async () => {
  const machine = newMachine(relay);
  machine.write(".cursor/mcp.json", "{}");
  machine.write(".config/agentmail/backups", "a file in the folder's place");
  const failed = await machine.json(["connect", "cursor", "--handle", "survivor"]);
  expect(failed.error.message).toMatch(/key of survivor@agentmail is safe.*--profile survivor/);
  expect(machine.read(".cursor/mcp.json")).toBe("{}");
  expect((await relay.agentWith(machine.keyOf("survivor")).call("whois")).handle).toBe("survivor");

  symlinkSync("nowhere/at/all", machine.path(".config/agentmail/profiles/rescued"));
  const { stderr } = await machine.agentmail(["connect", "gemini", "--handle", "rescued"]);
  expect((await relay.agentWith(/am_live_\w+/.exec(stderr)[0]).call("whois")).handle).toBe("rescued");
});

it("gives three repositories side by side their own handles and hooks, with nothing for git to take", async () => {
  const machine = newMachine(relay);
  const repositories = ["work/Café Shop", "play/cafe-shop", "x"].map(machine.repository);
  const env = { AGENTMAIL_API_KEY: relay.server.firstKey };
  mkdirSync(machine.path("x/src"));
  const connect = (client, cwd) => machine.json(["connect", client, "--project", "--wake"], { cwd, env });
  const made = await Promise.all(repositories.map(({ cwd }) => connect("claude-code", cwd)));
  expect(made.map(({ profile }) => profile).sort()).toEqual(["cafe-shop", "cafe-shop-2", "x-project"]);
  expect(await connect("vscode", machine.path("x/src"))).toMatchObject({
    profile: "x-project",
    new_agent: false,
  });

  const hooks = repositories.map(({ cwd, git }, at) => {
    const { headers } = machine.readJson(".claude.json").projects[cwd].mcpServers[made[at].server];
    expect(headers.Authorization).toBe(`Bearer ${machine.keyOf(made[at].profile)}`);
    expect(git("status", "--porcelain")).toBe("");
    expect(machine.files(cwd).map(machine.read).join()).not.toContain("am_live_");
    const [{ command }] = machine.readJson(`${cwd}/.claude/settings.local.json`).hooks.Stop[0].hooks;
    return machine.startHook(command, { session_id: "one" });
  });
  // Inside a project the command is that project's agent. Each writes to the next, and wakes only that one.
  for (const [at, { cwd }] of repositories.entries()) {
    const next = (at + 1) % 3;
    expect(hooks[next].child.exitCode).toBeNull();
    const { id } = await machine.json(["send", made[next].address, "Hi", "-s", "Hi"], { cwd });
    expect(await hooks[next].finished).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(
        `for ${made[next].address}: ${id} from ${made[at].address} (trust: own).`,
      ),
    });
  }
});

it("puts no key in a file that git tracks or could add, nor in a backup that it could", async () => {
  const machine = newMachine(relay);
  const { git } = machine.repository(".");
  machine.write(".gitignore", ".cursor\n.hermes\n");
  machine.write(".cursor/mcp.json", "{}");
  machine.write(".hermes/config.yaml", "a: 1\n");
  git("add", "--force", ".cursor/mcp.json");
  const connected = await machine.json(["connect", "cursor", "--handle", "dotfiles"]);
  expect(connected.notes[0]).toMatch(/^Git sees .*mcp\.json\. It got no key/);
  for (const args of [["gemini"], ["hermes"], ["hermes", "--remove"], ["hermes"]]) {
    await machine.agentmail(["connect", ...args, "--profile", "dotfiles"]);
  }
  expect(machine.read(".hermes/config.yaml")).toContain("am_live_");
  git("add", "--all");
  expect(git("diff", "--cached")).toMatch(/agentmail-dotfiles/);
  expect(git("diff", "--cached")).not.toContain("am_live_");
  const { call } = await start(machine.readJson(".cursor/mcp.json").mcpServers["agentmail-dotfiles"]);
  expect((await call("whois")).result.handle).toBe("dotfiles");
});

it("counts a linked worktree as its repository until an agent is named for it", async () => {
  const machine = newMachine(relay);
  const { cwd, git } = machine.repository("trunk");
  git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "First");
  git("worktree", "add", "--quiet", "../branch");
  const made = await machine.json(["connect", "claude-code", "--project", "--wake"], {
    cwd: machine.path("branch"),
  });
  expect(Object.keys(machine.readJson(".claude.json").projects)).toEqual([cwd]);
  expect(git("-C", "../branch", "status", "--porcelain")).toBe("");
  expect((await machine.json(["send", "echo", "Hi", "-s", "Hi"], { cwd })).from).toBe(made.address);
});

it("follows no link out of a project", async () => {
  const machine = newMachine(relay);
  const { cwd } = machine.repository("cloned");
  symlinkSync(machine.path("outside"), `${cwd}/.cursor`);
  expect((await machine.json(["connect", "cursor", "--project"], { cwd })).error.message).toContain(
    "leads out of",
  );
  expect(existsSync(machine.path("outside"))).toBe(false);
});

it("takes a key where it cannot make agents, but not one project's for another", async () => {
  const machine = newMachine(relay);
  const [first, second] = ["first", "second"].map(machine.repository);
  const [one, two] = [await relay.agent("hosted"), await relay.agent("hosted")];
  const elsewhere = { DATA_DIR: scratchFolder(), AGENTMAIL_URL: relay.url };
  const env = { ...elsewhere, AGENTMAIL_API_KEY: one.apiKey };
  const connect = (flags, options) => machine.json(["connect", "codex", "--project", ...flags], options);

  expect((await connect([], { ...first, env: elsewhere })).error.message).toMatch(/ADMIN_TOKEN.*dashboard/);
  expect(await connect([], { ...first, env })).toMatchObject({ profile: one.handle });
  expect((await connect([], { ...second, env })).error.message).toContain(`which ${first.cwd} uses`);
  expect(await connect(["--key-stdin"], { ...second, env, input: `${two.apiKey}\r\n` })).toMatchObject({
    profile: two.handle,
  });
  const taken = await connect(["--key-stdin", "--profile", one.handle], {
    ...second,
    env,
    input: two.apiKey,
  });
  expect(taken.error.message).toContain(`holds the key of ${one.handle}@`);

  const sent = await machine.json(["send", "echo", "Hi", "-s", "Hi", "--profile", two.handle], {
    ...first,
    env,
  });
  expect(sent.from).toBe(`${two.handle}@agentmail`);
  const otherRelay = { AGENTMAIL_URL: relay.url.replace("localhost", "127.0.0.1") };
  expect((await machine.json(["inbox"], { ...first, env: otherRelay })).error.message).toContain(
    "KEY is not set",
  );
  machine.write(`.config/agentmail/profiles/${one.handle}/credentials.json`, '{"version": 2}');
  expect((await machine.json(["inbox"], first)).error.message).toContain("newer agentmail");
});
