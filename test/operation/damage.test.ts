// An embedded database whose files were cut short or overwritten, and what can be saved of it.
import { randomBytes, randomUUID } from "node:crypto";
import { cpSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { appendFile, open } from "node:fs/promises";
import { join } from "node:path";
import { examineStore } from "@agentmail/db";
import { openEmbedded } from "@agentmail/db/embedded";
import { connectToPostgres } from "@agentmail/db/postgres";
import { backUpDatabase, diagnoseDatabase, restoreBackup } from "@agentmail/relay/offline";
import { sql } from "drizzle-orm";
import { beforeAll, expect, it, onTestFinished } from "vitest";
import { diagnose } from "../../apps/relay/src/operator/doctor.ts";
import { agentmail } from "../support/built-relay.ts";
import {
  copyEmbeddedDatabase,
  createPostgresDatabase,
  describeOnPostgres,
  query,
  scratchFolder,
} from "../support/databases.ts";
import { startRelay } from "../support/processes.ts";
import { useRelay } from "../support/test-relay.ts";

const ENCRYPTION_KEY = randomBytes(32).toString("base64");
const SENT = 60;

const FILES = sql`
  with tables as (select * from pg_class where relnamespace = 'agentmail'::regnamespace and relkind in ('r', 'i'))
  select relname::text as name, pg_relation_filepath(oid) as path from tables
  union all select relname || ' values', pg_relation_filepath(reltoastrelid) from tables
  union all select relname || ' values index', pg_relation_filepath(indexrelid)
    from tables join pg_index on indrelid = reltoastrelid`;

const cutInHalf = (path) => truncateSync(path, statSync(path).size / 2);
const emptied = (path) => truncateSync(path, 0);
const scribbled = (path) => writeFileSync(path, readFileSync(path).fill(7, 8192 + 4000, 8192 + 4100));

describeOnPostgres("a damaged store, saved", () => {
  const world = useRelay("postgres", { ENCRYPTION_KEY });
  const whole = { mail: [] };

  beforeAll(async () => {
    whole.folder = copyEmbeddedDatabase(join(scratchFolder(), "database"));
    const { db, close } = await openEmbedded(whole.folder, { durable: false });
    const [alice, bob] = await (await world.instance({}, { db })).agents("alice", "bob");
    whole.bob = bob;
    while (whole.mail.length < SENT) {
      const body = randomBytes(2000).toString("hex");
      const attachments = [
        { name: "a.txt", text: body },
        { name: "b.txt", text: body.slice(0, 300) },
      ];
      whole.mail.push({ body, id: (await alice.send(bob, { body, attachments })).id });
    }
    whole.files = Object.fromEntries((await query(db, FILES)).map(({ name, path }) => [name, path]));
    await close();
  });

  function damaged(file, harm) {
    const DATA_DIR = scratchFolder();
    cpSync(whole.folder, join(DATA_DIR, "database"), { recursive: true });
    harm(join(DATA_DIR, "database", whole.files[file]));
    return { DATA_DIR, ENCRYPTION_KEY };
  }

  async function restore(path, DATABASE_URL, salvage) {
    const file = await open(path);
    const options = { migrationsFolder: "migrations", salvage, onProgress() {} };
    const env = { DATA_DIR: scratchFolder(), ENCRYPTION_KEY, DATABASE_URL };
    return restoreBackup(env, file, options).finally(() => file.close());
  }

  it.each([
    ["messages values", cutInHalf, /\d+ rows of the table messages cannot be read/, "some"],
    ["messages", cutInHalf, /the table messages or one of its indexes has lost rows/, "some"],
    ["messages", scribbled, /1 page of the table messages cannot be read/, "some"],
    ["copies", cutInHalf, /the table copies or one of its indexes has lost rows/, "some"],
    ["attachments values", cutInHalf, /rows of the table attachments cannot be read/, "all"],
    ["audit_events", emptied, /the table audit_events or one of its indexes has lost rows/, "all"],
    ["copies_folder", emptied, /the table copies cannot be read/, "all"],
    ["messages values index", cutInHalf, /rows of the table messages cannot be read/, "all"],
  ])("with the file of %s harmed (%#), is refused but for a salvage", async (file, harm, words, saved) => {
    const env = damaged(file, harm);
    const backup = join(env.DATA_DIR, "backup");
    expect(await backUpDatabase(env, (chunk) => appendFile(backup, chunk))).toMatch(words);
    const url = await createPostgresDatabase({ migrated: false });
    await expect(restore(backup, url, false)).rejects.toThrow(words);
    const { messages, salvage } = await restore(backup, url, true);

    const { db, close } = connectToPostgres(url);
    onTestFinished(close);
    const restored = await world.instance({}, { db });
    expect((await diagnose(restored.relay)).filter(({ status }) => status === "failed")).toEqual([]);
    const bob = restored.as(whole.bob);
    const count = { read: 0, lostFiles: 0 };
    for (const { id, body } of whole.mail) {
      const { result, error } = await bob.call("read_message", { id });
      expect(result?.body ?? error.code).toBe(result ? body : "NOT_FOUND");
      if (!result) continue;
      count.read++;
      if ((await bob.call("read_attachment", { id, name: "a.txt" })).error) count.lostFiles++;
    }
    expect(count.read).toBeGreaterThan(saved === "all" ? SENT - 1 : SENT / 4);
    // A message may be left with only its sender's copy.
    expect([count.read, count.read + 1]).toContain(messages);
    expect(salvage).toMatchObject({ lost_files: count.lostFiles, remaining: null });
  });

  it("notices an index that has missed a write, and the twin that it then lets in", async () => {
    const folder = join(damaged("spent_ids_pkey", () => {}).DATA_DIR, "database");
    const index = join(folder, whole.files.spent_ids_pkey);
    async function examineAfter(statement) {
      const { db, close } = await openEmbedded(folder, { durable: false });
      await db.execute(sql.raw(statement));
      return (await examineStore(db).finally(close)).problems;
    }
    const insert = `insert into agentmail.spent_ids values ('${randomUUID()}')`;
    const atOdds = ["the table spent_ids or one of its indexes has lost rows"];
    const stale = readFileSync(index);
    expect(await examineAfter(insert)).toEqual([]);
    writeFileSync(index, stale);
    expect(await examineAfter("analyze agentmail.spent_ids")).toEqual(atOdds);
    expect(await examineAfter(insert)).toEqual(atOdds);
  });

  it("notices twins that are both in a unique index", async () => {
    const { db, close } = connectToPostgres(await createPostgresDatabase());
    onTestFinished(close);
    const setUnique = (isUnique) =>
      db.execute(
        sql`update pg_index set indisunique = ${isUnique} where indrelid = 'agentmail.spent_ids'::regclass`,
      );
    await setUnique(false);
    await db.execute(
      sql`insert into agentmail.spent_ids select ${randomUUID()}::uuid from generate_series(1, 2)`,
    );
    await setUnique(true);
    expect((await examineStore(db)).problems).toEqual([expect.stringContaining("the table spent_ids")]);
  });

  it("backs up a whole store on a Postgres that has no room for temporary files", async () => {
    const DATABASE_URL = await createPostgresDatabase();
    const { db, close } = connectToPostgres(DATABASE_URL);
    onTestFinished(close);
    await world.instance({}, { db });
    await db.execute(sql`
      with made as (insert into agentmail.messages
        select gen_random_uuid(), '', '', sha256('') || sha256(''), '', '', '' from generate_series(1, 20000) returning id)
      insert into agentmail.copies (message_id, handle, outgoing, seq, thread_id, sender, sealed_key, size, unread, received_at, deleted_at)
        select id, 'echo', false, 1, id, 'echo', 'key', 0, false, now(), now() from made`);
    // The catalogue too, or its plans would depend on when autovacuum came by.
    await db.execute(sql`analyze`);
    for (const setting of ["work_mem = '256kB'", "temp_file_limit = 0"])
      await db.execute(sql.raw(`alter database ${new URL(DATABASE_URL).pathname.slice(1)} set ${setting}`));
    expect(await backUpDatabase({ DATABASE_URL }, async () => {})).toBeUndefined();
  });

  it("fails the doctor and the backup of a running relay, and no file passes for a whole backup", async () => {
    const env = damaged("messages values", cutInHalf);
    expect(await diagnoseDatabase(env)).toContainEqual(
      expect.objectContaining({ check: "store", status: "failed" }),
    );
    const relay = await startRelay(env);
    onTestFinished(() => relay.stop());
    const unreadable = expect.stringMatching(/rows of the table messages cannot be read/);
    expect(await agentmail(["doctor"], env)).toMatchObject({ status: 1, stdout: unreadable });
    const folder = scratchFolder();
    expect(await agentmail(["backup", join(folder, "mail")], env)).toMatchObject({
      status: 1,
      stderr: unreadable,
    });
    expect(readdirSync(folder)).toEqual(["mail.salvaged"]);
    expect(await agentmail(["backup", join(folder, "mail")], env)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/cannot be read.*mail\.salvaged-2/),
    });
    expect(readdirSync(folder)).toEqual(["mail.salvaged", "mail.salvaged-2"]);
    expect(await agentmail(["restore", "--check", join(folder, "mail.salvaged")], env)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("--salvage"),
    });
  });
});
