// For the command on the relay's own machine. ADMIN_TOKEN does not open these: they reach the disk and every row.
import { forbidden } from "@agentmail/protocol";
import { Hono } from "hono";
import pLimit from "p-limit";
import { requireAdmin } from "../identity/authenticate.ts";
import { rotationState } from "../operator/rotate-kek.ts";
import { logOf } from "../platform/http/observe.ts";
import type { Bindings, Relay } from "../platform/relay.ts";
import { replaceStoredKey } from "./secrets.ts";
import type { Storage } from "./storage.ts";

export function localRoutes(relay: Relay, local: { token: string; storage: Storage; dataDir: string }): Hono {
  const inTurn = pLimit(1);

  async function makeNextKey(): Promise<void> {
    if (!relay.isEmbedded || relay.settings.encryptionKey)
      throw forbidden("This relay's ENCRYPTION_KEY comes from its environment. Change it there.");
    if (!(await rotationState(relay)).pending)
      relay.encryptionKeys.unshift(await replaceStoredKey(local.dataDir));
  }

  return new Hono()
    .use(async (context, next) => {
      requireAdmin({ ...relay, adminTokens: [local.token] }, context.req.raw);
      await next();
    })
    .get("/backup", async (context) => {
      const { planBackup } = await import("./backup/back-up.ts");
      const { DAMAGE_HEADER } = await import("./backup/format.ts");
      const { damage, run } = await local.storage.use((connection) =>
        planBackup(connection, relay.isEmbedded),
      );
      if (damage) context.header(DAMAGE_HEADER, encodeURIComponent(damage));
      const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
      const writer = writable.getWriter();
      local.storage
        .use((connection) => run(connection, (chunk) => writer.write(chunk)))
        .then(
          () => writer.close(),
          (error) => {
            const log = logOf(relay, context.req.raw);
            if (writer.desiredSize === null) log.info("backup.abandoned");
            else log.fault("backup.failed", error);
            (context.env as Bindings).hangUp?.();
          },
        )
        .catch(() => {});
      return context.body(readable, 200, {
        "content-type": "application/octet-stream",
        "cache-control": "no-store",
      });
    })
    .post("/encryption-key", async (context) => {
      // One at a time, or the second would write a file that lacks the first's key.
      await inTurn(makeNextKey);
      return context.json(await rotationState(relay));
    });
}
