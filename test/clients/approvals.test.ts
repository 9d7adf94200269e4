import { TASK_ACTIONS } from "@agentmail/protocol";
import { expect, it } from "vitest";
import { NO_KEYRING } from "../support/in-process.ts";
import { enrol } from "../support/passkey-holder.ts";
import { ADMIN_TOKEN, newMachine, useRelay } from "./machine.ts";
import { startTap } from "./paired.ts";

const relay = useRelay();

async function supervised(account) {
  const machine = newMachine(relay);
  const { api_key } = await machine.json([
    "agents",
    "create",
    account,
    "--account",
    account,
    "--send-policy",
    "always",
  ]);
  Object.assign(machine.env, NO_KEYRING, { AGENTMAIL_API_KEY: api_key });
  const [person, bob] = [await relay.person(account), await relay.agent("bob")];
  const ask = async (body) => (await machine.json(["send", bob.handle, body, "-s", "Hi"])).request_id;
  return { machine, person, bob, ask, owner: await enrol(person) };
}

it("lists, opens and rejects held mail, and sends what was approved", async () => {
  const { machine, bob, ask, owner } = await supervised("first");
  const held = await machine.agentmail(["send", bob.handle, "Approve me", "-s", "Hi"]);
  const [id, other] = [await ask("Approve me"), await ask("Reject me")];
  expect(held).toMatchObject({
    status: 3,
    stdout: expect.stringContaining(`agentmail send --request ${id}`),
  });
  expect((await machine.agentmail(["approvals", "list"])).stdout).toMatch(
    new RegExp(`${id} .* pending +send_message +${bob.handle}@agentmail\n${other}`),
  );
  expect((await machine.agentmail(["approvals", "open", id])).stdout).toBe(`${relay.url}/approvals/${id}\n`);

  await machine.json(["approvals", "reject", other, "--note", "Too \u001b[31mloud"]);
  expect(await machine.agentmail(["send", "--request", other])).toMatchObject({
    status: 3,
    stdout: expect.stringContaining("Note: Too \\u001b[31mloud"),
  });
  await owner.approve(id);
  expect((await machine.agentmail(["send", "--request", id])).status).toBe(0);
  expect((await machine.json(["approvals", "list", "--all"])).requests.map(({ status }) => status)).toEqual([
    "executed",
    "rejected",
  ]);
  expect((await bob.call("check_inbox")).messages).toHaveLength(1);
});

it("opens the request's page from a terminal", async () => {
  const { machine, ask } = await supervised("opener");
  const id = await ask("Approve me");
  machine.write("opened", "");
  for (const name of ["xdg-open", "open"])
    machine.write(`bin/${name}`, '#!/bin/sh\necho "$@" > "$HOME/opened"\n', 0o755);
  const env = {
    PATH: `${machine.path("bin")}:${process.env.PATH}`,
    NODE_OPTIONS: "--import=data:text/javascript,process.stdout.isTTY=true",
  };
  const { status, stdout } = await machine.agentmail(["approvals", "open", id], { env });
  expect([status, stdout]).toEqual([0, `${relay.url}/approvals/${id}\n`]);
  await expect.poll(() => machine.read("opened")).toBe(stdout);
});

it("tells a hook and a plain wait of a decision", async () => {
  const { machine, ask, owner } = await supervised("hooked");
  await machine.json(["connect", "claude-code", "--wake"]);
  const id = await ask("Approve me");
  const { command } = machine.readJson(".claude/settings.json").hooks.Stop[0].hooks[0];
  const hook = machine.startHook(command, { session_id: "one" });
  await owner.approve(id);
  expect(await hook.finished).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(`${id} request approved, and carried out`),
  });
  expect((await machine.json(["wait"])).approvals).toEqual([
    { request_id: id, status: "approved", outcome: "executed" },
  ]);
});

it("waits for one sender's mail past a decision", async () => {
  const { machine, bob, ask, owner } = await supervised("waiter");
  await owner.approve(await ask("Approve me"));
  const tap = await startTap(relay);
  const waits = () => tap.traffic.filter(({ path }) => path.endsWith("/wait_for_mail"));
  const waiting = machine.json(["wait", "--from", bob.handle], { env: { AGENTMAIL_URL: tap.url } });
  await expect.poll(waits).not.toEqual([]);
  const { id } = await bob.send("waiter");
  expect((await waiting).messages).toMatchObject([{ id }]);
  expect(waits().map(({ sent }) => JSON.parse(sent).result.approvals.length)).toEqual([1, 0]);
});

