// A bridge that is set up and run by the built command, for the tests and the benchmark. It needs no vitest.
import { join } from "node:path";
import { NO_KEYRING, runAsProcess, runCommand } from "./in-process.ts";
import { BUILT_COMMAND, type Launch, launch } from "./processes.ts";

export interface LoopbackAccount {
  address: string;
  password: string;
  imapPort: number;
  /** Without one, the account only reads. */
  smtpPort?: number;
}

export interface BridgeOrder {
  url: string;
  code: string;
  account?: LoopbackAccount;
  agent?: string;
  toolsets?: readonly string[];
  /** More flags for `setup`, such as `--index INBOX`. */
  flags?: readonly string[];
}

/** All that an account without a calendar or Drive can be granted. */
export const MAIL_TOOLSETS = ["read", "draft", "send", "organize"];

const unencrypted = (protocol: string, port: number) => [
  `--${protocol}`,
  `127.0.0.1:${port}`,
  `--${protocol}-security`,
  "none",
];

/** For `setup` and `accounts add`. The password goes on standard input. */
export const accountFlags = ({ imapPort, smtpPort }: Pick<LoopbackAccount, "imapPort" | "smtpPort">) => [
  "--password-stdin",
  ...unencrypted("imap", imapPort),
  ...(smtpPort ? [...unencrypted("smtp", smtpPort), "--files-sent", "no"] : ["--no-smtp"]),
];

/** All its files go under `home`, a folder that the caller makes and removes. The caller also calls `stop`. */
export function builtBridge(home: string, settings: Launch["env"] = {}) {
  const config = settings.AGENTMAIL_CONFIG_DIR ?? join(home, "config");
  const env = {
    HOME: home,
    DATA_DIR: join(home, "data"),
    XDG_CONFIG_HOME: undefined,
    ...NO_KEYRING,
    AGENTMAIL_CONFIG_DIR: config,
    ...settings,
  };
  const here = (options: Launch = {}) => ({ cwd: home, ...options, env: { ...env, ...options.env } });
  const runs: ReturnType<typeof launch>[] = [];

  /** Runs `agentmail bridge ...` to its end. */
  const command = (args: readonly string[], options?: Launch) =>
    runCommand(["bridge", ...args], here(options));

  const asProcess: typeof command = (args, options) => runAsProcess(["bridge", ...args], here(options));

  /** Its result. A refusal is thrown, but not the exit status by which `status` reports a problem. */
  async function json(args: readonly string[], options?: Launch, runner = command) {
    const { status, stdout, stderr } = await runner([...args, "--json"], options);
    if (status !== 0 && status !== 3) throw new Error(`bridge ${args[0]} failed:\n${stdout}${stderr}`);
    return JSON.parse(stdout);
  }

  return {
    env,
    folder: join(config, "bridges", "default"),
    command,
    json,
    /** For a test that damages a file: libsql keeps a closed one open until its statements are collected. */
    jsonApart: (args: readonly string[]) => json(args, {}, asProcess),

    /** Gives what `setup --json` prints: `handle`, `fingerprint`, `account` and `grant`. */
    setUp({ url, code, account, agent, toolsets, flags = [] }: BridgeOrder) {
      const args = [
        ...["setup", "--url", url, "--code", code, "--key-file", join(home, "bridge.key")],
        ...(account ? ["--address", account.address, ...accountFlags(account)] : []),
        ...(agent ? ["--agent", agent] : []),
        ...(toolsets ? ["--toolsets", toolsets.join(",")] : []),
      ];
      return json([...args, ...flags], { input: account && `${account.password}\n` });
    },

    /** Starts `bridge run`, and resolves once it has logged the event `until`. */
    async start({ flags = [] as readonly string[], until = "relay.connected" } = {}) {
      const started = launch([...BUILT_COMMAND, "bridge", "run", ...flags], here());
      const { child, output, finished } = started;
      runs.push(started);
      await new Promise<void>((resolve, reject) => {
        child.stderr.on("data", () => output.stderr.includes(`"event":"${until}"`) && resolve());
        finished.then(({ stderr }) => reject(new Error(`The bridge did not start:\n${stderr}`)), reject);
      });
      return { pid: child.pid ?? 0, output };
    },

    /** Gives how the last run ended. SIGKILL is a crash. */
    async stop(signal: NodeJS.Signals = "SIGTERM") {
      for (const { child } of runs) child.kill(signal);
      return (await Promise.all(runs.map(({ finished }) => finished))).at(-1);
    },

    /** All that its runs have printed. */
    log: () => runs.map(({ output }) => output.stdout + output.stderr).join(""),
  };
}
