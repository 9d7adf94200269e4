import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { newMachine, useRelay } from "./machine.ts";
import { pairedMachine, startTap } from "./paired.ts";

const relay = useRelay();
const MIB = 1024 * 1024;
const AT_A_TERMINAL = { env: { NODE_OPTIONS: "--import=data:text/javascript,process.stderr.isTTY=true" } };

function machineOf({ handle, apiKey }) {
  const machine = newMachine(relay);
  machine.env.AGENTMAIL_API_KEY = apiKey;
  return Object.assign(machine, { handle });
}

async function unlocked() {
  const person = await relay.person("keeper");
  const agent = await person.guardedAgent("guarded", "a passphrase for files");
  await person.ok("POST", `/agents/${agent.handle}/keyring/unlock`, agent.unlocking);
  return machineOf(agent);
}

const hosted = async () => machineOf(await relay.agent("hosted", "owner"));
const sendToSelf = (machine, ...more) => machine.json(["send", machine.handle, "Hi", "-s", "Hi", ...more]);

describe.each([
  ["server", hosted, 25 * MIB - 5],
  ["passphrase", unlocked, 2 * MIB],
  ["local", () => pairedMachine(relay), 3 * MIB],
])("in %s custody", (_, setUp, size) => {
  it("attaches and saves a large file beside a small one, and replaces no file", async () => {
    const machine = await setUp();
    const bytes = randomBytes(size);
    machine.write("from/dump.bin", bytes);
    machine.write("from/note.txt", "small");
    const { id } = await sendToSelf(machine, "--attach", "from/dump.bin", "--attach", "from/note.txt");
    const save = (name) => machine.agentmail(["read", id, "--save", name]);
    expect(await save("dump.bin")).toMatchObject({ status: 0, stderr: "" });
    expect(readFileSync(machine.path("dump.bin")).equals(bytes)).toBe(true);
    await save("note.txt");
    expect(machine.read("note.txt")).toBe("small");
    machine.write("dump.bin", "mine");
    expect((await save("dump.bin")).stderr).toContain("exists, and was kept");
    expect(machine.read("dump.bin")).toBe("mine");
  });
});

it("gives the relay no plaintext of a local agent's file, and saves nothing of a changed one", async () => {
  const tap = await startTap(relay);
  const machine = await pairedMachine(relay, { url: tap.url });
  machine.write("from/secret.log", "SECRET".repeat(MIB / 2));
  const { id } = await sendToSelf(machine, "--attach", "from/secret.log");
  expect(JSON.stringify(tap.traffic)).not.toMatch(/SECRET|secret\.log|U0VDUkVU|RUNSRVRT|Q1JFVFNF/);
  tap.rewrite.fetch_chunks = (chunks, { position }) => (position > 0 ? chunks.toReversed() : chunks);
  expect((await machine.json(["read", id, "--save", "secret.log"])).error.code).toBe("SIGNATURE_INVALID");
  expect(existsSync(machine.path("secret.log"))).toBe(false);
});

it("shows progress on a terminal, and saves nothing of a download that breaks off", async () => {
  const machine = await hosted();
  machine.write("from/dump.bin", randomBytes(2 * MIB));
  const { id } = await sendToSelf(machine);
  const sent = await machine.agentmail(
    ["reply", id, "Hi", "--attach", "from/dump.bin", "--json"],
    AT_A_TERMINAL,
  );
  expect(sent.stderr).toMatch(/\rdump.bin \[[#-]{20}\] [\d.]+ MB of 2.1 MB/);

  const cutting = createServer(async (request, response) => {
    const { method, headers, url } = request;
    const init = {
      method,
      headers: { authorization: headers.authorization ?? "" },
      body: (await text(request)) || undefined,
    };
    const bytes = Buffer.from(await (await fetch(`${relay.url}${url}`, init)).arrayBuffer());
    response.end(bytes.subarray(0, MIB));
  });
  await once(cutting.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void cutting.close().closeAllConnections());
  const env = { AGENTMAIL_URL: `http://127.0.0.1:${cutting.address().port}` };
  const { error } = await machine.json(["read", JSON.parse(sent.stdout).id, "--save", "dump.bin"], { env });
  expect(error.message).toContain("nothing was saved");
  expect(existsSync(machine.path("dump.bin"))).toBe(false);
});

it("names a proxy that refuses a large body", async () => {
  const proxy = createServer((request, response) =>
    request.resume().on("end", () => response.writeHead(413).end("<html>Too large</html>")),
  );
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close().closeAllConnections());
  const machine = await hosted();
  machine.env.AGENTMAIL_URL = `http://127.0.0.1:${proxy.address().port}`;
  expect((await sendToSelf(machine)).error.message).toContain("A proxy in front of the relay");
});

it("leaves no upload behind when the send fails, and says so when there is no room", async () => {
  const machine = await hosted();
  const owner = await relay.person("owner");
  await owner.ok("PUT", `/relay/agents/${machine.handle}/limits`, {
    daily_limit: null,
    quota_bytes: 3 * MIB,
  });
  machine.write("dump.bin", randomBytes(2 * MIB));
  machine.write("huge.bin", Buffer.alloc(20 * MIB));
  const send = (to, name) => machine.json(["send", to, "Hi", "-s", "Hi", "--attach", name]);
  for (const _ of [1, 2]) expect((await send("nobody", "dump.bin")).error.code).toBe("AGENT_NOT_FOUND");
  expect((await send("nobody", "huge.bin")).error.code).toBe("MAILBOX_FULL");
});
