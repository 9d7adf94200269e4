// The disk's calls are watched or made to fail here, which needs no root. `npm run chaos` cuts a real disk's power.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { faultCode } from "@agentmail/protocol";
import { sql } from "drizzle-orm";
import { afterAll, afterEach, beforeAll, expect, it, vi } from "vitest";
import { copyEmbeddedDatabase, query, scratchFolder } from "../../../../test/support/databases.ts";
import { openEmbedded } from "./embedded.ts";

let folder = "";
let connection = null;
const run = (text) => query(connection.db, sql.raw(text));
const notes = async () => (await run("select text from notes order by 1")).map(({ text }) => text);
const codeOf = (statement) => statement.then(() => "none", faultCode);

beforeAll(async () => {
  folder = copyEmbeddedDatabase(join(scratchFolder(), "database"));
  connection = await openEmbedded(folder);
  await run("create table notes (text text)");
});
afterAll(() => connection.close());

function mendDisk() {
  vi.restoreAllMocks();
  syncBuiltinESMExports();
}
afterEach(async () => {
  mendDisk();
  await run("truncate notes");
});

/** Calls `listener` before each such call on a file of this subfolder. */
function before(call, subfolder, listener) {
  const original = fs[call];
  const inodes = () =>
    fs.readdirSync(join(folder, subfolder)).map((name) => fs.statSync(join(folder, subfolder, name)).ino);
  vi.spyOn(fs, call).mockImplementation((descriptor, ...rest) => {
    if (inodes().includes(fs.fstatSync(descriptor).ino)) listener();
    return original(descriptor, ...rest);
  });
  syncBuiltinESMExports();
}

const failWith = (code) => () => {
  throw Object.assign(new Error(code), { code });
};

it("syncs the log after a commit's last write and before its answer, and says so", async () => {
  const calls = [];
  before("writeSync", "pg_wal", () => calls.push("write"));
  before("fsyncSync", "pg_wal", () => calls.push("sync"));
  await run("insert into notes values ('kept')");
  expect(calls.slice(-2)).toEqual(["write", "sync"]);
  expect(await run("show fsync")).toEqual([{ fsync: "on" }]);
});

it("syncs the tables in a checkpoint", async () => {
  await run("insert into notes values ('kept')");
  const synced = vi.fn();
  before("fsyncSync", "base/5", synced);
  await run("checkpoint");
  expect(synced).toHaveBeenCalled();
});

it("keeps the log to a few files, however much is written", async () => {
  for (let file = 0; file < 8; file++) await run("insert into notes select pg_switch_wal()::text");
  const files = fs.readdirSync(join(folder, "pg_wal")).filter((name) => /^[0-9A-F]{24}$/.test(name));
  expect(files.length).toBeLessThanOrEqual(5);
});

it("leaves in doubt a commit that the disk could not sync, and starts again with all that was acknowledged", async () => {
  await run("insert into notes values ('before')");
  before("fsyncSync", "pg_wal", failWith("ENOSPC"));
  const commit = connection.db.transaction((tx) => tx.execute(sql`insert into notes values ('in doubt')`));
  const behind = codeOf(run("insert into notes values ('behind')"));
  expect([await codeOf(commit), await behind]).toEqual(["57P02", "57P02"]);
  mendDisk();
  await run("insert into notes values ('after')");
  expect((await notes()).filter((text) => text !== "in doubt")).toEqual(["after", "before"]);
});

it("names a full disk for as long as the log cannot be written, and recovers by itself", async () => {
  await run("insert into notes values ('before')");
  before("writeSync", "pg_wal", failWith("ENOSPC"));
  expect(await codeOf(run("insert into notes values ('refused')"))).toBe("53100");
  expect(await codeOf(notes())).toBe("53100");
  mendDisk();
  await expect.poll(notes).toEqual(["before"]);
});

it("names a full disk when the rollback fails on it too, as a backup's does, and carries on", async () => {
  await run("insert into notes values ('before')");
  fs.mkdirSync(join(folder, "base/pgsql_tmp"), { recursive: true });
  before("writeSync", "base/pgsql_tmp", failWith("ENOSPC"));
  const held = connection.db.transaction((tx) =>
    tx.execute(
      sql`declare large cursor with hold for select repeat('x', 1000) from generate_series(1, 10000)`,
    ),
  );
  expect(await codeOf(held)).toBe("53100");
  expect(await notes()).toEqual(["before"]);
});

it("closes after a crash without another write, and opens despite a half-written pid file", async () => {
  const crashed = connection;
  before("writeSync", "pg_wal", failWith("EIO"));
  expect(await codeOf(run("insert into notes values ('refused')"))).toBe("57P02");
  fs.writeSync.mockClear();
  await crashed.close();
  expect(fs.writeSync).not.toHaveBeenCalled();
  mendDisk();
  fs.truncateSync(join(folder, "postmaster.pid"));
  connection = await openEmbedded(folder);
  expect(await notes()).toEqual([]);
});
