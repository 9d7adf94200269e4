// An embedded database whose files were cut short or overwritten, and what can be saved of it.
import { randomBytes } from "node:crypto";
import { cpSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { appendFile, open } from "node:fs/promises";
import { join } from "node:path";
import { openEmbedded } from "@agentmail/db/embedded";
import { connectToPostgres } from "@agentmail/db/postgres";
import { backUpDatabase, diagnoseDatabase, restoreBackup } from "@agentmail/relay/offline";
import { sql } from "drizzle-orm";
import { beforeAll, expect, it, onTestFinished } from "vitest";
import { diagnose } from "../../apps/relay/src/operation/doctor.ts";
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
    expect(count.read).toBeGreaterThan(saved === "all" ? SENT - 1 : SENT / 3);
    // A message may be left with only its sender's copy.
    expect([count.read, count.read + 1]).toContain(messages);
    expect(salvage).toMatchObject({ lost_files: count.lostFiles, remaining: null });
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
    expect(await agentmail(["restore", "--check", join(folder, "mail.salvaged")], env)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("--salvage"),
    });
  });
});
