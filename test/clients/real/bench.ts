// What a check of one real client works with: a fresh home, an empty environment, a repository and a model.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { BUILT_COMMAND } from "../../support/processes.ts";
import { startModel } from "./stand-in-model.ts";

const TIMEOUT_MS = 120_000;

export type Report = (name: string, passed: boolean, output: string) => void;
export type Bench = Awaited<ReturnType<typeof openBench>>;

/** False if it never comes true. */
export async function eventually(condition: () => boolean): Promise<boolean> {
  for (const end = Date.now() + TIMEOUT_MS; !condition() && Date.now() < end; ) await delay(100);
  return condition();
}

export async function openBench(folder: string, client: string, senderKey: string, report: Report) {
  const home = join(realpathSync(folder), `${client}'s home`);
  const project = join(home, `${client} project`);
  mkdirSync(project, { recursive: true });
  const model = await startModel();
  const PATH = [join(folder, "node_modules", ".bin"), dirname(process.execPath), "/usr/bin", "/bin"].join(
    delimiter,
  );
  const env: Record<string, string> = { HOME: home, PATH };

  function start([program = "", ...args]: string[], more: Record<string, string> = {}) {
    const child = spawn(program, args, { cwd: project, env: { ...env, ...more }, timeout: 2 * TIMEOUT_MS });
    const running = { child, output: "", finished: once(child, "exit") };
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text: string) => {
        running.output += text;
      });
    }
    return running;
  }

  async function run(command: string[], more?: Record<string, string>) {
    const running = start(command, more);
    running.child.stdin.end();
    const [status] = await once(running.child, "close");
    return { ok: status === 0, output: running.output };
  }

  async function agentmail(args: string[], more: Record<string, string> = {}) {
    const { ok, output } = await run([...BUILT_COMMAND, ...args, "--json"], {
      DATA_DIR: join(folder, "data"),
      ...more,
    });
    if (!ok) throw new Error(output);
    return JSON.parse(output);
  }

  /** Returns the message's id. */
  async function mail(to: string): Promise<string> {
    return (await agentmail(["send", to, "Hello", "--subject", "Hello"], { AGENTMAIL_API_KEY: senderKey }))
      .id;
  }

  await run(["git", "init"]);
  return {
    packages: join(folder, "node_modules"),
    home,
    project,
    env,
    model,
    start,
    run,
    report,
    read: (name: string) => readFileSync(join(home, name), "utf8"),
    write(name: string, text: string) {
      mkdirSync(dirname(join(home, name)), { recursive: true });
      writeFileSync(join(home, name), text);
    },
    connect: (...flags: string[]): Promise<{ address: string; server: string }> =>
      agentmail(["connect", client, ...flags]),
    mail,
    /** Twice, since the hook must start again after the turn that it caused. */
    async expectWakings(name: string, address: string, turnsDone: () => number, client: { output: string }) {
      for (const turn of [1, 2]) {
        const isIdle = await eventually(() => turnsDone() === turn);
        const id = await mail(address);
        report(
          `${name} is woken by message ${turn}`,
          isIdle && (await eventually(() => model.saw(id))),
          client.output,
        );
      }
    },
    /** Reports whether the command succeeds and prints every pattern. */
    async expect(name: string, command: string[], ...patterns: RegExp[]) {
      const { ok, output } = await run(command);
      report(name, ok && patterns.every((pattern) => pattern.test(output)), output);
    },
    versionOf: async (command: string[]) =>
      /\d+\.\d+\.\d+/.exec((await run([...command, "--version"])).output)?.[0],
  };
}
