import { existsSync, rmSync } from "node:fs";
import { open, rm, writeFile } from "node:fs/promises";
import { refuse } from "@agentmail/keystore/refuse";
import { moveIntoPlace } from "@agentmail/protocol/durable-file";
import { describeDatabase } from "@agentmail/relay/running-relay";
import { io } from "../../process/io.ts";
import { localAccess, namesDatabase, namesRelay } from "../../relay/access.ts";
import { requestStream } from "../../relay/request.ts";
import { printJson, printLines } from "../../terminal/print.ts";
import { megabytes, withProgress } from "../../terminal/progress.ts";
import { type Command, DATABASE_HELP, dataCommand } from "../kinds.ts";

export const fileFault = (verb: string, path: string) => (error: NodeJS.ErrnoException) => {
  throw refuse(
    `Cannot ${verb} ${path} (${error.code}). Check the path, its rights and the disk's free space.`,
  );
};

type Write = (chunk: Uint8Array) => Promise<unknown>;

/** Resolves to what is wrong with the store, if anything is. */
type Produce = (write: Write) => Promise<string | undefined>;

/** An earlier salvage stays, because it may hold more. */
function freeSalvagePath(path: string, number = 1): string {
  const name = number === 1 ? `${path}.salvaged` : `${path}.salvaged-${number}`;
  return existsSync(name) ? freeSalvagePath(path, number + 1) : name;
}

async function straightFromDatabase(write: Write): ReturnType<Produce> {
  const { backUpDatabase } = await import("@agentmail/relay/offline");
  // A fault in writing must not be told as the database's.
  let fault: unknown;
  const noting: Write = (chunk) =>
    write(chunk).catch((error) => {
      fault = error;
      throw error;
    });
  return backUpDatabase(process.env, noting).catch((error) => Promise.reject(fault ?? error));
}

/** A running relay holds its embedded database alone, so the backup has to come through it. */
async function findSource(): Promise<{ database: string; stream: Produce }> {
  const local = namesDatabase() ? undefined : await localAccess();
  if (local) {
    return {
      database: local.localDatabase ?? "",
      async stream(write) {
        const { DAMAGE_HEADER } = await import("@agentmail/relay/offline");
        const { headers, chunks } = await requestStream(local, "/v1/local/backup");
        for await (const chunk of chunks) await write(chunk);
        return decodeURIComponent(headers.get(DAMAGE_HEADER) ?? "") || undefined;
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
async function intoFile(path: string, salvagePath: string, produce: Produce): ReturnType<Produce> {
  if (existsSync(path)) throw refuse(`${path} exists, and a backup overwrites nothing. Choose another name.`);
  const partial = `${path}.${process.pid}.partial`;
  const failed = fileFault("write", path);
  const file = await open(partial, "wx", 0o600).catch(failed);
  function removeAndEnd(signal: NodeJS.Signals): void {
    rmSync(partial, { force: true });
    process.kill(process.pid, signal);
  }
  process.once("SIGINT", removeAndEnd).once("SIGTERM", removeAndEnd);
  try {
    const damage = await produce((chunk) => file.writeFile(chunk).catch(failed));
    await file.sync().catch(failed);
    await file.close();
    const name = damage ? salvagePath : path;
    // Takes the name first, in case another backup has finished meanwhile.
    await writeFile(name, "", { flag: "wx" }).catch(fileFault("write", name));
    await moveIntoPlace(partial, name).catch(failed);
    return damage;
  } catch (error) {
    await file.close();
    await rm(partial, { force: true });
    throw error;
  } finally {
    process.off("SIGINT", removeAndEnd).off("SIGTERM", removeAndEnd);
  }
}

function toStandardOutput(chunk: Uint8Array): Promise<void> {
  return new Promise<void>((resolve, reject) => {
    io.stdout.write(chunk, (error) => (error ? reject(error) : resolve()));
  }).catch(fileFault("write", "standard output"));
}

async function backup(path: string, options: { json?: boolean }): Promise<void> {
  if (path === "-" && io.stdout.isTTY)
    throw refuse("A backup is binary. Name a file, or redirect it to one.");
  // The write's own callback reports a fault.
  if (path === "-") io.stdout.removeAllListeners("error").on("error", () => {});
  const { database, stream } = await findSource();
  const salvagePath = freeSalvagePath(path);
  let bytes = 0;
  const damage = await withProgress((report) => {
    const produce = (write: Write) =>
      stream((chunk) => {
        bytes += chunk.length;
        report(`Backing up: ${megabytes(bytes)}`);
        return write(chunk);
      });
    return path === "-" ? produce(toStandardOutput) : intoFile(path, salvagePath, produce);
  });
  if (damage) {
    throw new Error(
      `The store is damaged, so this is no whole backup: ${damage}. What can still be read went to ${path === "-" ? "standard output" : salvagePath}, and restore --salvage takes it. Keep your earlier backups and the damaged database, and check the disk.`,
    );
  }
  if (path === "-") return;
  if (options.json) return printJson({ file: path, bytes, database });
  printLines(
    `Backed up ${database} to ${path} (${megabytes(bytes)}).`,
    "It opens only with the ENCRYPTION_KEY that the database is now under, so keep that too, apart from it.",
  );
}

export default function declare(parent: Command): void {
  dataCommand(
    parent,
    "backup <file>",
    "write an encrypted backup while mail flows; - is standard output",
    DATABASE_HELP,
  ).action(backup);
}
