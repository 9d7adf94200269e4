// The relay in real workerd, through `wrangler dev --local` and the configuration that is deployed.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "./postgres-server.ts";
import { startServer } from "./processes.ts";

export const INSTALL_NODE_24 =
  "micromamba create -p DIR -c conda-forge nodejs=24, and set NODE_24_BIN=DIR/bin";

/** wrangler needs a newer Node than the relay does. */
export function findWranglerNode(): string | undefined {
  if (Number.parseInt(process.versions.node, 10) >= 24) return process.execPath;
  return process.env.NODE_24_BIN && join(process.env.NODE_24_BIN, "node");
}

export async function startWorker(
  databaseUrl: string,
  settings: Record<string, string>,
  config = "infra/wrangler.jsonc",
) {
  const folder = mkdtempSync(join(tmpdir(), "agentmail-workerd-"));
  const port = await freePort();
  const database = new URL(databaseUrl);
  // wrangler insists on one.
  database.password ||= "unused";
  const command = [
    ...[findWranglerNode() ?? "node", "node_modules/wrangler/bin/wrangler.js", "dev", "--local"],
    ...["--config", config, "--persist-to", folder, "--show-interactive-dev-session=false"],
    ...["--ip", "127.0.0.1", "--port", String(port), "--inspector-port", String(await freePort())],
    ...Object.entries(settings).flatMap(([name, value]) => ["--var", `${name}:${value}`]),
  ];
  const env = {
    CLOUDFLARE_HYPERDRIVE_LOCAL_CONNECTION_STRING_HYPERDRIVE: database.href,
    CLOUDFLARE_CF_FETCH_ENABLED: "false",
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_HIDE_BANNER: "true",
    // Keeps it from the developer's own Cloudflare sign-in.
    XDG_CONFIG_HOME: folder,
  };
  const server = await startServer(command, { env }, "Ready on");
  const url = `http://localhost:${port}`;
  return {
    url,
    output: server.output,
    finished: server.finished,
    triggerCron: () => fetch(`${url}/cdn-cgi/local/scheduled`),
    async stop() {
      await server.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
