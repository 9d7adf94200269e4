// Every way to host a relay. Each starts with the given settings, and gives its addresses.
import { inject } from "vitest";
import { agentmail, relayEnvironment, startRelay, withStoreCheck } from "../support/built-relay.ts";
import { layCable } from "../support/cable.ts";
import { findPgBouncer, INSTALL_PGBOUNCER, startPgBouncer } from "../support/pgbouncer.ts";
import { freePort, INSTALL_POSTGRES } from "../support/postgres-server.ts";
import { findWranglerNode, INSTALL_NODE_24, startWorker } from "../support/workerd.ts";

const needsPostgres = (found = true, install) =>
  inject("postgresUrl") ? { found, install } : { found: false, install: INSTALL_POSTGRES };

async function cabledPostgres(undo) {
  const env = await relayEnvironment("postgres");
  const cable = await layCable(env.DATABASE_URL);
  undo.push(cable.pull);
  return { env: { ...env, DATABASE_URL: cable.url }, cable };
}

export const DEPLOYMENTS = {
  "Node with PGlite": {
    needs: { found: true },
    async start(settings) {
      return { relays: [await startRelay({ ...(await relayEnvironment("pglite")), ...settings })] };
    },
  },

  "Node with Postgres": {
    needs: needsPostgres(),
    hasCable: true,
    async start(settings, undo) {
      const { env, cable } = await cabledPostgres(undo);
      return { relays: [await startRelay({ ...env, ...settings })], cable };
    },
  },

  "two relays behind PgBouncer": {
    needs: needsPostgres(Boolean(findPgBouncer()), INSTALL_PGBOUNCER),
    hasCable: true,
    async start(settings, undo) {
      const { env, cable } = await cabledPostgres(undo);
      const pooler = await startPgBouncer(env.DATABASE_URL);
      undo.push(pooler.stop);
      const shared = {
        ...env,
        ...settings,
        DATABASE_URL: pooler.url,
        VAULT: "database",
        PUBLIC_URL: "http://localhost",
      };
      const ports = [await freePort(), await freePort()];
      const relays = await Promise.all(ports.map((port) => startRelay({ ...shared, PORT: String(port) })));
      return {
        relays: relays.map((relay, at) => ({ ...relay, url: `http://localhost:${ports[at]}` })),
        // PgBouncer 1.18 may crash when it loses its server during a cancel request. A service manager would restart it.
        cable: { ...cable, mend: () => pooler.restart(cable.mend) },
      };
    },
  },

  workerd: {
    needs: needsPostgres(Boolean(findWranglerNode()), INSTALL_NODE_24),
    hasCable: true,
    async start(settings, undo) {
      const { env, cable } = await cabledPostgres(undo);
      const { status, stderr } = await agentmail(["migrate"], { DATABASE_URL: env.DATABASE_URL });
      if (status !== 0) throw new Error(stderr);
      const worker = await startWorker(env.DATABASE_URL, { ENCRYPTION_KEY: env.ENCRYPTION_KEY, ...settings });
      const relays = [withStoreCheck(worker, { url: worker.url, token: settings.ADMIN_TOKEN })];
      // `wrangler dev` does not tell a Worker that its client has gone.
      return { relays, cable, hidesHangUps: true };
    },
  },
};
