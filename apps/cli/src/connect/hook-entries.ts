// Most clients list hooks under `hooks.EVENT`, either directly or in groups that each have their own `hooks`.
import { quote as quoteForSh } from "shlex";
import { isTable, type Table } from "../config-formats/format.ts";
import { json } from "../config-formats/json.ts";
import { listAt, tableAt, valueAt } from "../config-formats/revise.ts";
import type { FileEdit, Launch } from "./client.ts";

export const onWindows = process.platform === "win32";

const quoteWord = (word: string) =>
  onWindows && !/^[\w-]+$/.test(word) ? `'${word.replace(/['\u2018-\u201b]/g, "$&$&")}'` : quoteForSh(word);

/** For sh, or on Windows for PowerShell. `exec` makes the client the hook's parent, whose end it watches for. */
export function commandLine({ command, args }: Launch, prefix: "exec " | "" = ""): string {
  return (onWindows ? "& " : prefix) + [command, ...args].map(quoteWord).join(" ");
}

function isOurs(entry: unknown, profileFolder: string): boolean {
  if (!isTable(entry)) return false;
  const line = Array.isArray(entry.args) ? entry.args.map(String).map(quoteWord).join(" ") : entry.command;
  return String(line).includes(`--profile ${quoteWord(profileFolder)} --hook `);
}

interface Placement {
  event: string;
  grouped: boolean;
  profileFolder: string;
  /** Absent to remove it. */
  entry: Table | undefined;
  /** What the file must say its version is, if it says none. */
  version?: number;
}

/** An earlier entry is replaced where it stands, because some clients record trust by position. */
function placeHook(settings: Table, { event, grouped, profileFolder, entry, version }: Placement): void {
  if (entry && version) settings.version ??= version;
  if (!entry && !Array.isArray(valueAt(settings, "hooks", event))) return;
  const hooks = tableAt(settings, "hooks");
  const outer = listAt(hooks, event);
  const lists = grouped ? outer.map((group) => valueAt(group, "hooks")) : [outer];
  for (const [position, list] of lists.entries()) {
    if (!Array.isArray(list)) continue;
    const at = list.findIndex((each) => isOurs(each, profileFolder));
    if (at < 0) continue;
    list.splice(at, 1, ...(entry ? [entry] : []));
    if (grouped && list.length === 0) outer.splice(position, 1);
    if (outer.length === 0) delete hooks[event];
    return;
  }
  if (entry) outer.push(grouped ? { hooks: [entry] } : entry);
}

export function hookEdit(path: string, placement: Placement): FileEdit {
  return { path, format: json, change: (settings) => placeHook(settings, placement) };
}
