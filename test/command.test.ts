import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { agentmail, createAgentByCommand, relayEnvironment, startRelay } from "./support/built-relay.ts";
import { scratchFolder } from "./support/databases.ts";
import { runAsProcess, runCommand } from "./support/in-process.ts";
import { freePort } from "./support/postgres-server.ts";

const ADMIN_TOKEN = "an admin token for the tests";
const shared = {};

beforeAll(async () => {
  const env = await relayEnvironment("pglite");
  shared.relay = await startRelay({ ...env, ADMIN_TOKEN });
  shared.here = { DATA_DIR: env.DATA_DIR, AGENTMAIL_CONFIG_DIR: scratchFolder() };
  shared.first = { ...shared.here, AGENTMAIL_API_KEY: shared.relay.firstKey };
  const AGENTMAIL_API_KEY = await createAgentByCommand(env, "bob", "--account", "Team");
  shared.bob = { DATA_DIR: scratchFolder(), AGENTMAIL_URL: `${shared.relay.url}/mcp`, AGENTMAIL_API_KEY };
});
afterAll(() => shared.relay.stop());

async function json(args, env, input) {
  return JSON.parse((await agentmail([...args, "--json"], env, input)).stdout);
}
const bodyReceived = async ({ id }) => (await json(["read", id], shared.bob)).body;

it("makes and lists agents with no set-up on the same machine", async () => {
  const made = await agentmail(["agents", "create", "carol"], shared.here);
  expect(made.stdout).toMatch(
    /claude mcp add --transport http agentmail-carol http:\/\/localhost:\d+\/mcp --header ".*am_live_\w{43}"/,
  );
  expect((await agentmail(["agents", "list"], shared.here)).stdout).toMatch(
    /^bob@agentmail +Team +server +\d+ +\w{4} /m,
  );
  expect(await agentmail(["agents", "create", "carol"], shared.here)).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^HANDLE_TAKEN: /),
  });
});

it("needs ADMIN_TOKEN from elsewhere, and never offers the local token to another address", async () => {
  expect((await json(["agents", "list"], shared.bob)).error.message).toContain("ADMIN_TOKEN is not set");
  expect((await json(["agents", "list"], { ...shared.bob, ADMIN_TOKEN })).agents).toContainEqual(
    expect.objectContaining({ handle: "bob" }),
  );

  const offered = [];
  const other = createServer(({ url, headers }, response) => {
    if (url === "/v1/health") return response.end("{}");
    offered.push(headers.authorization);
    response.writeHead(502).end("<html>");
  }).listen(0, "127.0.0.1");
  await once(other, "listening");
  onTestFinished(() => other.close());
  const env = { ...shared.here, ADMIN_TOKEN, AGENTMAIL_URL: `http://127.0.0.1:${other.address().port}` };
  expect((await json(["agents", "list"], env)).error.message).toContain("HTTP 502");
  expect(offered).toEqual([`Bearer ${ADMIN_TOKEN}`]);
});

it("says that a send may have been stored when its answer is lost", async () => {
  const dropper = createServer(({ url, socket }, response) =>
    url === "/v1/health" ? response.end("{}") : socket.destroy(),
  ).listen(0, "127.0.0.1");
  await once(dropper, "listening");
  onTestFinished(() => dropper.close());
  const env = { ...shared.first, AGENTMAIL_URL: `http://127.0.0.1:${dropper.address().port}` };
  expect((await json(["send", "bob", "b", "-s", "s"], env)).error.message).toMatch(
    /may or may not.*--idempotency-key/,
  );
});

