// What moving messages and folders takes, whether a tool or an approved action does it.
import { forbidden, MailError, quote } from "@agentmail/protocol";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { findFolder, isInside } from "../providers/folder-paths.ts";
import type { MailFolder } from "../providers/mail-provider.ts";
import { type KnownMessage, relocate } from "../store/messages.ts";
import { passOver } from "./arrivals.ts";
import { locateAll } from "./locate.ts";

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
  throw forbidden(
    `${quote(path)} has a role, or the bridge watches or indexes it, or that is so of a folder in it. It stays where it is.`,
  );
}

export async function locateToTransfer(bridge: Bridge, account: MailAccount, messages: KnownMessage[]) {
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
