// Where a path on this machine really lies.
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";

/** Also of a path whose end does not exist yet. */
export function withoutLinks(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(withoutLinks(dirname(path)), basename(path));
}

export function holds(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return !isAbsolute(way) && way.split(sep)[0] !== "..";
}

/** Whether it is or lies in a hidden folder of the home folder, such as ~/.ssh. */
export function isAmongSettings(path: string): boolean {
  const [inHome = ""] = relative(withoutLinks(homedir()), path).split(sep);
  return /^\.[^.]/.test(inHome);
}
