import { describe, expect, it } from "vitest";
import { enrol } from "../support/passkey-holder.ts";
import { pngOf } from "../support/pictures.ts";
import { newMachine, useRelay } from "./machine.ts";
import { pairedMachine, serveMcp } from "./paired.ts";

const relay = useRelay();

async function hostedMachine() {
  const machine = newMachine(relay);
  const { handle, apiKey } = await relay.agent("hosted");
  machine.env.AGENTMAIL_API_KEY = apiKey;
  return Object.assign(machine, { handle });
}

describe.each([
  ["hosted", hostedMachine],
  ["local", () => pairedMachine(relay)],
])("a %s agent", (_, setUp) => {
  it("searches and replies, and prints mail as text", async () => {
    const [machine, bob, carol] = [await setUp(), await relay.agent("bob"), await relay.agent("carol")];
    const mail = {
      cc: carol.handle,
      subject: "Plan \u001b[2J",
      body: "The \u001b]0;title\u0007 heron flies",
    };
    const { id } = await bob.send(machine, mail);
    await bob.send(machine, { body: "The heron sleeps" });

    const { stdout } = await machine.agentmail(["search", "heron", "flies", "--from", bob.handle]);
    expect(stdout).toMatch(new RegExp(`^${id} .* Plan \\\\u001b\\[2J\n    The \\\\u001b.* heron flies\n$`));
    expect((await machine.json(["search", "heron"])).messages).toHaveLength(2);
    expect((await machine.agentmail(["search", "stork"])).stdout).toBe("No mail matches.\n");

    const sent = await machine.json(["reply", id, "--all"], { input: "Agreed" });
    expect(await carol.call("read_message", { id: sent.id })).toMatchObject({
      body: "Agreed",
      in_reply_to: id,
    });
    expect((await machine.agentmail(["reply", id, "Only you"])).stdout).toMatch(
      `to ${bob.handle}@agentmail.\n`,
    );
  });

  it("hands out, lists, claims and finishes tasks", async () => {
    const [machine, bob] = [await setUp(), await relay.agent("bob")];
    const run = async (...args) => (await machine.agentmail(args)).stdout;
    const { id } = await bob.send(machine, { task: true, subject: "Fix \u001b[2J" });
    expect(await run("inbox")).toMatch(/unread +task, open +\d+ kB +bob-/);
    expect(await run("tasks")).toMatch(new RegExp(`${id} .* task +mine +open +bob-.* Fix \\\\u001b`));
    expect((await machine.agentmail(["tasks", "finish", id])).stderr).toMatch(/command 'finish'.*done/s);
    expect(await run("tasks", "claim", id)).toBe(`The task is now claimed by ${machine.handle}@agentmail.\n`);
    expect(await run("read", id)).toContain(`Task:    claimed by ${machine.handle}@`);
    const done = await machine.json(["tasks", "done", id, "--note", "-"], { input: "Fixed" });
    expect((await bob.call("read_message", { id: done.note_id })).body).toBe("Fixed");
    expect((await machine.json(["tasks", "--finished"])).tasks).toMatchObject([{ id, state: "done" }]);

    const mine = await machine.json(["send", bob.handle, "Review", "-s", "Review", "--task"]);
    await bob.call("update_task", { id: mine.id, action: "claim" });
    expect(await run("tasks", "release", mine.id)).toBe("The task is now open.\n");
    expect(await run("tasks", "cancel", mine.id)).toBe("The task is now cancelled.\n");
    expect(await run("tasks")).toBe("No unfinished tasks or questions.\n");
  });

  it("forwards a message with its files, and prints the original apart from the note", async () => {
    const [machine, alice] = [await setUp(), await relay.agent("alice")];
    const run = async (...args) => (await machine.agentmail(args)).stdout;
    const lines = ["\tIndented \u001b[2J", "", "x".repeat(40_000), "The end"];
    const attachments = [{ name: "plan.txt", text: "The plan" }];
    const original = await alice.send(machine, { cc: "echo", body: lines.join("\r\n"), attachments });
    const empty = await machine.json(["send", alice.handle, "See this", "-s", "Fwd", "--forward", ""]);
    expect(empty.error.message).toContain("--forward is empty");
    machine.write("mine.txt", "Mine");
    const flags = ["-s", "Fwd", "--forward", original.id, "--attach", "mine.txt"];
    const { id } = await machine.json(["send", machine.handle, "See this", ...flags]);

    const printed = await run("read", id);
    expect(printed).toContain(`plan.txt (text/plain, 8 bytes, forwarded from ${original.from})\n`);
    expect(printed).toContain("mine.txt (text/plain, 4 bytes)\n");
    expect(printed).toContain(`Forwarded from ${original.from} (signature valid, trust: unknown)\n`);
    expect(printed).toContain("  Cc:      echo@agentmail\n");
    const quoted = lines.map((line) => `> ${line.replace("\u001b", "\\u001b")}\n`).join("");
    expect(printed.endsWith(`${quoted}\nSee this\n`)).toBe(true);
    await run("read", id, "--save", "plan.txt");
    expect(machine.read("plan.txt")).toBe("The plan");
  });

  it("gets a picture as an image block from agentmail mcp", async () => {
    const [machine, bob] = [await setUp(), await relay.agent("bob")];
    const data = pngOf(200, 200).toString("base64");
    const { id } = await bob.send(machine, { attachments: [{ name: "shot", base64: data }] });
    const { client } = await serveMcp(machine);
    const asked = { name: "read_attachment", arguments: { id, name: "shot", as: "image" } };
    expect((await client.callTool(asked)).content[1]).toEqual({ type: "image", mimeType: "image/png", data });
  });

  it("is deleted only with --yes, where nobody can be asked", async () => {
    const machine = await setUp();
    const remove = (...flags) => machine.json(["agents", "delete", machine.handle, ...flags]);
    expect((await remove()).error.message).toContain("--yes");
    expect(await relay.handles()).toContain(machine.handle);
    expect(await remove("--yes")).toEqual({ address: `${machine.handle}@agentmail`, deleted: true });
    expect((await machine.json(["inbox"])).error.code).toBe("UNAUTHORIZED");
    expect((await remove("--yes")).error.code).toBe("AGENT_NOT_FOUND");
  });
});

it("holds a reply for approval, and deletes no built-in or supervised agent", async () => {
  const machine = newMachine(relay);
  const made = await machine.json([
    "agents",
    "create",
    "held",
    "--account",
    "held",
    "--send-policy",
    "always",
  ]);
  machine.env.AGENTMAIL_API_KEY = made.api_key;
  const [owner, bob] = [await enrol(await relay.person("held")), await relay.agent("bob")];
  const held = await machine.agentmail(["reply", (await bob.send("held")).id, "Yes"]);
  expect(held.status).toBe(3);
  const [, request] = /agentmail reply --request (\S+)/.exec(held.stdout);
  await owner.approve(request);
  expect((await machine.agentmail(["reply", "--request", request])).status).toBe(0);

  const { id } = await bob.send("held", { task: true });
  const noted = await machine.agentmail(["tasks", "fail", id, "--note", "No"]);
  expect(noted.status).toBe(3);
  const again = /with: agentmail (.*)/.exec(noted.stdout)[1].split(" ");
  await owner.approve(again.at(-1));
  expect((await machine.json(again)).state).toBe("failed");

  const remove = async (handle) => (await machine.json(["agents", "delete", handle, "--yes"])).error.code;
  expect([await remove("held"), await remove("echo")]).toEqual(["FORBIDDEN", "AGENT_NOT_FOUND"]);
});
