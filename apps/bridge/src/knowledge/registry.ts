// The owner's changes to what is registered as knowledge.

import { realpath } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { refuse } from "@agentmail/keystore/refuse";
import { faultCode, LIMITS, nameKey, quote } from "@agentmail/protocol";
import type { StoredAccount } from "../store/accounts.ts";
import { configure } from "../store/audit-log.ts";
import {
  ANY_FOLDER,
  deleteSource,
  listRegistrations,
  listSources,
  type Source,
  saveSource,
} from "../store/knowledge.ts";
import { type BridgeProfile, bridgeCommand } from "../store/profile.ts";
import { appliesIn, scopeOf } from "../store/scopes.ts";
import type { Sqlite } from "../store/sqlite.ts";
import { type Bounds, boundsOf } from "./bounds.ts";
import { surveyAll } from "./files.ts";
import { isHidden, isPlainName, KNOWLEDGE_LIMITS } from "./kinds.ts";
import { type Survey, survey } from "./walk.ts";

type Account = Pick<StoredAccount, "id" | "address">;

const { fileBytes, sources: mostSources, files: mostFiles, entries, depth } = KNOWLEDGE_LIMITS;

export const LIST_LIMITS = `A mail account lists at most ${mostFiles} files, among ${entries} of any kind, ${depth} folders deep.`;

/** A link that the owner names is followed now, and never again. */
async function examine(given: string, as: string | undefined, bounds: Bounds): Promise<Survey> {
  if (given.trim() === "") throw refuse("A path is empty. Name a file or a folder.");
  const path = await realpath(given).catch((error) => {
    throw refuse(`${resolve(given)} cannot be read (${faultCode(error)}). Check the path.`);
  });
  const name = (as ?? basename(resolve(given))).trim().normalize();
  const found = await survey({ name, path }, bounds);
  const problem = found.problem ?? (isHidden(basename(path)) ? "is hidden" : null);
  if (problem) throw refuse(`${path} ${problem}. Name another file or folder.`);
  if (found.kind === "file" && found.files.some(({ size }) => size > fileBytes))
    throw refuse(`${path} is over ${fileBytes / 2 ** 20} MiB. Name a smaller file.`);
  if (!isPlainName(name))
    throw refuse(
      `${quote(name)} cannot be a name. With --as, give one of at most ${LIMITS.attachmentNameCharacters} characters, without a slash, a control character or a leading dot.`,
    );
  return found;
}

/** What would be registered afterwards. Naming the same path under the same name again is no conflict. */
function joined(known: Source[], added: Source[]): Source[] {
  const byName = new Map<string, Source>();
  for (const source of [...known, ...added]) {
    const other = byName.get(nameKey(source.name));
    if (other && (other.path !== source.path || other.name !== source.name))
      throw refuse(
        `${quote(other.name)} already names ${other.path}. Give another name with --as, or remove that one.`,
      );
    byName.set(nameKey(source.name), source);
  }
  if (byName.size > mostSources)
    throw refuse(
      `A mail account registers at most ${mostSources} paths. Register a folder that holds the files.`,
    );
  return [...byName.values()];
}

/** All of them, or none. With `folder`, they count only in that mail folder and those in it. */
export async function registerKnowledge(
  db: Sqlite,
  { id, address }: Account,
  paths: readonly string[],
  as?: string,
  folder?: string,
): Promise<Survey[]> {
  if (as !== undefined && paths.length > 1) throw refuse("--as names one path. Add them one at a time.");
  const bounds = await boundsOf(db);
  const added: Survey[] = [];
  for (const path of paths) {
    added.push(await examine(path, as, bounds));
    joined(listSources(db, id, ANY_FOLDER), added);
  }
  const whole = await surveyAll(joined(listSources(db, id, ANY_FOLDER), added), bounds);
  const cut = whole.find(({ isCut }) => isCut);
  if (cut) throw refuse(`${cut.path} would not be listed whole. ${LIST_LIMITS} Register smaller folders.`);
  const detail = { added: added.map(({ name, path }) => ({ name, path })), folder };
  configure(db, { action: "add_knowledge", account: address, detail }, () => {
    // Another command may have taken a name meanwhile.
    joined(listSources(db, id, ANY_FOLDER), added);
    for (const source of added) saveSource(db, id, source, folder);
  });
  return added;
}

/** One for each mail folder that a source is registered for. With `folder`, only what counts there. */
export async function describeKnowledge(db: Sqlite, { id }: Account, folder?: string) {
  const surveys = await surveyAll(listSources(db, id, folder ?? ANY_FOLDER), await boundsOf(db));
  const registrations = listRegistrations(db, id).filter(
    (each) => folder === undefined || appliesIn(each.folder, folder),
  );
  return surveys.flatMap((found) =>
    registrations
      .filter(({ name }) => name === found.name)
      .map((each) => ({ ...found, folder: each.folder })),
  );
}

/** The file itself stays. */
export function unregisterKnowledge(
  profile: BridgeProfile,
  { id, address }: Account,
  name: string,
  folder?: string,
): Source {
  const { db } = profile;
  const named = listRegistrations(db, id).filter((each) => nameKey(each.name) === nameKey(name));
  const source = named.find((each) => each.folder === scopeOf(folder));
  if (named.length === 0)
    throw refuse(
      `Nothing is registered as ${quote(name)} for ${address}. A folder is removed whole. See: ${bridgeCommand(profile.folder, "identity files list")}`,
    );
  if (!source) {
    const ways = named.map((each) =>
      each.folder ? `with --folder ${quote(each.folder)}` : "without --folder",
    );
    throw refuse(`${quote(name)} is not registered there. Remove it ${ways.join(", or ")}.`);
  }
  const detail = { name: source.name, path: source.path, folder };
  configure(db, { action: "remove_knowledge", account: address, detail }, () =>
    deleteSource(db, id, source, folder),
  );
  return source;
}
