// `agentmail chat` against a stand-in for its model: for one prompt, or in a pseudo-terminal.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { quote } from "shlex";
import { expect, onTestFinished } from "vitest";
import { PROVIDERS } from "../../apps/cli/src/chat/providers.ts";
import { BUILT_COMMAND, cleanEnvironment } from "../support/processes.ts";
import { MODEL_KEY } from "../support/stand-ins/model.ts";

/** Only the chosen provider has the key that the stand-in takes. */
const keysFor = (provider) =>
  Object.fromEntries(
    Object.entries(PROVIDERS).map(([name, { keyVariable }]) => [
      keyVariable,
      name === provider ? MODEL_KEY : `the-key-of-${name}`,
    ]),
  );

export function chatOn(machine, model, provider = "anthropic") {
  const command = ["chat", "--provider", provider, "--model", "stand-in", "--base-url", model.url];
  const by =
    (way) =>
    (args, { env, ...options } = {}) =>
      way([...command, ...args], { ...options, env: { ...keysFor(provider), ...env } });

  function inTerminal(...args) {
    const line = `stty cols 300 rows 60; exec ${[...BUILT_COMMAND, ...command, ...args].map(quote).join(" ")}`;
    const env = cleanEnvironment({ ...machine.env, ...keysFor(provider), SHELL: "/bin/sh", TERM: "xterm" });
    const child = spawn("script", ["--quiet", "--return", "--command", line, "/dev/null"], {
      env,
      cwd: machine.home,
    });
    onTestFinished(() => child.kill());
    let [printed, seen] = ["", 0];
    child.stdout.setEncoding("utf8").on("data", (text) => {
      printed += text;
    });
    const screen = () => stripVTControlCharacters(printed);
    const terminal = {
      screen,
      status: once(child, "close").then(([status]) => status),
      press: (keys) => child.stdin.write(keys),
      /** Waits for the text to appear after whatever was last waited for. */
      async shows(text) {
        await expect.poll(() => screen().slice(seen), { interval: 10 }).toContain(text);
        seen = screen().indexOf(text, seen) + text.length;
      },
      async say(message, answer) {
        await terminal.shows("\n> ");
        terminal.press(`${message}\r`);
        if (answer) await terminal.shows(answer);
      },
    };
    return terminal;
  }
  return { start: by(machine.startAgentmail), run: by(machine.agentmail), inTerminal };
}
