import { mkdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { scratchFolder } from "../../../../../test/support/databases.ts";
import { prepareCommand } from "./command.ts";

let folder = "";

beforeEach(() => {
  folder = scratchFolder();
  for (const name of ["claude", "drafter"]) writeFileSync(join(folder, name), "", { mode: 0o700 });
  writeFileSync(join(folder, "draft.py"), "");
  mkdirSync(join(folder, "tools"));
  vi.stubEnv("PATH", folder);
});
afterEach(() => vi.unstubAllEnvs());

it("makes paths whole, because a service has another PATH and folder", async () =>
  expect(await prepareCommand(["drafter", relative(".", join(folder, "draft.py")), "org/model"])).toEqual([
    join(folder, "drafter"),
    join(folder, "draft.py"),
    "org/model",
  ]));

it("runs claude with no tools and no MCP server", async () =>
  expect((await prepareCommand(["claude", "-p", "--model=haiku"])).slice(1).join("|")).toBe(
    "--print|--tools||--strict-mcp-config|--safe-mode|--disable-slash-commands|--no-session-persistence|--model|haiku",
  ));

it.each([
  [[], "is empty"],
  [["missing"], "no program"],
  [["draft.py"], "no program"],
  [["tools"], "no program"],
  [["drafter", "|", "tee"], "no shell"],
  [["drafter", "2>log"], "no shell"],
  [["claude", "--tools", "Bash"], "--tools"],
  [["claude", "--model", "--dangerously-skip-permissions"], "--dangerously"],
  [["claude", "--model"], "each with a value"],
])("refuses %j", (words, reason) => expect(prepareCommand(words)).rejects.toThrow(reason));
