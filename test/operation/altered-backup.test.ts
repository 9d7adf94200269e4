// Backups whose encryption is sound, and whose content is not.
import { open, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { readBackup } from "../../apps/relay/src/node/backup/read.ts";
import { restoreBackup } from "../../apps/relay/src/node/backup/restore.ts";
import { BACKUP_KEY, backupLines, encryptBackup } from "../support/backup-layers.ts";
import { createPostgresDatabase, describeOnPostgres, scratchFolder } from "../support/databases.ts";

const withRow = (table, row) => `${backupLines[0]}\n["table","${table}"]\n${row}\n["end",1]\n`;

/** The fixture, with other lines in place of the first row that has this column. */
function replacing(column, change) {
  const at = backupLines.findIndex((line) => line.includes(`"${column}":`));
  const lines = backupLines.slice(0, -1).toSpliced(at, 1, ...change(backupLines[at]));
  return `${lines.join("\n")}\n["end",${lines.filter((line) => line.startsWith("{")).length - 1}]\n`;
}

async function withFile(text, use) {
  const path = join(scratchFolder(), "backup");
  await writeFile(path, await encryptBackup(gzipSync(text)));
  const file = await open(path);
  return use(file).finally(() => file.close());
}

/** With no database, it is the check. */
function restore(text, DATABASE_URL, salvage) {
  const env = { ENCRYPTION_KEY: BACKUP_KEY.toString("base64"), DATA_DIR: scratchFolder(), DATABASE_URL };
  const options = { migrationsFolder: "migrations", checkOnly: !DATABASE_URL, salvage, onProgress() {} };
  return withFile(text, (file) => restoreBackup(env, file, options));
}

it("reads a row of the largest size", async () => {
  const row = JSON.stringify({ parts: "0".repeat(4_000_000) });
  const lengths = await withFile(withRow("messages", row), async (file) => {
    const found = [];
    for await (const { rows } of (await readBackup(file, [BACKUP_KEY], () => {})).batches)
      found.push(...rows.map(({ length }) => length));
    return found;
  });
  expect(lengths).toEqual([row.length]);
});

it.each([
  ["a row that is not JSON", () => withRow("accounts", "{oops")],
  ["text after its end", () => `${withRow("accounts", "{}")}more`],
  ["a line that is longer than any row", () => withRow("accounts", `{${" ".repeat(40_000_000)}}`)],
])("fails the check with %s", async (_, text) => {
  await expect(restore(text())).rejects.toThrow("truncated or altered");
});

describeOnPostgres("a restore", () => {
  const emptyPostgres = () => createPostgresDatabase({ migrated: false });
  const lostMessage = replacing("part_hashes", () => []);

  it.each([
    ["an unknown table", withRow("strangers", "{}")],
    ["a value of the wrong type", withRow("accounts", '{"id":"none"}')],
    ["a missing value", withRow("accounts", "{}")],
  ])("blames the backup, and not the database, for %s", async (_, text) => {
    await expect(restore(text, await emptyPostgres())).rejects.toThrow(/^The backup is .*altered/);
  });

  it.each([
    ["refer to others that are gone", lostMessage],
    ["in it twice", replacing("part_hashes", (row) => [row, row])],
    ["not what was signed", replacing("part_hashes", (row) => [row.replace('"body":"\\\\x', "$&00")])],
    ["the counters of", replacing("last_seq", (row) => [row.replace('"unread":', '"unread":9,"was":')])],
  ])("takes only as a salvage the backup of a damaged store (%s)", async (words, text) => {
    const url = await emptyPostgres();
    await expect(restore(text, url)).rejects.toThrow(new RegExp(`${words}.*--salvage`));
    expect((await restore(text, url, true)).salvage.remaining).toBeNull();
  });

  it("and its check refuse in the same words", async () => {
    const refusal = await restore(lostMessage, await emptyPostgres()).catch(({ message }) => message);
    await expect(restore(lostMessage)).rejects.toThrow(refusal);
  });
});
