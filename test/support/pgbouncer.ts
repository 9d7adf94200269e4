// A real PgBouncer on loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { steadyPort, unprivilegedUser } from "./postgres-server.ts";

export const INSTALL_PGBOUNCER =
  process.platform === "darwin" ? "brew install pgbouncer" : "sudo apt-get install pgbouncer";

export function findPgBouncer() {
  const folders = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"];
  return folders.map((folder) => join(folder, "pgbouncer")).find((path) => existsSync(path));
}

/** Returns the way to end it. */
async function launch(folder: string, user: ReturnType<typeof unprivilegedUser>) {
  const child = spawn(findPgBouncer() ?? "pgbouncer", ["pgbouncer.ini"], {
    ...user,
    cwd: folder,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "exit");
  await new Promise<void>((resolve, reject) => {
    child.stderr.on("data", (text) => String(text).includes("process up") && resolve());
    exited.then(() => reject(new Error("PgBouncer did not start")), reject);
  });
  return async () => {
    child.kill("SIGKILL");
    await exited;
  };
}

/** Returns the same database's address through the pooler. */
export async function startPgBouncer(databaseUrl: string, mode: "transaction" | "session" = "transaction") {
  const direct = new URL(databaseUrl);
  const port = await steadyPort();
  const folder = mkdtempSync(join(tmpdir(), "agentmail-pgbouncer-"));
  const user = unprivilegedUser();
  if (user) chownSync(folder, user.uid, user.gid);
  writeFileSync(
    join(folder, "pgbouncer.ini"),
    `[databases]
* = host=${direct.hostname} port=${direct.port} user=${direct.username}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = ${mode}
; For transactions, few connections, taken in turn, so that nothing can lean on keeping one.
default_pool_size = ${mode === "session" ? 30 : 4}
server_round_robin = 1
server_login_retry = 1
`,
  );
  let kill = await launch(folder, user);
  return {
    url: databaseUrl.replace(`:${direct.port}/`, `:${port}/`),
    /** At the same address, with `meanwhile` done while it is down. */
    async restart(meanwhile: () => Promise<void>) {
      await kill();
      await meanwhile();
      kill = await launch(folder, user);
    },
    async stop() {
      await kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
