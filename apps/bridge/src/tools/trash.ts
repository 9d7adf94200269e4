import { refuse } from "@agentmail/keystore/refuse";
import { counted, formatTime, MailError, quote } from "@agentmail/protocol";
import type { MailAccount } from "../accounts/mail-account.ts";
import type { Bridge } from "../bridge.ts";
import { propose } from "../gate/propose.ts";
import { locateAll, messageGone } from "../mail/locate.ts";
import { isInside } from "../providers/folder-paths.ts";
import { findKnown, followRename } from "../store/messages.ts";
import { isBinned } from "./bins.ts";
import { accountFor, type Handler, messagesFor } from "./call.ts";
import { moveKnown, requireFolder, requireMovable } from "./organize.ts";

export const proposeTrashMessages: Handler<"trash_messages"> = async (call, { message_ids, account_id }) => {
  const { db, reader } = call.bridge;
  const { account, messages } = messagesFor(call, "organize", message_ids, account_id);
  const ordered = messages.toSorted((one, other) => one.id - other.id);
  const lines = [];
  for (const { head, folder, receivedAt } of await locateAll(db, account, ordered)) {
    const { from, subject } = await reader.head(head);
    lines.push(
      `${folder}, ${formatTime(receivedAt).slice(0, 10)}, from ${from?.address.slice(0, 254) ?? "nobody"}: ${subject}`,
    );
  }
  const what = counted(lines.length, "message");
  return propose(call, "trash_messages", {
    account,
    action: {
      title: `Move ${what} to Trash?`,
      fields: [
        ["Account", [account.address]],
        ["Messages", lines],
      ],
      text: null,
    },
    plan: { kind: "trash_messages", messages: ordered.map(({ id }) => id) },
    preview: { action: `Move ${what} to Trash` },
  });
};

export async function trashMessages(bridge: Bridge, account: MailAccount, ids: number[]) {
  const messages = ids.flatMap((id) => findKnown(bridge.db, id) ?? []);
  if (messages.length < ids.length) throw messageGone();
  const folder = await account.provider.folderFor("trash");
  await moveKnown(bridge, account, messages, folder);
  account.onChanged();
  return { trashed: messages.length, folder };
}

/** The folder and those in it, each with the number of its messages. */
async function contentsOf(account: MailAccount, wanted: string) {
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

export const proposeTrashFolder: Handler<"trash_folder"> = async (call, args) => {
  const account = accountFor(call, "organize", args.account_id);
  const { folder, lines, contents } = await account.inTurn(async () => {
    const { path } = requireFolder(await account.provider.folders(), args.folder);
    // Before the counts, so that mail which they leave out voids the request.
    const contents = await fingerprintOf(account, path);
    return { folder: path, contents, lines: (await contentsOf(account, path)).lines };
  });
  return propose(call, "trash_folder", {
    account,
    action: {
      title: "Move this folder to Trash?",
      fields: [
        ["Account", [account.address]],
        ["Folders", lines],
      ],
      text: null,
    },
    plan: { kind: "trash_folder", folder, contents },
    preview: { action: `Move ${folder} to Trash, with ${counted(lines.length - 1, "subfolder")}` },
  });
};

/** Changes whenever mail enters the folder or one in it, or a folder takes its place. */
async function fingerprintOf({ provider }: MailAccount, path: string): Promise<string[]> {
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
    throw new MailError(
      "FORBIDDEN",
      "The folder has changed since the request was made, so nothing was done.",
    );
  const inTrash = `${await account.provider.folderFor("trash")}/${path.replace(/.*\//, "")}`;
  let folder = inTrash;
  for (let number = 2; folders.some((other) => isInside(other.path, folder)); number++)
    folder = `${inTrash} ${number}`;
  await account.provider.renameFolder(path, folder);
  followRename(db, account.id, path, folder);
  return { folder };
}
