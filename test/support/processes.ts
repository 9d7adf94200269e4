// Runs the built command, for the tests, the benchmark and the checks.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

type Environment = Record<string, string | undefined>;

export const BUILT_COMMAND = [
  process.execPath,
  fileURLToPath(new URL("../../dist/agentmail.js", import.meta.url)),
];

const OUR_SETTINGS =
  /^(AGENTMAIL_|DATABASE_URL|DATA_DIR|ENCRYPTION_KEY|ADMIN_TOKEN|HOST$|PORT$|PUBLIC_URL|ALLOWED_HOSTS|RELAY_DOMAIN|VAULT|PREVIOUS_|RENDER_|LOG_REQUESTS|STORAGE_|TRUSTED_|CLIENT_IP|SIGNUP|OAUTH$|OUTBOUND_|LOOP_LIMIT|OIDC_|JWT_|npm_(package|lifecycle|config_local))/;

/** Taken now, because a command that runs in this process has its own environment and folder meanwhile. */
const [OWN_ENV, OWN_FOLDER] = [{ ...process.env }, process.cwd()];

/** Without the settings of any relay that the developer runs. */
export function cleanEnvironment(env: Environment = {}): Environment {
  return {
    ...Object.fromEntries(Object.entries(OWN_ENV).filter(([name]) => !OUR_SETTINGS.test(name))),
    ...env,
  };
}

/** The variables that set the clock of a Node process to this time, from which it runs on. */
export const clockAt = (time: number): Environment => ({
  NODE_OPTIONS: `--import ${new URL("shifted-clock.mjs", import.meta.url)}`,
  CLOCK_SHIFT_MS: String(time - Date.now()),
});

export interface Launch {
  env?: Environment;
  cwd?: string;
  input?: string | Uint8Array;
}

export function launch(
  [program = "", ...args]: readonly string[],
  { env, cwd = OWN_FOLDER, input }: Launch = {},
) {
  const child = spawn(program, args, { env: cleanEnvironment(env), cwd });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text: string) => {
      output[stream] += text;
    });
  }
  // A command may refuse its input before it has read all of it.
  child.stdin.on("error", () => {}).end(input);
  const finished = once(child, "close").then(([status]) => ({ ...output, status: status as number | null }));
  return { child, output, finished };
}

export function run(command: readonly string[], options?: Launch) {
  return launch(command, options).finished;
}

/** Starts a server, and resolves once it has printed its address and `lastWords`. */
export async function startServer(
  command: readonly string[],
  options: Launch,
  lastWords = "agents create HANDLE",
) {
  const { child, output, finished } = launch(command, { ...options, env: { PORT: "0", ...options.env } });
  await new Promise<void>((resolve, reject) => {
    child.stdout.on("data", () => output.stdout.includes(lastWords) && resolve());
    finished.then(
      ({ stdout, stderr }) => reject(new Error(`The server did not start:\n${stdout}${stderr}`)),
      reject,
    );
  });
  return {
    url: /listening on (\S+)/.exec(output.stdout)?.[1] ?? "",
    firstKey: /am_live_\w+/.exec(output.stdout)?.[0],
    pid: child.pid ?? 0,
    output,
    finished,
    stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      return finished;
    },
  };
}

export function startRelay(env: Environment) {
  return startServer([...BUILT_COMMAND, "serve"], { env });
}
