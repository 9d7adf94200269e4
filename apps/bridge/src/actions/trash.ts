// Moves messages or a folder to Trash, or messages to Junk, once that is approved.
import { refuse } from "@agentmail/keystore/refuse";
import { counted, forbidden, quote } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { isBinned } from "../mail/bins.ts";
import { messageGone } from "../mail/locate.ts";
import { moveKnown, requireFolder, requireMovable } from "../mail/moving.ts";
import { isInside } from "../providers/folder-paths.ts";
import { findKnown, followRename } from "../store/messages.ts";

async function moveAll(bridge: Bridge, account: MailAccount, ids: number[], folder: string): Promise<void> {
  const messages = ids.flatMap((id) => findKnown(bridge.db, id) ?? []);
  if (messages.length < ids.length) throw messageGone();
  await moveKnown(bridge, account, messages, folder);
  account.onChanged();
}

export async function trashMessages(bridge: Bridge, account: MailAccount, ids: number[]) {
  const folder = await account.provider.folderFor("trash");
  await moveAll(bridge, account, ids, folder);
  return { trashed: ids.length, folder };
}

export async function junkMessages(
  bridge: Bridge,
  account: MailAccount,
  { messages, folder }: { messages: number[]; folder: string },
) {
  await moveAll(bridge, account, messages, folder);
  return { moved: messages.length, folder };
}

/** The folder and those in it, each with the number of its messages. */
export async function contentsOf(account: MailAccount, wanted: string) {
  const folders = await account.provider.folders({ counts: true });
  const { path } = requireFolder(folders, wanted);
  if (isBinned(folders, path)) throw refuse(`${quote(path)} is in Trash or Junk already.`);
  requireMovable(account, folders, path);
  const inside = folders.filter((folder) => isInside(folder.path, path));
  return {
    path,
    folders,
    lines: inside.map((folder) => `${folder.path}: ${counted(folder.total ?? 0, "message")}`).sort(),
  };
}

/** Changes whenever mail enters the folder or one in it, or a folder takes its place. */
export async function fingerprintOf({ provider }: MailAccount, path: string): Promise<string[]> {
  const ends = [];
  for (const folder of await provider.folders())
    if (isInside(folder.path, path)) ends.push(`${folder.path} ${await provider.fingerprint(folder.path)}`);
  return ends.sort();
}

/** In the account's turn, or mail could be moved in after the check. */
export async function trashFolder(
  { db }: Bridge,
  account: MailAccount,
  { folder: wanted, contents }: { folder: string; contents: string[] },
) {
  const { path, folders } = await contentsOf(account, wanted);
  // An agent could otherwise have an empty folder approved, and then move any mail into it.
  if (String(await fingerprintOf(account, path)) !== String(contents))
    throw forbidden("The folder has changed since the request was made, so nothing was done.");
  const inTrash = `${await account.provider.folderFor("trash")}/${path.replace(/.*\//, "")}`;
  let folder = inTrash;
  for (let number = 2; folders.some((other) => isInside(other.path, folder)); number++)
    folder = `${inTrash} ${number}`;
  await account.provider.renameFolder(path, folder);
  followRename(db, account.id, path, folder);
  return { folder };
}
