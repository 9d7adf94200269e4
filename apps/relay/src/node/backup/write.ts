import { pipeline, Readable } from "node:stream";
import { createGzip } from "node:zlib";
import { toUtf8 } from "@agentmail/crypto";
import { DatabaseSetupError, type Snapshot } from "@agentmail/db";
import { formatTime } from "@agentmail/protocol";
import { Encrypter } from "age-encryption";
import { ageRecipient, type BackupHeader, FORMAT, SALVAGE_VERSION, VERSION } from "./format.ts";
import { pullFrom } from "./pull.ts";

async function* lines(header: BackupHeader, { tables }: Snapshot): AsyncGenerator<Uint8Array> {
  const line = (value: unknown) => toUtf8(`${JSON.stringify(value)}\n`);
  yield line(header);
  let count = 0;
  for (const table of tables) {
    yield line(["table", table.name]);
    for await (const rows of table.rows()) {
      count += rows.length;
      yield toUtf8(`${rows.join("\n")}\n`);
    }
  }
  yield line(["end", count]);
}

/** It needs no secret: the database holds the public key that backups are encrypted to. */
export async function writeBackup(
  snapshot: Snapshot,
  write: (chunk: Uint8Array) => Promise<unknown>,
  damage?: string,
): Promise<void> {
  const { migrations, keys } = snapshot;
  if (!keys)
    throw new DatabaseSetupError(
      damage
        ? `The store is damaged (${damage}) and has lost its key for backups, so restore an earlier backup.`
        : "The database has no key for backups yet, so start a relay on it first, or copy it with pg_dump.",
    );
  const header: BackupHeader = {
    format: FORMAT,
    version: damage ? SALVAGE_VERSION : VERSION,
    created_at: formatTime(Date.now()),
    migrations,
    keys: { current: keys.current, retiring: keys.retiring },
    damage,
  };
  const encrypter = new Encrypter();
  encrypter.addRecipient(ageRecipient(keys.backupKey));
  // Node's own streams, because its CompressionStream takes thousands of chunks ahead of a slow reader.
  const gzipped = pipeline(
    Readable.from(lines(header, snapshot), { objectMode: false }),
    createGzip({ level: 1 }),
    () => {},
  );
  for await (const chunk of await encrypter.encrypt(pullFrom(gzipped))) await write(chunk);
}
