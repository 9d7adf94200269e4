import { mkdirSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, it } from "vitest";
import { scratchFolder } from "../support/databases.ts";
import { newMachine, useRelay } from "./machine.ts";

const relay = useRelay();

function withWorktrees() {
  const machine = newMachine(relay);
  const { cwd: trunk, git } = machine.repository("trunk");
  git("-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "First");
  const [branch, spare] = ["branch", "trunk/.claude/worktrees/spare"].map((name) => {
    git("worktree", "add", "--quiet", machine.path(name));
    return machine.path(name);
  });
  const servers = () => machine.readJson(".claude.json").projects[trunk].mcpServers;

  /** Whom Claude Code's servers act as, when it starts them in that folder. */
  async function served(cwd) {
    const handles = [];
    for (const { command, args } of Object.values(servers())) {
      const client = new Client({ name: "test", version: "1" });
      await client.connect(new StdioClientTransport({ command, args, cwd, env: { HOME: scratchFolder() } }));
      if (client.getServerCapabilities().tools)
        handles.push(JSON.parse((await client.callTool({ name: "whois" })).content[0].text).result.handle);
      await client.close();
    }
    return handles;
  }
  return {
    ...{ machine, git, trunk, branch, spare, servers, served },
    connect: (cwd, client, ...flags) => machine.json(["connect", client, "--project", ...flags], { cwd }),
    actsAs: async (cwd) => (await machine.json(["send", "echo", "Hi", "-s", "Hi"], { cwd })).from,
    hooksIn: (file) => machine.readJson(file).hooks.Stop.map(({ hooks }) => hooks[0].command),
  };
}

it("gives a worktree an agent of its own, in the command, Claude Code's server and its hooks", async () => {
  const { machine, git, trunk, branch, spare, servers, served, connect, actsAs, hooksIn } = withWorktrees();
  await connect(trunk, "claude-code", "--wake", "--handle", "web");
  await connect(branch, "claude-code", "--wake");
  const mainSettings = machine.read("trunk/.claude/settings.local.json");
  await connect(branch, "claude-code", "--wake", "--handle", "web-two");
  mkdirSync(`${branch}/src`);

  expect(await actsAs(trunk)).toBe("web@agentmail");
  expect(await actsAs(spare)).toBe("web@agentmail");
  expect(await actsAs(`${branch}/src`)).toBe("web-two@agentmail");
  expect(Object.keys(servers())).toEqual(["agentmail-web"]);
  expect(await Promise.all([trunk, spare, `${branch}/src`].map(served))).toEqual([
    ["web"],
    ["web"],
    ["web-two"],
  ]);
  expect(machine.read("trunk/.claude/settings.local.json")).toBe(mainSettings);
  expect(git("-C", branch, "status", "--porcelain")).toBe("");

  // Both have echo's answer unread. Claude Code runs the main checkout's hook in a worktree too.
  const run = (line, folder) => machine.startHook(line, {}, { CLAUDE_PROJECT_DIR: folder }).finished;
  const [mains] = hooksIn("trunk/.claude/settings.local.json");
  const own = hooksIn("branch/.claude/settings.local.json");
  expect(own).toHaveLength(1);
  expect(await run(mains, branch)).toMatchObject({ status: 0, stderr: "" });
  expect(await run(own[0], branch)).toMatchObject({ status: 2, stderr: expect.stringContaining("web-two@") });
  expect(await run(mains, spare)).toMatchObject({ status: 2, stderr: expect.stringContaining("web@") });

  expect(await connect(branch, "cursor")).toMatchObject({ profile: "web-two", new_agent: false });
  await connect(branch, "claude-code", "--remove");
  expect(await served(branch)).toEqual(["web"]);
  expect(await actsAs(branch)).toBe("web-two@agentmail");
  await connect(branch, "cursor", "--remove");
  expect(await actsAs(branch)).toBe("web@agentmail");
  expect(machine.read("trunk/.claude/settings.local.json")).toBe(mainSettings);
});

it("offers a worktree's agent to no other checkout, whichever is connected, moved or removed first", async () => {
  const { machine, git, trunk, branch, servers, served, connect, actsAs } = withWorktrees();
  await connect(branch, "claude-code", "--handle", "early");
  expect(await Promise.all([trunk, branch].map(served))).toEqual([[], ["early"]]);
  expect(await actsAs(trunk)).toBeUndefined();
  await connect(trunk, "claude-code", "--handle", "late");
  expect(await Promise.all([trunk, branch].map(served))).toEqual([["late"], ["early"]]);
  await connect(trunk, "claude-code", "--remove");
  expect(await Promise.all([trunk, branch].map(served))).toEqual([[], ["early"]]);

  const moved = machine.path("moved");
  git("worktree", "move", branch, moved);
  expect([await served(moved), await actsAs(moved)]).toEqual([["early"], "early@agentmail"]);
  await connect(moved, "claude-code", "--remove");
  expect(servers()).toEqual({});
});

it("keeps a worktree's hook where Codex reads it, and runs each hook only in its own checkout", async () => {
  const { machine, trunk, branch, connect, actsAs, hooksIn } = withWorktrees();
  await connect(trunk, "codex", "--wake", "--handle", "api");
  await connect(branch, "codex");
  await connect(branch, "codex", "--wake", "--handle", "api-two");
  expect(machine.read("branch/.codex/config.toml").match(/agentmail-[\w-]+(?=\])/g)).toEqual([
    "agentmail-api-two",
  ]);
  await Promise.all([trunk, branch].map(actsAs));

  machine.write("bin/codex", '#!/bin/sh\necho "$3" >> woken\n', 0o755);
  const env = { PATH: `${machine.path("bin")}:${process.env.PATH}` };
  const [mains, own] = hooksIn("trunk/.codex/hooks.json");
  const run = (line, cwd) =>
    machine.start(["sh", "-c", line], { cwd, env, input: '{"session_id":"s"}' }).finished;
  await Promise.all([run(mains, branch), run(own, trunk)]);
  await Promise.all([run(mains, trunk), run(own, branch)]);
  expect(machine.read("trunk/woken").match(/for \S+@/g)).toEqual(["for api@"]);
  expect(machine.read("branch/woken").match(/for \S+@/g)).toEqual(["for api-two@"]);

  await connect(branch, "codex", "--handle", "api");
  expect(hooksIn("trunk/.codex/hooks.json")).toEqual([mains]);
  expect(await actsAs(branch)).toBe("api@agentmail");
});
