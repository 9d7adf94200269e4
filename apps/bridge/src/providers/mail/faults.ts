// Refusals that read the same from every mail provider.
import { ProviderError, refused } from "../mail-provider.ts";

/** On one line, and long enough for a folder's whole path or a server's sentence. */
export const inQuotes = (text: string) =>
  `"${text
    .replace(/\p{Cc}+/gu, " ")
    .trim()
    .slice(0, 300)}"`;

export const alreadyThere = (path: string) =>
  new ProviderError(
    "folder_exists",
    `There is a folder ${inQuotes(path)} already. Use it, or choose another name.`,
  );

export const folderMissing = (path: string) =>
  new ProviderError(
    "folder_missing",
    `There is no folder ${inQuotes(path)}. List the folders to see their names.`,
  );

export const messageMissing = (path: string) =>
  new ProviderError(
    "message_missing",
    `A message is no longer in ${inQuotes(path)}, so nothing was changed. List or search again to find where it is now.`,
  );

export const insideItself = () => refused("A folder can't go inside itself. Choose another place.");

export const spelledOtherwise = (path: string) =>
  refused(`There is a folder ${inQuotes(path)}, spelled a little differently. Use its spelling.`);
