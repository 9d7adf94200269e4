import { refuse } from "@agentmail/keystore/refuse";
import { forbidden, quote } from "@agentmail/protocol";
import type { MailAccount } from "../core/mail-account.ts";
import { isBinned } from "../mail/bins.ts";
import { locateAll } from "../mail/locate.ts";
import { locateToTransfer, moveKnown, requireFolder, requireMovable } from "../mail/moving.ts";
import { findFolder, isInside } from "../providers/folder-paths.ts";
import { roleByName } from "../providers/imap/roles.ts";
import type { MailFolder } from "../providers/mail-provider.ts";
import { followRename, remember } from "../store/messages.ts";
import { accountFor, type Call, type Handler, idsFor, messagesFor, record, write } from "./call.ts";
import { proposeBinning } from "./trash.ts";

function refuseBin(call: Call, account: MailAccount, folders: MailFolder[], path: string, gatedTool: string) {
  if (!isBinned(folders, path)) return;
  record(call, account, "refused", { folder: path });
  throw forbidden(
    `${quote(path)} is in Trash or Junk, which get emptied, so nothing was done. Use ${gatedTool}, which asks your user.`,
  );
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
  const folders = await account.provider.folders();
  // An agent says "Junk" or "Spam", whatever the provider calls it.
  const { role } = findFolder(folders, to_folder) ?? { role: roleByName(to_folder) };
  const junk = role === "junk" && folders.find((folder) => folder.role === role);
  if (junk) return proposeBinning(call, account, messages, junk.path);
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