it("sends, lists and reads", async () => {
  const sent = await agentmail(["send", "bob", "Two\nlines", "-s", "Hello"], shared.first);
  const [, id] = /^Sent (\S+) to bob@agentmail\.\n$/.exec(sent.stdout);
  expect((await agentmail(["inbox"], shared.bob)).stdout).toMatch(
    new RegExp(`^${id} .* unread +mail +1 kB +my-agent@agentmail +Hello$`, "m"),
  );
  expect((await agentmail(["read", id], shared.bob)).stdout).toMatch(
    /^From: +my-agent@agentmail .*Subject: Hello\n\nTwo\nlines\n$/s,
  );
  expect((await agentmail(["inbox"], shared.bob)).stdout).toBe("No unread mail.\n");
  expect((await json(["inbox", "--all"], shared.bob)).messages).toMatchObject([{ id, read: true }]);
  expect(await json(["send", "my-agent", "Hi", "-s", "Re", "--in-reply-to", id], shared.bob)).toMatchObject({
    thread_id: id,
  });
});

it("carries a longest body from standard input to one whole result", async () => {
  const body = "😀".repeat(16_000);
  const sent = await runAsProcess(["send", "bob", "-", "-s", "Long", "--json"], {
    env: shared.first,
    input: body,
  });
  const read = await runAsProcess(["read", JSON.parse(sent.stdout).id, "--json"], { env: shared.bob });
  expect(JSON.parse(read.stdout).body).toBe(body);
  expect((await json(["send", "bob", "-s", "Long"], shared.first, body.repeat(9))).error.code).toBe(
    "MESSAGE_TOO_LARGE",
  );
});

it("reads a file however Unicode was saved, and asks about any other encoding", async () => {
  const text = "Grüße für 5 €\r\n";
  const file = join(scratchFolder(), "body.txt");
  const sendFile = (bytes, ...flags) => {
    writeFileSync(file, bytes);
    return json(["send", "bob", "-s", "File", "--body-file", file, ...flags], shared.first);
  };
  const utf16 = () => Buffer.from(`\ufeff${text}`, "utf16le");
  for (const bytes of [Buffer.from(`\ufeff${text}`), utf16(), utf16().swap16()]) {
    expect(await bodyReceived(await sendFile(bytes))).toBe(text);
  }
  const legacy = Buffer.from(text.replace("€", "\x80"), "latin1");
  expect((await sendFile(legacy)).error.message).toContain("--encoding windows-1252");
  expect(await bodyReceived(await sendFile(legacy, "--encoding", "windows-1252"))).toBe(text);
});

it("attaches files, lists them and saves them byte for byte, replacing nothing", async () => {
  const [from, to] = [scratchFolder(), scratchFolder()];
  const files = {
    "parser.ts": Buffer.from(`\ufeff${"// Grüße 😀\r\n".repeat(4_000)}`),
    "noise.bin": randomBytes(70_001),
    "wide.txt": Buffer.from("\ufeffwide", "utf16le"),
    empty: Buffer.alloc(0),
    ".bashrc": Buffer.from("echo hello"),
  };
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(from, name), bytes);
  const attach = Object.keys(files).flatMap((name) => ["--attach", join(from, name)]);
  const { id } = await json(
    ["send", "bob", "See", "-s", "Files", "--expects-reply", ...attach],
    shared.first,
  );
  expect((await agentmail(["read", id], shared.bob)).stdout).toMatch(
    /^Reply: +expected\nFile: +parser\.ts \(text\/plain, \d+ bytes\)\nFile: +noise\.bin .*^Notice: +\w/ms,
  );

  const save = (name, output = to) => json(["read", id, "--save", name, "--output", output], shared.bob);
  for (const [name, bytes] of Object.entries(files)) {
    expect(readFileSync((await save(name)).path).equals(bytes), name).toBe(true);
  }
  expect((await save("empty", join(to, "noise.bin"))).error.message).toContain("exists, and was kept");
  expect(readFileSync(join(to, "noise.bin"))).toHaveLength(70_001);
  expect((await save("missing")).error.code).toBe("NOT_FOUND");
  expect(readdirSync(to).sort()).toEqual(["_bashrc", "empty", "noise.bin", "parser.ts", "wide.txt"]);
});

