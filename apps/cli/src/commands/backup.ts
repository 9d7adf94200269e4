import { existsSync, rmSync } from "node:fs";
import { type FileHandle, open, rm, writeFile } from "node:fs/promises";
import { refuse } from "@agentmail/keystore/refuse";
import { moveIntoPlace } from "@agentmail/protocol/durable-file";
import { backUpDatabase, restoreBackup } from "@agentmail/relay/offline";
import { describeDatabase } from "@agentmail/relay/running-relay";
import { ASSETS } from "../assets.ts";
import { megabytes, withProgress } from "../progress.ts";
import { localAccess, namesDatabase, namesRelay } from "../relay-client.ts";
import { requestStream } from "../relay-request.ts";
import { printJson, printLines } from "../terminal.ts";

type Write = (chunk: Uint8Array) => Promise<unknown>;

const fileFault = (verb: string, path: string) => (error: NodeJS.ErrnoException) => {
  throw refuse(
    `Cannot ${verb} ${path} (${error.code}). Check the path, its rights and the disk's free space.`,
  );
};

async function straightFromDatabase(write: Write): Promise<void> {
  // A fault in writing must not be told as the database's.
  let fault: unknown;
  const noting: Write = (chunk) =>
    write(chunk).catch((error) => {
      fault = error;
      throw error;
    });
  await backUpDatabase(process.env, noting).catch((error) => Promise.reject(fault ?? error));
}

/** A running relay holds its embedded database alone, so the backup has to come through it. */
async function findSource(): Promise<{ database: string; stream(write: Write): Promise<void> }> {
  const local = namesDatabase() ? undefined : await localAccess();
  if (local) {
    return {
      database: local.localDatabase ?? "",
      async stream(write) {
        for await (const chunk of requestStream(local, "/v1/local/backup")) await write(chunk);
      },
    };
  }
  if (namesRelay() && !namesDatabase()) {
    throw refuse(
      "A relay elsewhere hands out no backup. Set DATABASE_URL to its Postgres, or run this on its machine.",
    );
  }
  return { database: describeDatabase(process.env), stream: straightFromDatabase };
}

/** Under another name until it is whole, so that a file with this name is always a complete backup. */
async function intoFile(path: string, produce: (write: Write) => Promise<void>): Promise<void> {
  if (existsSync(path)) throw refuse(`${path} exists, and a backup overwrites nothing. Choose another name.`);
  const partial = `${path}.${process.pid}.partial`;
  const failed = fileFault("write", path);
  const file = await open(partial, "wx", 0o600).catch(failed);
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    process.once(signal, () => {
      rmSync(partial, { force: true });
      process.kill(process.pid, signal);
    });
  }
  try {
    await produce((chunk) => file.writeFile(chunk).catch(failed));
    await file.sync().catch(failed);
    await file.close();
    // Takes the name first, in case another backup has finished meanwhile.
    await writeFile(path, "", { flag: "wx" }).catch(failed);
    await moveIntoPlace(partial, path).catch(failed);
  } catch (error) {
    await file.close();
    await rm(partial, { force: true });
    throw error;
  }
}

function toStandardOutput(chunk: Uint8Array): Promise<void> {
  return new Promise<void>((resolve, reject) => {
    process.stdout.write(chunk, (error) => (error ? reject(error) : resolve()));
  }).catch(fileFault("write", "standard output"));
}

export async function backup(path: string, options: { json?: boolean }): Promise<void> {
  if (path === "-" && process.stdout.isTTY)
    throw refuse("A backup is binary. Name a file, or redirect it to one.");
  // The write's own callback reports a fault.
  if (path === "-") process.stdout.removeAllListeners("error").on("error", () => {});
  const { database, stream } = await findSource();
  let bytes = 0;
  await withProgress((report) => {
    const produce = (write: Write) =>
      stream((chunk) => {
        bytes += chunk.length;
        report(`Backing up: ${megabytes(bytes)}`);
        return write(chunk);
      });
    return path === "-" ? produce(toStandardOutput) : intoFile(path, produce);
  });
  if (path === "-") return;
  if (options.json) return printJson({ file: path, bytes, database });
  printLines(
    `Backed up ${database} to ${path} (${megabytes(bytes)}).`,
    "It opens only with the ENCRYPTION_KEY that the database is now under, so keep that too, apart from it.",
  );
}

async function openBackup(path: string): Promise<{ file: FileHandle; size: number }> {
  const file = await open(path).catch(fileFault("read", path));
  const stats = await file.stat();
  if (stats.isFile()) return { file, size: stats.size };
  await file.close();
  throw refuse(`${path} is not a plain file, and a backup is read twice. Save it to one first.`);
}

export async function restore(path: string, options: { check?: boolean; replace?: boolean; json?: boolean }) {
  const { file, size } = await openBackup(path);
  const summary = await withProgress((report) =>
    restoreBackup(process.env, file, {
      migrationsFolder: ASSETS.migrationsFolder,
      checkOnly: options.check === true,
      replace: options.replace === true,
      onProgress: (phase, bytes) =>
        report(`${phase}: ${Math.floor((bytes / size) * 100)}% of ${megabytes(size)}`),
    }),
  ).finally(() => file.close());
  if (options.json) return printJson(summary);
  const contents = `the backup of ${summary.created_at}, with ${summary.messages} messages`;
  if (!summary.restored) return printLines(`Checked ${contents}: it is whole.`);
  printLines(
    `Restored ${contents}, into ${describeDatabase(process.env)}.`,
    summary.under_previous_key
      ? "It is under a previous key, so start the relay with that key too, and run agentmail rotate-kek."
      : "Start the relay with the same ENCRYPTION_KEY.",
  );
}
