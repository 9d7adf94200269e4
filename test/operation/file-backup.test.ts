import { randomBytes } from "node:crypto";
import { appendFile, open } from "node:fs/promises";
import { join } from "node:path";
import { examineStore } from "@agentmail/db";
import { connectToPostgres } from "@agentmail/db/postgres";
import { backUpDatabase, restoreBackup } from "@agentmail/relay/offline";
import { expect, it, onTestFinished } from "vitest";
import { createPostgresDatabase, describeOnPostgres, query, scratchFolder } from "../support/databases.ts";
import { fileClient } from "../support/file-client.ts";
import { useRelay } from "../support/test-relay.ts";

const ENCRYPTION_KEY = randomBytes(32).toString("base64");

describeOnPostgres("large files in a backup", () => {
  const world = useRelay("postgres", { ENCRYPTION_KEY });
  const bytes = randomBytes(700_000);
  async function relayOn(url) {
    const { db, close } = connectToPostgres(url);
    onTestFinished(close);
    const relay = await world.instance({}, { db });
    return { ...relay, ...fileClient(relay), db };
  }
  async function restored(from, salvage) {
    const path = join(scratchFolder(), "backup");
    await backUpDatabase({ DATABASE_URL: from, ENCRYPTION_KEY }, (chunk) => appendFile(path, chunk));
    const DATABASE_URL = await createPostgresDatabase({ migrated: false });
    const file = await open(path);
    const options = { migrationsFolder: "migrations", salvage, onProgress() {} };
    const env = { DATA_DIR: scratchFolder(), ENCRYPTION_KEY, DATABASE_URL };
    const report = await restoreBackup(env, file, options).finally(() => file.close());
    return { report, ...(await relayOn(DATABASE_URL)) };
  }

  it("come back whole, and a salvage loses only the one that is damaged", async () => {
    const url = await createPostgresDatabase();
    const source = await relayOn(url);
    const [alice, bob] = await source.agents("alice", "bob");
    const sent = await source.sendFile(alice, bob, bytes);
    const { file_id } = await source.upload(alice, "a", bytes);

    const copy = await restored(url, false);
    const later = await copy.as(alice).send("echo", { attachments: [{ file_id }] });
    expect((await copy.download(copy.as(bob), sent.id, "a")).equals(bytes)).toBe(true);
    expect((await copy.download(copy.as(alice), later.id, "a")).equals(bytes)).toBe(true);

    const harmed = await alice.send(alice, { attachments: [{ file_id }] });
    await query(
      source.db,
      `update agentmail.file_chunks set content = 'x' where file_id = '${file_id}' and position = 3`,
    );
    await expect(restored(url, false)).rejects.toThrow(file_id);
    const saved = await restored(url, true);
    expect(saved.report.salvage).toMatchObject({ lost_files: 1, remaining: null });
    expect((await examineStore(saved.db)).problems).toEqual([]);
    expect((await saved.download(saved.as(bob), sent.id, "a")).equals(bytes)).toBe(true);
    expect((await saved.as(alice).ok("read_message", { id: harmed.id })).body).toBe("A body");
    const lost = await saved.as(alice).refused("read_attachment", { id: harmed.id, name: "a" });
    expect(lost.code).toBe("SIGNATURE_INVALID");
  });
});
