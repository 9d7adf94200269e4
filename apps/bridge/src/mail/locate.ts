// Finds a message again, even after another program has moved it or the server has numbered its folder anew.
import { MailError } from "@agentmail/protocol";
import type { MailAccount } from "../core/mail-account.ts";
import { type Listed, onFault } from "../providers/mail-provider.ts";
import { type KnownMessage, relocate } from "../store/messages.ts";
import type { Sqlite } from "../store/sqlite.ts";

const MOST_FOLDERS = 100;
const MOST_OF_ONE_SECOND = 200;

export const messageGone = () =>
  new MailError(
    "NOT_FOUND",
    "That message is no longer in the mail account. List or search the folder again.",
  );

const unlessFolderIsMissing = onFault<Listed[]>("folder_missing", []);

/** A folder that is listed and cannot be searched, such as a shared one, must not hide the rest. */
const unlessRefused = onFault("refused", undefined);

async function lookIn({ provider }: MailAccount, folder: string, known: KnownMessage) {
  const { messageId, receivedAt } = known;
  const period = { since: receivedAt, until: receivedAt + 1 };
  const candidates = messageId
    ? provider.find(folder, messageId)
    : provider
        .list(folder, period, { order: "oldest", offset: 0, limit: MOST_OF_ONE_SECOND })
        .then(({ messages }) => messages);
  return (await candidates.catch(unlessFolderIsMissing)).find(({ identity }) => identity === known.identity);
}

export async function findMessage(db: Sqlite, account: MailAccount, known: KnownMessage) {
  const [there] = await account.provider.describe([known]).catch(unlessFolderIsMissing);
  if (there?.identity === known.identity) return there;
  let found = await lookIn(account, known.folder, known);
  for (const { path } of found ? [] : (await account.provider.folders()).slice(0, MOST_FOLDERS)) {
    if (path !== known.folder) found ??= await lookIn(account, path, known).catch(unlessRefused);
  }
  if (found) relocate(db, known.id, found);
  return found;
}

export async function locate(db: Sqlite, account: MailAccount, known: KnownMessage): Promise<Listed> {
  const found = await findMessage(db, account, known);
  if (!found) throw messageGone();
  return found;
}

/** In the order given. One that is gone fails them all. */
export async function locateAll(db: Sqlite, account: MailAccount, messages: KnownMessage[]) {
  const there = await account.provider.describe(messages).catch(unlessFolderIsMissing);
  const located = [];
  for (const known of messages) {
    const isSame = ({ ref, identity }: Listed) => ref === known.ref && identity === known.identity;
    located.push(there.find(isSame) ?? (await locate(db, account, known)));
  }
  return located;
}
