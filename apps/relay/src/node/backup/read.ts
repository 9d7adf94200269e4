import type { FileHandle } from "node:fs/promises";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { MIGRATIONS } from "@agentmail/db";
import { Decrypter } from "age-encryption";
import { StartupError } from "../../platform/environment.ts";
import { ageIdentity, type BackupHeader, backupHeader, backupMark, SALVAGE_VERSION } from "./format.ts";
import { pullFrom } from "./pull.ts";

const AGE_MAGIC = "age-encryption.org/v1\n";
const CHUNK_BYTES = 64 * 1024;
const BATCH_BYTES = 1024 * 1024;
/** Ten times the largest row, a message with all its attachments in hex. A small file can inflate to any length. */
const LONGEST_LINE = 32 * 1024 * 1024;

export const damaged = () =>
  new StartupError("The backup is truncated or altered, and nothing was restored, so use another copy.");

async function* chunksOf(file: FileHandle, onRead: (bytes: number) => void): AsyncGenerator<Uint8Array> {
  for (let position = 0; ; ) {
    const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(CHUNK_BYTES), position });
    if (
      position === 0 &&
      !AGE_MAGIC.startsWith(buffer.toString("latin1", 0, Math.min(bytesRead, AGE_MAGIC.length)))
    ) {
      throw new StartupError(
        "The file is not a backup as agentmail backup writes it, so unpack it if it came in an archive, and copy it as binary.",
      );
    }
    if (bytesRead === 0) return;
    position += bytesRead;
    onRead(position);
    yield buffer.subarray(0, bytesRead);
  }
}

async function* linesOf(chunks: AsyncIterable<Uint8Array>, keys: readonly Uint8Array[]) {
  const decrypter = new Decrypter();
  for (const key of keys) decrypter.addIdentity(ageIdentity(key));
  try {
    const gzipped = Readable.from(await decrypter.decrypt(pullFrom(chunks)), { objectMode: false });
    let unfinished = "";
    for await (const text of pipeline(
      gzipped,
      createGunzip({ chunkSize: CHUNK_BYTES }),
      () => {},
    ).setEncoding("utf8")) {
      const [first, ...others] = (text as string).split("\n");
      const lines = [unfinished + first, ...others];
      unfinished = lines.pop() ?? "";
      if (unfinished.length > LONGEST_LINE) throw damaged();
      yield* lines;
    }
    if (unfinished) throw damaged();
  } catch (error) {
    if (error instanceof StartupError) throw error;
    if (!(error instanceof Error && error.message.startsWith("no identity matched"))) throw damaged();
    throw new StartupError(
      "The backup is altered or under another key, so set the ENCRYPTION_KEY that its relay had (an older one may go in PREVIOUS_ENCRYPTION_KEYS).",
    );
  }
}

function parseJson(line: string | undefined): unknown {
  try {
    return JSON.parse(line ?? "");
  } catch {
    throw damaged();
  }
}

function parseHeader(line: string | undefined): BackupHeader {
  const json = parseJson(line);
  const { version = 0, migrations = 0 } =
    backupHeader.pick({ version: true, migrations: true }).partial().safeParse(json).data ?? {};
  if (version > SALVAGE_VERSION || migrations > MIGRATIONS) {
    throw new StartupError(
      "The backup was made by a newer release, so restore it with that release or a later one.",
    );
  }
  const header = backupHeader.safeParse(json).data;
  if (!header) throw damaged();
  return header;
}

async function* batchesOf(lines: AsyncIterable<string>): AsyncGenerator<{ table: string; rows: string[] }> {
  let table: string | undefined;
  let rows: string[] = [];
  let bytes = 0;
  let count = 0;
  let ended = false;
  for await (const line of lines) {
    const isRow = line.startsWith("{");
    if (ended || (isRow && table === undefined)) throw damaged();
    const json = parseJson(line);
    if (table !== undefined && rows.length > 0 && (!isRow || bytes > BATCH_BYTES)) {
      yield { table, rows };
      [rows, bytes] = [[], 0];
    }
    if (isRow) {
      rows.push(line);
      bytes += line.length;
      count++;
      continue;
    }
    const mark = backupMark.safeParse(json).data;
    if (mark?.[0] === "table") table = mark[1];
    else if (mark?.[1] === count) ended = true;
    else throw damaged();
  }
  if (!ended) throw damaged();
}

/** The batches end with an error unless the whole file is sound, so nothing is to be kept before they have ended. */
export async function readBackup(
  file: FileHandle,
  keys: readonly Uint8Array[],
  onRead: (bytes: number) => void,
) {
  const lines = linesOf(chunksOf(file, onRead), keys);
  const first = await lines.next();
  return { header: parseHeader(first.done ? undefined : first.value), batches: batchesOf(lines) };
}
