// Brings the index up to date in the background, in commits short enough that live calls do not wait.

import { setImmediate as yieldTurn } from "node:timers/promises";
import { firstCharacters } from "@agentmail/protocol";
import type { Mail } from "@agentmail/reader";
import type { Bridge } from "../core/bridge.ts";
import type { MailAccount } from "../core/mail-account.ts";
import { inChunks } from "../platform/chunks.ts";
import { pause } from "../platform/loop.ts";
import { hasFault } from "../providers/mail-provider.ts";
import { addDocument, type Document, type FolderKey, keepFolders } from "../store/search-index.ts";
import type { Sqlite } from "../store/sqlite.ts";
import { mayDownload, noteDownload, PAGE_PAUSE_MS } from "./pacing.ts";

type Indexer = Pick<Bridge, "db" | "index" | "reader" | "clock">;

const PAGE = 200;
const PER_COMMIT = 25;
/** Text comes before attachments, so this much of a message nearly always holds all of it. */
const FETCHED_BYTES = 256 * 1024;
const INDEXED_CHARACTERS = 64_000;

const OF_FOLDER = "account = ? and folder = ?";

const cursorOf = (index: Sqlite, { account, folder }: FolderKey) =>
  index.first<{ cursor: string | null }>(`select cursor from folders where ${OF_FOLDER}`, account, folder)
    ?.cursor;

function shortened(mail: Mail): Mail {
  const cut = (text: string) =>
    text.length > INDEXED_CHARACTERS ? firstCharacters(text, INDEXED_CHARACTERS) : text;
  const body = cut(mail.body);
  const warnings =
    body === mail.body ? mail.warnings : [...mail.warnings, "The index has only the start of the text."];
  return { ...mail, body, hidden: cut(mail.hidden), warnings };
}

async function dropAllBut(index: Sqlite, { account, folder }: FolderKey, kept: Set<string>): Promise<void> {
  const gone = index
    .all<{ id: number; ref: string }>(`select id, ref from documents where ${OF_FOLDER}`, account, folder)
    .filter(({ ref }) => !kept.has(ref));
  for (const page of inChunks(gone, PAGE)) {
    const ids = page.map(({ id }) => id);
    index.run("delete from documents where id in (select value from json_each(?))", JSON.stringify(ids));
    await yieldTurn();
  }
}

/** One page. True if there is more. */
async function addPage(indexer: Indexer, account: MailAccount, key: FolderKey, signal: AbortSignal) {
  const { index, reader, clock } = indexer;
  const isPaced = await account.provider.hasOwnSyntax();
  if (isPaced && !mayDownload(indexer, account.id)) return false;
  const from = cursorOf(index, key);
  if (from === undefined) return false;
  const { messages, cursor, restarted, remaining } = await account.provider.additions(key.folder, from, PAGE);
  if (restarted) await dropAllBut(index, key, new Set());
  // False once a command has emptied the index meanwhile.
  const commit = (write: () => void) =>
    index.transaction(() => {
      const isCurrent = cursorOf(index, key) === from;
      if (isCurrent) write();
      return isCurrent;
    });
  let reading: Promise<Document>[] = [];
  async function flush(): Promise<void> {
    const documents = await Promise.all(reading);
    reading = [];
    commit(() => {
      for (const document of documents) addDocument(index, key.account, document);
    });
  }
  for await (const { raw, isWhole, ...listed } of account.provider.fetch(messages, FETCHED_BYTES)) {
    const document = reader.mail(raw, isWhole).then((mail) => ({ listed, mail: shortened(mail) }));
    // Its failure is seen at the next flush, and until then must not count as unhandled.
    document.catch(() => {});
    reading.push(document);
    if (reading.length === PER_COMMIT) await flush();
  }
  await flush();
  const isCurrent = commit(() =>
    index.run(
      `update folders set cursor = ?, remaining = ?, synced_at = coalesce(?, synced_at) where ${OF_FOLDER}`,
      ...[cursor, remaining, remaining === 0 ? clock() : null, key.account, key.folder],
    ),
  );
  if (isPaced && messages.length > 0)
    noteDownload(
      indexer,
      account.id,
      messages.reduce((sum, { size, head }) => sum + Math.min(size, FETCHED_BYTES) + 2 * head.length, 0),
    );
  if (isPaced && remaining > 0) await pause(PAGE_PAUSE_MS, signal);
  return remaining > 0 || !isCurrent;
}

export async function syncIndex(indexer: Indexer, account: MailAccount, signal: AbortSignal): Promise<void> {
  const { index } = indexer;
  keepFolders(index, account.id, account.indexed);
  for (const folder of account.indexed) {
    const key = { account: account.id, folder };
    try {
      while (!signal.aborted && (await addPage(indexer, account, key, signal)));
      if (!signal.aborted) await dropAllBut(index, key, new Set(await account.provider.refs(folder)));
    } catch (error) {
      if (!hasFault(error, "folder_missing")) throw error;
      await dropAllBut(index, key, new Set());
      index.run(`update folders set cursor = null, remaining = null where ${OF_FOLDER}`, key.account, folder);
    }
  }
}
