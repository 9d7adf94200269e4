// Trash and Junk, which providers empty by themselves. To put mail there is to delete it, so that takes an approval.
import { isInside } from "../providers/folder-paths.ts";
import { roleByName } from "../providers/imap/roles.ts";
import type { MailFolder } from "../providers/mail-provider.ts";
import { isBin } from "../providers/mail-provider.ts";

/** As loosely as any server compares names. */
const plain = (path: string) =>
  path
    .normalize("NFKC")
    .toLowerCase()
    .split(/[/.\\]/)
    .map((level) => level.trim())
    .filter(Boolean)
    .join("/")
    .replace(/^inbox\/(?=.)/, "");

/** Also of a path that would become a bin by its name, as a new "Trash" does for most mail programs. */
export function isBinned(folders: readonly MailFolder[], path: string): boolean {
  const levels = path
    .split("/")
    .map((level) => level.trim())
    .filter(Boolean);
  return (
    folders.some((folder) => isBin(folder.role) && isInside(plain(path), plain(folder.path))) ||
    levels.some((_, at) => isBin(roleByName(levels.slice(0, at + 1).join("/"))))
  );
}
