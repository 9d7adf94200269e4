// Lists and reads a mail account's knowledge files, and nothing else. Its errors go to agents, and name no path.
import { constants } from "node:fs";
import { type FileHandle, lstat, open, readlink, realpath } from "node:fs/promises";
import { extname, posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { faultCode, MailError, quote } from "@agentmail/protocol";
import type { GivenFile } from "@agentmail/reader";
import { isInside } from "../providers/folder-paths.ts";
import { findSource, listSources, type Reach, type Source } from "../store/knowledge.ts";
import { type BridgeProfile, commandToPassOn } from "../store/profile.ts";
import type { Sqlite } from "../store/sqlite.ts";
import { type Bounds, boundsOf } from "./bounds.ts";
import { KNOWLEDGE_LIMITS, mediaTypeOf } from "./kinds.ts";
import { type FoundFile, isLoneFile, newRoom, type Survey, survey } from "./walk.ts";

/** Without O_NONBLOCK, a FIFO that took the file's place would hold the opening for ever. */
const OPENING = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

type Profile = Pick<BridgeProfile, "db" | "folder">;

export const notFound = ({ folder }: Profile, name: string) =>
  new MailError(
    "NOT_FOUND",
    `There is no knowledge file ${quote(name)}. A mail folder's own files count only for that folder. Your user registers files with: ${commandToPassOn(folder, "identity files add PATH")}`,
  );

const unreadable = (name: string, cause: string) =>
  new MailError(
    "NOT_FOUND",
    `The knowledge file ${quote(name)} cannot be read (${cause}). Tell your user (write to human).`,
  );

const tooLarge = (name: string) =>
  new MailError(
    "MESSAGE_TOO_LARGE",
    `The knowledge file ${quote(name)} is over ${KNOWLEDGE_LIMITS.fileBytes / 2 ** 20} MiB. Ask your user (write to human) for a smaller one.`,
  );

export async function surveyAll(sources: Source[], bounds: Bounds): Promise<Survey[]> {
  const room = newRoom();
  const surveys = [];
  for (const source of sources) surveys.push(await survey(source, bounds, room));
  return surveys;
}

/** The account's own, and those of that mail folder. The list ends at KNOWLEDGE_LIMITS. */
export async function allFiles(db: Sqlite, accountId: number, folder?: string): Promise<FoundFile[]> {
  const surveys = await surveyAll(listSources(db, accountId, folder), await boundsOf(db));
  return surveys.flatMap(({ files }) => files);
}

/** A file in a registered folder is "folder/sub/file.pdf". */
export const listKnowledge = async (db: Sqlite, accountId: number, folder?: string) =>
  (await allFiles(db, accountId, folder)).map(({ name, size }) => ({ name, size }));

/**
 * The file of that name, or those in the folder of that name.
 * `wanted` is never made into a path: it is only compared with what is found.
 */
export async function filesUnder(
  db: Sqlite,
  accountId: number,
  wanted: string,
  reach: Reach,
  bounds?: Bounds,
): Promise<FoundFile[]> {
  const [first = "", ...rest] = wanted.normalize().replace(/\/$/, "").split("/");
  const source = findSource(db, accountId, first, reach);
  if (!source) return [];
  const { files } = await survey(source, bounds ?? (await boundsOf(db)), newRoom(), rest);
  return files.filter(({ name }) => isInside(name, [source.name, ...rest].join("/")));
}

/** Errors call it `name`, because with its placeholders restored `wanted` would show an agent what they hide. */
export async function findFile(
  profile: Profile,
  accountId: number,
  wanted: string,
  name: string,
  reach: Reach,
) {
  const levelsOf = (text: string) => text.split("/").length;
  const [file] = await filesUnder(profile.db, accountId, wanted, reach);
  if (!file || wanted.endsWith("/") || levelsOf(file.name) !== levelsOf(wanted))
    throw notFound(profile, name);
  return file;
}

/** A folder on the way may have become a link since it was looked at. Only Linux tells where an open file lies. */
async function liesAt(handle: FileHandle, path: string): Promise<boolean> {
  const told = await readlink(`/proc/self/fd/${handle.fd}`).catch(() => undefined);
  if (told !== undefined) return told === path;
  if ((await realpath(path)) !== path) return false;
  const [opened, there] = [await handle.stat(), await lstat(path)];
  return opened.dev === there.dev && opened.ino === there.ino;
}

async function contentOf({ path }: FoundFile, name: string): Promise<Uint8Array> {
  const handle = await open(path, OPENING);
  try {
    if (!isLoneFile(await handle.stat()) || !(await liesAt(handle, path)))
      throw unreadable(name, "it was replaced just now");
    // It may be growing. One byte past the limit is enough to refuse it.
    const content = await buffer(
      handle.createReadStream({ end: KNOWLEDGE_LIMITS.fileBytes, autoClose: false }),
    );
    if (content.length > KNOWLEDGE_LIMITS.fileBytes) throw tooLarge(name);
    return content;
  } finally {
    await handle.close();
  }
}

export async function readFound(file: FoundFile, name: string): Promise<GivenFile> {
  if (file.size > KNOWLEDGE_LIMITS.fileBytes) throw tooLarge(name);
  const content = await contentOf(file, name).catch((error) => {
    throw error instanceof MailError ? error : unreadable(name, faultCode(error));
  });
  // Programs open a file by its ending, which the name that it was registered under may lack.
  const ending = mediaTypeOf(file.name) === file.contentType ? "" : extname(file.path);
  return { name: posix.basename(file.name) + ending, contentType: file.contentType, content };
}

export async function readKnowledge(
  profile: Profile,
  accountId: number,
  wanted: string,
  name = wanted,
  reach?: Reach,
): Promise<GivenFile> {
  return readFound(await findFile(profile, accountId, wanted, name, reach), name);
}
