// One life of Postgres inside PGlite, from its start to its end or its crash.
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { PGlite, type postgresMod } from "@electric-sql/pglite";
import { EmbeddedDisk } from "./embedded-disk.ts";
import type { Reserve } from "./embedded-reserve.ts";

const SETTINGS = [
  // The default is fdatasync, which does nothing in Emscripten.
  "wal_sync_method=fsync",
  // Emscripten's fallocate claims no space, so a full disk would show only after the commit.
  "file_extend_method=write_zeros",
  // A checkpoint removes the log's files beyond these sizes.
  "min_wal_size=32MB",
  "max_wal_size=64MB",
  // Its timer would keep the process alive after a start that failed.
  "log_startup_progress_interval=0",
  // Statistics are stale between two runs of maintain, and these scans then read a whole mailbox for one page.
  "enable_bitmapscan=off",
  "enable_seqscan=off",
];

/** All that PGlite calls to run a statement, to recover from its error, or to shut down. */
const ENTRIES = [
  "_PostgresMainLoopOnce",
  "_PostgresMainLongJmp",
  "_PostgresSendReadyForQueryIfNecessary",
  "_pgl_pq_flush",
  "_pgl_run_atexit_funcs",
  "stackRestore",
] as const;
/** The exit status by which Postgres hands an ordinary error to PGlite. */
const STATEMENT_FAILED = 100;
const LOG_FILES = 4;

/** With Postgres's codes: disk_full, or crash_shutdown. */
function failure(wasFull: boolean, cause: unknown): Error {
  const [code, why] = wasFull ? ["53100", "its disk is full"] : ["57P02", "Postgres crashed"];
  return Object.assign(new Error(`The embedded database stopped, because ${why}.`, { cause }), { code });
}

/** Postgres without its background processes never checkpoints by itself, so its log would grow with every write. */
function checkpointAsLogGrows(client: PGlite, disk: EmbeddedDisk): void {
  const written = new Set<string>();
  disk.onLogWrite = (path) => {
    if (written.add(path).size < LOG_FILES) return;
    written.clear();
    // It runs after the statement that is under way. If it fails, the next one makes up for it.
    client.exec("checkpoint").catch(() => {});
  };
}

export interface Engine {
  client: PGlite;
  hasCrashed(): boolean;
}

/** Makes a database where the folder holds none. */
export async function startEngine(folder: string, reserve: Reserve, fsync: boolean): Promise<Engine> {
  let crash: Error | undefined;

  // PGlite ignores a PANIC and calls the dead Postgres again, for ever. So from then on each entry throws.
  function guard(module: postgresMod.PostgresMod): void {
    for (const name of ENTRIES) {
      const enter: (argument: number) => unknown = module[name];
      const guarded = (argument: number) => {
        if (crash) throw crash;
        if (name === "_PostgresMainLoopOnce") disk.wasFull = false;
        try {
          return enter(argument);
        } catch (error) {
          // Nothing recovers from a second error, such as one while the first is rolled back.
          const isFirst = name === "_PostgresMainLoopOnce";
          if (isFirst && (error as { status?: number }).status === STATEMENT_FAILED) throw error;
          crash = failure(disk.wasFull, error);
          disk.abandon();
          throw crash;
        }
      };
      Object.assign(module, { [name]: guarded });
    }
  }

  // Postgres refuses to start on an empty one, which a power cut can leave. The folder's lock does its job.
  await rm(join(folder, "postmaster.pid"), { force: true });
  const disk: EmbeddedDisk = new EmbeddedDisk(folder, reserve, guard);
  const startParams = [
    ...PGlite.defaultStartParams.filter((parameter) => parameter !== "-F"),
    ...[...SETTINGS, `fsync=${fsync}`].flatMap((setting) => ["-c", setting]),
  ];
  const client = await PGlite.create({ fs: disk, startParams }).catch((error) => {
    disk.abandon();
    throw failure(disk.wasFull, error);
  });
  disk.isStarting = false;
  checkpointAsLogGrows(client, disk);
  return { client, hasCrashed: () => crash !== undefined };
}
