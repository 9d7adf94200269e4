// How a command on the same machine finds a relay and is let in, with no set-up.
import { mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { normalizePostgresUrl } from "@agentmail/db/postgres-url";
import envPaths from "env-paths";
import * as z from "zod";
import { type Environment, StartupError, settingOf } from "../platform/environment.ts";
import { writePrivateJson } from "./private-file.ts";

const notice = z.object({
  version: z.literal(1),
  pid: z.int().positive(),
  started_at: z.number(),
  /** Where the process listens. */
  url: z.url(),
  public_url: z.url(),
  /** An admin token that dies with the process, so a notice left by a crash opens nothing. */
  token: z.string(),
  /** As `describeDatabase` gives it. */
  database: z.string().default(""),
});

export type RunningRelay = z.infer<typeof notice>;

// One file for each process, because relays on Postgres may share a data folder.
const boardIn = (dataDir: string) => join(dataDir, "running");

export function dataDirOf(env: Environment): string {
  return resolve(settingOf(env, "DATA_DIR") ?? envPaths("agentmail", { suffix: "" }).data);
}

/** Which database these settings mean, in words that hold no password. */
export function describeDatabase(env: Environment): string {
  const url = settingOf(env, "DATABASE_URL");
  if (!url) return `the embedded database in ${dataDirOf(env)}`;
  return `the Postgres at ${normalizePostgresUrl(url).replace(/^postgres:\/\/|:[^:@]*(?=@)|\?.*/g, "")}`;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

async function readNotices(dataDir: string): Promise<RunningRelay[]> {
  const board = boardIn(dataDir);
  const names = await readdir(board).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "EACCES") return [];
    throw new StartupError(`This user may not read ${board}, so run the command as the relay's user.`);
  });
  const read = async (name: string) => notice.parse(JSON.parse(await readFile(join(board, name), "utf8")));
  const notices = await Promise.allSettled(names.filter((name) => name.endsWith(".json")).map(read));
  return notices.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
}

/** The latest to start comes first. */
export async function findRunningRelays(dataDir: string): Promise<RunningRelay[]> {
  return (await readNotices(dataDir))
    .filter(({ pid }) => isAlive(pid))
    .sort((a, b) => b.started_at - a.started_at);
}

/** Clears the notices of crashed relays, and puts up this one's. Returns the way to take it down. */
export async function announce(
  dataDir: string,
  relay: Pick<RunningRelay, "url" | "public_url" | "token" | "database">,
) {
  const pathOf = (pid: number) => join(boardIn(dataDir), `${pid}.json`);
  await mkdir(boardIn(dataDir), { recursive: true, mode: 0o700 });
  for (const { pid } of await readNotices(dataDir)) {
    if (!isAlive(pid)) await rm(pathOf(pid), { force: true });
  }
  await writePrivateJson(pathOf(process.pid), {
    version: 1,
    pid: process.pid,
    started_at: Date.now(),
    ...relay,
  });
  return () => rm(pathOf(process.pid), { force: true });
}
