// One folder with a relay's data, an agent's profile and a bridge's folder, and a built command that runs on them.
import { join } from "node:path";
import { steadyPort } from "../support/postgres-server.ts";
import { launch, run, startServer } from "../support/processes.ts";

/** The passkey belongs to this origin, wherever the relay listens. */
export const ORIGIN = "http://localhost:7725";
export const ADMIN_TOKEN = "an admin token for the fixture";
export const PASSPHRASE = "a passphrase for the fixture";

export function siteOf(command, root, settings = {}) {
  const env = {
    ...{ HOME: root, DATA_DIR: join(root, "data"), AGENTMAIL_CONFIG_DIR: join(root, "config") },
    ...{ AGENTMAIL_KEY_FILE: join(root, "key"), DBUS_SESSION_BUS_ADDRESS: "unix:path=/nonexistent" },
    ...{ PUBLIC_URL: ORIGIN, ADMIN_TOKEN, OUTBOUND_HOSTS: "127.0.0.1", ...settings },
  };
  return {
    env,
    /** What it prints with --json. A failure is thrown, but not status 3, which is a held send or an unwell bridge. */
    async json(args, input) {
      const { status, stdout, stderr } = await run([...command, ...args, "--json"], {
        env,
        input,
        cwd: root,
      });
      if (status !== 0 && status !== 3) throw new Error(`${args.join(" ")} failed:\n${stdout}${stderr}`);
      return JSON.parse(stdout);
    },
    async serve(port) {
      const PORT = port ?? String(await steadyPort());
      // It prints its public address, which is not where it listens.
      return {
        ...(await startServer([...command, "serve"], { env: { ...env, PORT } })),
        url: `http://127.0.0.1:${PORT}`,
      };
    },
    runBridge() {
      const { child, output, finished } = launch([...command, "bridge", "run"], { env });
      return { output, stop: () => child.kill() && finished };
    },
  };
}

/** A path is under /v1/account unless it has /v1. */
export function clientOf(url, headers = {}) {
  const client = {
    headers: { ...headers },
    async send(method, path, body, more) {
      const response = await fetch(`${url}${path.startsWith("/v1/") ? "" : "/v1/account"}${path}`, {
        method,
        headers: { ...client.headers, ...more },
        body: body && JSON.stringify(body),
      });
      const cookie = response.headers.get("set-cookie")?.split(";")[0];
      if (cookie) client.headers.cookie = cookie;
      return response.json();
    },
    async ok(...request) {
      const reply = await client.send(...request);
      if (reply.error) throw new Error(`${request[1]}: ${reply.error.message}`);
      return reply;
    },
    tool: async (name, args = {}) => (await client.ok("POST", `/v1/tools/${name}`, args)).result,
  };
  return client;
}

/** `callers` has the headers of each agent and person. */
export const clientsOf = (url, callers) =>
  Object.fromEntries(Object.entries(callers).map(([name, headers]) => [name, clientOf(url, headers)]));
