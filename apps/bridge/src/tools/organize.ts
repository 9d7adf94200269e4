import { refuse } from "@agentmail/keystore/refuse";
import { MailError, quote } from "@agentmail/protocol";
import type { MailAccount } from "../accounts/mail-account.ts";
import type { Bridge } from "../bridge.ts";
import { passOver } from "../inbound/arrivals.ts";
import { locateAll } from "../mail/locate.ts";
import { findFolder, isInside } from "../providers/folder-paths.ts";
import { roleByName } from "../providers/imap/roles.ts";
import type { MailFolder } from "../providers/mail-provider.ts";
import { followRename, type KnownMessage, relocate, remember } from "../store/messages.ts";
import { isBinned } from "./bins.ts";
import { accountFor, type Call, type Handler, idsFor, messagesFor, record, write } from "./call.ts";

function refuseBin(
  call: Call,
  account: MailAccount,
  folders: MailFolder[],
  path: string,
  gatedTool: string,
): void {
  if (!isBinned(folders, path)) return;
  record(call, account, "refused", { folder: path });
  throw new MailError(
    "FORBIDDEN",
    `${quote(path)} is in Trash or Junk, which get emptied, so nothing was done. Use ${gatedTool}, which asks your user.`,
  );
}

export function requireFolder(folders: MailFolder[], path: string): MailFolder {
  const found = findFolder(folders, path);
  if (found) return found;
  throw new MailError(
    "NOT_FOUND",
    `There is no folder ${quote(path)}. Take a name from list_folders, or make it with create_folder.`,
  );
}

/** Mail programs depend on the folders with a role, and the bridge on those that it watches or indexes. */
export function requireMovable({ watched, indexed }: MailAccount, folders: MailFolder[], path: string): void {
  const fixed = [...folders.filter(({ role }) => role).map((folder) => folder.path), ...watched, ...indexed];
  if (!fixed.some((other) => isInside(other, path))) return;
  throw new MailError(
    "FORBIDDEN",
    `${quote(path)} has a role, or the bridge watches or indexes it, or that is so of a folder in it. It stays where it is.`,
  );
}

async function locateToTransfer(bridge: Bridge, account: MailAccount, messages: KnownMessage[]) {
  const located = await locateAll(bridge.db, account, messages);
  await passOver(bridge, account, located);
  return located;
}

/** Their ids stay. */
export async function moveKnown(
  bridge: Bridge,
  account: MailAccount,
  messages: KnownMessage[],
  folder: string,
): Promise<void> {
  const moved = await account.provider.move(await locateToTransfer(bridge, account, messages), folder);
  bridge.db.transaction(() => {
    for (const [at, listed] of moved.entries()) relocate(bridge.db, messages[at]?.id ?? 0, listed);
  });
}

async function destinationOf(call: Call, account: MailAccount, path: string): Promise<string> {
  const folders = await account.provider.folders();
  refuseBin(call, account, folders, path, "trash_messages");
  return requireFolder(folders, path).path;
}

export const setFlags: Handler<"set_flags"> = async (call, { message_ids, account_id, ...given }) => {
  const { account, messages } = messagesFor(call, "organize", message_ids, account_id);
  const flags = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  if (Object.keys(flags).length === 0) throw refuse('Give "read", "flagged" or "answered".');
  const located = await locateAll(call.bridge.db, account, messages);
  await write(call, account, { messages: message_ids, ...flags }, () =>
    account.provider.setFlags(located, flags),
  );
  return { message_ids };
};

export const moveMessages: Handler<"move_messages"> = async (
  call,
  { message_ids, to_folder, account_id },
) => {
  const { account, messages } = messagesFor(call, "organize", message_ids, account_id);
  const folder = await destinationOf(call, account, to_folder);
  await write(call, account, { messages: message_ids, folder }, () =>
    moveKnown(call.bridge, account, messages, folder),
  );
  return { message_ids, folder };
};

export const copyMessages: Handler<"copy_messages"> = async (
  call,
  { message_ids, to_folder, account_id },
) => {
  const { bridge } = call;
  const { account, messages } = messagesFor(call, "organize", message_ids, account_id);
  const folder = await destinationOf(call, account, to_folder);
  const copies = await write(call, account, { messages: message_ids, folder }, async () =>
    account.provider.copy(await locateToTransfer(bridge, account, messages), folder),
  );
  const ids = [];
  for (const listed of copies)
    ids.push(idsFor(call, remember(bridge.db, account.id, listed, await bridge.reader.head(listed.head))).id);
  return { message_ids: ids, folder };
};

export const createFolder: Handler<"create_folder"> = async (call, { folder, account_id }) => {
  const account = accountFor(call, "organize", account_id);
  refuseBin(call, account, await account.provider.folders(), folder, "trash_folder");
  await write(call, account, { folder }, () => account.provider.createFolder(folder));
  return { folder };
};

export const renameFolder: Handler<"rename_folder"> = async (call, { new_name: newPath, ...args }) => {
  const account = accountFor(call, "organize", args.account_id);
  const folders = await account.provider.folders();
  const { path } = requireFolder(folders, args.folder);
  // Each subfolder too: "A/Trash" would become "[Gmail]/Trash" or "INBOX/Trash".
  for (const inside of folders.filter((folder) => isInside(folder.path, path)))
    refuseBin(call, account, folders, newPath + inside.path.slice(path.length), "trash_folder");
  requireMovable(account, folders, path);
  if (roleByName(newPath) || isInside(newPath, path))
    throw refuse(`${quote(newPath)} would give the folder a role, or lies inside it. Choose another name.`);
  await write(call, account, { folder: path, new_name: newPath }, () =>
    account.provider.renameFolder(path, newPath),
  );
  followRename(call.bridge.db, account.id, path, newPath);
  return { folder: newPath };
};
