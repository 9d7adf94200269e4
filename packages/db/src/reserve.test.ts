import { sql } from "drizzle-orm";
import { expect, it, onTestFinished } from "vitest";
import { describeOnPostgres, query } from "../../../test/support/databases.ts";
import { findPostgres, startPostgres } from "../../../test/support/postgres-server.ts";
import { connectToPostgres } from "./drivers/postgres.ts";
import { migrate } from "./migrate.ts";
import { keepReserve, probeWrites } from "./reserve.ts";

/** On a Postgres of its own, which is slow to write the record of a rollback. */
async function crashable() {
  const server = await startPostgres(findPostgres(), { durable: false, settings: ["wal_writer_delay=10s"] });
  const { db, close } = connectToPostgres(`${server.baseUrl}postgres`);
  onTestFinished(() => close().finally(server.stop));
  await migrate(db, "migrations");
  async function crashAndStart() {
    await server.crash("SIGKILL");
    await server.restart();
    await expect.poll(() => query(db, sql`select 1`)).toHaveLength(1);
  }
  return { db, crashAndStart };
}

describeOnPostgres("a Postgres that crashes", () => {
  it("starts again though its writes had just been probed", async () => {
    const { db, crashAndStart } = await crashable();
    // Puts the log on disk in the middle of the probe, as anybody else's commit would.
    await db.execute(
      sql`create function flush() returns event_trigger language plpgsql as $$ begin perform pg_switch_wal(); end $$`,
    );
    await db.execute(sql`create event trigger flush on ddl_command_end execute function flush()`);
    await probeWrites(db);
    await expect(crashAndStart()).resolves.toBeUndefined();
  });

  it("has its reserve filled again, once and in the same file", async () => {
    const { db, crashAndStart } = await crashable();
    const reserve = () =>
      query(
        db,
        sql`select pg_relation_filepath('agentmail.reserve') as file, pg_relation_size('agentmail.reserve')::int as bytes`,
      );
    await keepReserve(db);
    const [{ file }] = await reserve();
    await crashAndStart();
    expect(await reserve()).toEqual([{ file, bytes: 0 }]);
    await Promise.all([1, 2, 3].map(() => keepReserve(db)));
    expect(await reserve()).toEqual([{ file, bytes: 2 * 1024 * 1024 }]);
  });
});
