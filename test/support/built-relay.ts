import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { findRunningRelays } from "@agentmail/relay/running-relay";
import { copyEmbeddedDatabase, createPostgresDatabase, scratchFolder } from "./databases.ts";
import { runCommand } from "./in-process.ts";
import { startRelay as startUnchecked } from "./processes.ts";
import { storeChecks } from "./store-checks.ts";

/** While the server runs, each test ends with its doctor's check of the store. So does an orderly `stop`. */
export function withStoreCheck(server, { url, token }) {
  async function check() {
    const response = await fetch(`${url}/v1/admin/doctor`, { headers: { authorization: `Bearer ${token}` } });
    const { findings } = await response.json();
    // Not `expect`, which would count as an assertion of a test that has none.
    if (!findings?.some(({ check, status }) => check === "store" && status === "ok"))
      throw new Error(`The store fails its check: ${JSON.stringify(findings)}`);
  }
  storeChecks.add(check);
  server.finished.then(() => storeChecks.delete(check));
  return {
    ...server,
    async stop(signal) {
      try {
        if (storeChecks.delete(check) && signal === undefined) await check();
      } finally {
        await server.stop(signal);
      }
      return server.finished;
    },
  };
}

export async function startRelay(env) {
  const server = await startUnchecked(env);
  const notice = (await findRunningRelays(env.DATA_DIR)).find(({ pid }) => pid === server.pid);
  return withStoreCheck(server, notice ?? { url: server.url, token: env.ADMIN_TOKEN });
}

/** The settings for a relay with storage of its own. The embedded database is copied, to save its first start. */
export async function relayEnvironment(driver) {
  const env = { DATA_DIR: scratchFolder(), ENCRYPTION_KEY: randomBytes(32).toString("base64") };
  if (driver === "postgres")
    return { ...env, DATABASE_URL: await createPostgresDatabase({ migrated: false }) };
  copyEmbeddedDatabase(join(env.DATA_DIR, "database"));
  return env;
}

export const agentmail = (args, env, input) => runCommand(args, { env, input });

/** Returns its API key. */
export async function createAgentByCommand({ DATA_DIR }, handle, ...flags) {
  const { stdout, stderr, status } = await agentmail(["agents", "create", handle, "--json", ...flags], {
    DATA_DIR,
  });
  if (status !== 0) throw new Error(stdout + stderr);
  return JSON.parse(stdout).api_key;
}

export async function post(url, apiKey, tool, args) {
  const init = { method: "POST", headers: { "x-api-key": apiKey }, body: JSON.stringify(args) };
  return (await fetch(`${url}/v1/tools/${tool}`, init)).json();
}
