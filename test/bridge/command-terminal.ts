import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { quote } from "shlex";
import { expect, onTestFinished } from "vitest";
import { BUILT_COMMAND, cleanEnvironment } from "../support/processes.ts";

export const [ENTER, DOWN, INTERRUPT] = ["\r", "\u001b[B", "\u0003"];

export const hasScript = spawnSync("script", ["--version"], { encoding: "utf8" }).stdout?.includes(
  "util-linux",
);

export const inTerminal = ({ bridge, machine }, args) =>
  commandInTerminal(["bridge", ...args], bridge.env, machine.home);

/** The command in a real pseudo-terminal. */
export function commandInTerminal(args, settings, cwd) {
  const line = `stty cols 300 rows 60; exec ${[...BUILT_COMMAND, ...args].map(quote).join(" ")}`;
  const env = cleanEnvironment({ ...settings, BROWSER: "true", SHELL: "/bin/sh", TERM: "xterm" });
  const child = spawn("script", ["--quiet", "--return", "--command", line, "/dev/null"], {
    env,
    cwd,
  });
  onTestFinished(() => child.kill());
  let [printed, answered] = ["", 0];
  child.stdout.setEncoding("utf8").on("data", (text) => {
    printed += text;
  });
  const screen = () => stripVTControlCharacters(printed);
  return {
    screen,
    type: (keys) => child.stdin.write(keys),
    status: once(child, "close").then(([status]) => status),
    /** The diamond marks the question that is open. */
    async answer(question, keys) {
      await expect.poll(() => screen().slice(answered)).toContain(`◆  ${question}`);
      answered = screen().length;
      child.stdin.write(keys);
    },
  };
}