it("sends the largest inline attachment, and nothing when one is too large or missing", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "full"), randomBytes(1024 * 1024));
  writeFileSync(join(folder, "most"), Buffer.alloc(25 * 1024 * 1024));
  writeFileSync(join(folder, "more"), "x");
  const send = (...names) =>
    json(
      ["send", "bob", "b", "-s", "Limit", ...names.flatMap((name) => ["--attach", join(folder, name)])],
      shared.first,
    );
  expect((await send("most", "more")).error.code).toBe("MESSAGE_TOO_LARGE");
  expect((await send("more", "gone")).error.message).toMatch(/gone" cannot be read \(ENOENT\)/);
  const { id } = await send("full");
  expect(
    (await json(["inbox"], shared.bob)).messages.filter(({ subject }) => subject === "Limit"),
  ).toMatchObject([{ id }]);
});

it("keeps mail from driving the terminal, and JSON exact", async () => {
  const hostile = "\u001b]0;title\u0007 \u009b2J \u202eevil";
  const { id } = await json(["send", "bob", `${hostile}\rover`, "-s", hostile], shared.first);
  for (const args of [["inbox"], ["read", id], ["read", id, "--json"]]) {
    const { stdout } = await agentmail(args, shared.bob);
    expect(stdout).toContain("\\u001b]0;title");
    expect(stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  }
  expect(await bodyReceived({ id })).toBe(`${hostile}\rover`);
});

it("says what is missing: the key, the relay or the file", async () => {
  const nowhere = { ...shared.first, AGENTMAIL_URL: `http://127.0.0.1:${await freePort()}` };
  for (const [args, env, message] of [
    [["inbox"], shared.here, /AGENTMAIL_API_KEY is not set/],
    [["inbox"], nowhere, /No relay answers at/],
    [["agents", "list"], { DATA_DIR: scratchFolder() }, /No relay is running/],
    [["send", "bob", "-s", "s", "--body-file", "missing.txt"], shared.first, /"missing.txt" cannot be read/],
  ]) {
    expect(await agentmail(args, env)).toEqual({
      status: 1,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
  }
});

it("ends by itself as a process, with each family's status", async () => {
  const home = scratchFolder();
  const env = { ...shared.first, HOME: home };
  for (const [args, status] of [
    [["agents", "list"], 0],
    [["backup", join(home, "backup")], 0],
    [["connect", "cursor", "--dry-run"], 0],
    [["approvals", "list"], 0],
    [["keys", "show"], 1],
    [["bridge", "status"], 1],
  ]) {
    expect(await runAsProcess(args, { env, cwd: home }), args[0]).toMatchObject({ status });
  }
});

it("has help for every command that it lists, and suggests one for a mistyped name", async () => {
  for (const group of [[], ["bridge"]]) {
    const { stdout } = await agentmail([...group, "--help"]);
    const names = stdout.split("Commands:")[1].match(/(?<=^ {2})(?!help)[a-z-]+/gm);
    expect(names.length).toBeGreaterThan(10);
    expect((await agentmail(["help", ...group])).stdout).toBe(stdout);
    for (const name of names) {
      const usage = `Usage: ${["agentmail", ...group, name].join(" ")} `;
      expect((await agentmail([...group, name, "--help"])).stdout).toContain(usage);
    }
  }
  expect(await agentmail(["sned"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("mean send?"),
  });
});

it("runs inside another program until its signal, and leaves that program as it was", async () => {
  const state = () => [process.cwd(), { ...process.env }, process.exitCode, process.listenerCount("SIGINT")];
  const [before, cwd] = [state(), scratchFolder()];
  const env = { ...(await relayEnvironment("pglite")), PORT: "0" };
  expect(await runCommand(["serve", "--quiet"], { env, cwd, signal: AbortSignal.abort() })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining(`Its data is in ${env.DATA_DIR}`),
  });
  expect((await runCommand(["backup", "here"], { env: shared.here, cwd })).status).toBe(0);
  expect(readdirSync(cwd)).toEqual(["here"]);
  expect(state()).toEqual(before);
});
