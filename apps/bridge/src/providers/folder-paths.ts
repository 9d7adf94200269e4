import type { MailFolder } from "./mail-provider.ts";

/** Stands for a "/" inside one level, which Exchange and an IMAP server with another delimiter allow. */
export const WIDE_SLASH = "\uff0f";

/** No other folder has a second spelling: callers decide by the path what needs approval. */
export const canonical = (path: string) => path.replace(/^inbox$/i, "INBOX");

/** Whether a path is that folder's, or that of one in it. */
export const isInside = (path: string, folder: string) => `${path}/`.startsWith(`${folder}/`);

/** For paths that a server may take for the same. */
export const folded = (path: string) => path.normalize("NFKC").toLowerCase();

/** For comparing what a person or an agent wrote with a folder's path. */
export const normalPath = (path: string) => path.normalize().replace(/^inbox(?=\/|$)/i, "INBOX");

export function findFolder<Folder extends Pick<MailFolder, "path">>(
  folders: readonly Folder[],
  wanted: string,
): Folder | undefined {
  const path = normalPath(wanted);
  return folders.find((folder) => folder.path.normalize() === path);
}