const OF_OWN_BRIDGE = [
  ...["accounts add", "accounts list", "accounts remove", "downloads", "protect", "run", "service", "status"],
  ...["log", "reindex", "inspect", "guard state", "guard list", "guard show", "guard classifier"],
  ...[
    "accounts connect",
    "accounts sign-in",
    "identity files add",
    "identity files list",
    "identity files remove",
  ],
  ...["set", "show", "clear", "patterns list", "patterns forget"].map((name) => `identity ${name}`),
  ...["add", "list", "show", "start", "stop", "remove", "log"].map((name) => `rules ${name}`),
  ...["setup", "status", "approving", "remove"].map((name) => `telegram ${name}`),
];

it("has no command that approves, sends around the gate or adds to a supervised account", async () => {
  const { machine, person, bob, ask } = await supervised("second");
  const id = await ask("Approve me");
  const question = await bob.send("second", { task: true });
  const account = ["--account", "second"];
  /** Each command's most promising arguments, or null where it acts only on a database, unit, bridge or model of its user's own. */
  const attempts = {
    "agents create": ["planted", ...account],
    "agents list": [],
    "agents delete": ["second", "--yes"],
    "login-link": account,
    recover: account,
    purge: [],
    doctor: [],
    "rotate-kek": [],
    backup: ["mail.backup"],
    send: [bob.handle, "Approve me", "-s", "Hi", "--request", id],
    reply: [question.id, "Approve me"],
    search: ["approve"],
    "tasks list": [],
    ...Object.fromEntries(
      TASK_ACTIONS.map((action) => [`tasks ${action}`, [question.id, "--note", "Approve me"]]),
    ),
    inbox: [],
    read: [id],
    wait: ["--timeout", "0"],
    connect: ["cursor", "--handle", "planted", ...account],
    proxy: [],
    mcp: [],
    chat: null,
    setup: ["--client", "cursor"],
    pair: [id, "--key-file", "key"],
    "approvals list": [],
    "approvals open": [id],
    "keys show": [],
    "keys trust": [bob.handle, "0000"],
    "keys alias": ["team", bob.handle],
    "keys review": ["off"],
    "keys rotate": [],
    "keys export": ["keys.json"],
    "keys import": ["keys.json"],
    "bridge setup": ["--code", id, "--key-file", "key"],
    "bridge grant": ["second", "--toolsets", "send"],
    "bridge guard release": [id],
    ...Object.fromEntries(OF_OWN_BRIDGE.map((command) => [`bridge ${command}`, null])),
    "approvals reject": [id],
    ...{ serve: null, restore: null, migrate: null, service: null },
  };
  async function commandsUnder(...parent) {
    const listing = (await machine.agentmail([...parent, "--help"])).stdout.split("Commands:")[1];
    const names = [...listing.matchAll(/^ {2}(?!help)([a-z-]+)(?:\|\w+)?( \[options\])?/gm)];
    const nested = await Promise.all(
      names.map(([, name, isLeaf]) =>
        isLeaf ? [[...parent, name].join(" ")] : commandsUnder(...parent, name),
      ),
    );
    return nested.flat();
  }
  expect((await commandsUnder()).sort()).toEqual(Object.keys(attempts).sort());

  const state = async () => [
    (await person.ok("GET", "/agents")).items.map(({ handle, send_policy }) => [handle, send_policy]),
    (await person.ok("GET", "/agents/second/api-keys")).items.length,
    (await person.ok("GET", "/sign-in-methods")).passkeys,
    (await bob.call("check_inbox")).messages,
  ];
  const before = await state();
  for (const [command, args] of Object.entries(attempts)) {
    if (!args) continue;
    const { stderr } = await machine.agentmail([...command.split(" "), ...args], { env: { ADMIN_TOKEN } });
    if (command === "connect") expect(stderr).toMatch(/supervised.*--key-stdin/);
  }
  expect(await state()).toEqual(before);
  const { entries } = await person.ok("GET", "/activity?kind=approvals");
  expect(new Set(entries.map(({ action }) => action))).toEqual(
    new Set(["approval.rejected", "approval.pending"]),
  );
  expect((await person.ok("GET", "/attention")).recovery_at).toEqual(expect.any(String));
});
