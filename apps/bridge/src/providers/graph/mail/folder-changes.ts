// Makes, renames and moves folders.
import { randomUUID } from "node:crypto";
import type { MailFolder as GraphFolder } from "@microsoft/microsoft-graph-types";
import { canonical, folded, isInside } from "../../folder-paths.ts";
import { alreadyThere, folderMissing, inQuotes, insideItself, spelledOtherwise } from "../../mail/faults.ts";
import { refused } from "../../mail-provider.ts";
import type { ServiceRequest, WebService } from "../../web/service.ts";
import type { Folder, Folders } from "./folders.ts";
import { folderUrl } from "./odata.ts";

const TOP = "msgfolderroot";
const LONGEST_NAME = 255;

/** The deepest folder on the way to a new path that exists, the levels to be made below it, and the last name. */
function placeFor(all: Folder[], wanted: string) {
  const path = canonical(wanted);
  const twin = all.find((folder) => folded(folder.path) === folded(path));
  if (twin) throw alreadyThere(twin.path);
  const [parent] = all
    .filter((folder) => isInside(folded(path), folded(folder.path)))
    .sort((one, other) => other.path.length - one.path.length);
  // Exchange ignores case, and would put "deleted items/Old" into Trash.
  if (parent && !isInside(path, parent.path)) throw spelledOtherwise(parent.path);
  const levels = (parent ? path.slice(parent.path.length + 1) : path).normalize().split("/");
  if (levels.some((level) => /[\p{Cc}\p{Cs}]|^\.*$|^\s|\s$/u.test(level) || level.length > LONGEST_NAME))
    throw refused(
      `${inQuotes(path)} can't be a folder's name. Leave out control characters, empty levels and spaces around a level, and keep each to ${LONGEST_NAME} characters.`,
    );
  return { parent: parent ?? null, between: levels.slice(0, -1), name: levels.at(-1) ?? "" };
}

async function change(graph: WebService, target: string, request: ServiceRequest, path: string) {
  const answer = await graph.call(target, { method: "POST", ...request, accepts: [409] });
  if (answer.status === 409) throw alreadyThere(path);
  return graph.parse<GraphFolder>(answer).id ?? "";
}

/** Gives the id of the deepest. */
async function makeLevels(graph: WebService, parent: Folder | null, levels: string[], path: string) {
  let id = parent?.id ?? TOP;
  for (const displayName of levels) {
    const target = id === TOP ? "/me/mailFolders" : `${folderUrl(id)}/childFolders`;
    id = await change(graph, target, { json: { displayName } satisfies GraphFolder }, path);
  }
  return id;
}

export async function createFolder(graph: WebService, folders: Folders, path: string): Promise<void> {
  const { parent, between, name } = placeFor(await folders.list(), path);
  await makeLevels(graph, parent, [...between, name], path);
}

export async function renameFolder(graph: WebService, folders: Folders, path: string, newPath: string) {
  const all = await folders.list();
  const source = all.find((folder) => folder.path === canonical(path));
  if (!source) throw folderMissing(path);
  if (source.role)
    throw refused(`${inQuotes(source.path)} is one of Outlook's own folders, and stays as it is.`);
  if (newPath === source.path) throw alreadyThere(newPath);
  if (folded(newPath).startsWith(`${folded(source.path)}/`)) throw insideItself();
  const others = all.filter((folder) => folder !== source);
  const { parent, between, name } = placeFor(others, newPath);
  // A path spells "/" otherwise than the name does.
  const newName = name === source.path.split("/").at(-1) && source.name.includes("/") ? source.name : name;
  const url = folderUrl(source.id);
  const callIt = (displayName: string) =>
    change(graph, url, { method: "PATCH", json: { displayName }, isRepeatable: true }, newPath);
  if (parent === source.parent && between.length === 0) return void (await callIt(newName));

  const destinationId = await makeLevels(graph, parent, between, newPath);
  // Moving and renaming are two calls, and after each the name must be free among its neighbours.
  const isTaken = others.some(
    (other) => other.parent === source.parent && folded(other.name) === folded(newName),
  );
  const onTheWay = isTaken ? `${newName.slice(0, 200)} ${randomUUID()}` : newName;
  if (onTheWay !== source.name) await callIt(onTheWay);
  try {
    await change(graph, `${url}/move`, { json: { destinationId } }, newPath);
  } catch (error) {
    if (onTheWay !== source.name) await callIt(source.name).catch(() => {});
    throw error;
  }
  if (onTheWay !== newName) await callIt(newName);
}
