// index.db: the text of chosen folders, for search. All of it can be fetched again.
import { fold } from "@agentmail/mailbox";
import { formatTime } from "@agentmail/protocol";
import type { Mail, Person } from "@agentmail/reader";
import type { Criteria, Listed } from "../providers/mail-provider.ts";
import type { Format, Sqlite } from "./sqlite.ts";

// The text lies apart, so that putting many matches in order reads only narrow rows.
const VERSION_1 = `
create table folders (
  account integer not null, folder text not null, cursor text, remaining integer, synced_at integer,
  primary key (account, folder)
);
create table documents (
  id integer primary key, account integer not null, folder text not null, ref text not null,
  identity text not null, received_at integer not null,
  unique (account, folder, ref),
  foreign key (account, folder) references folders on delete cascade
);
create index documents_identity on documents (account, identity);
create table texts (id integer primary key references documents on delete cascade, listed text not null, mail text not null);
create virtual table words using fts5(
  sender, recipients, subject, body, content = '', contentless_delete = 1,
  tokenize = "unicode61 remove_diacritics 0 categories 'L* N* M* Co'"
);
create trigger documents_go after delete on documents begin delete from words where rowid = old.id; end;
`;

export const INDEX_FORMAT: Format = { migrations: [VERSION_1], isDurable: false };

export type Indexed = Omit<Listed, "head" | "flags" | "labels">;

export interface Document {
  listed: Indexed;
  mail: Mail;
}

export interface FolderKey {
  account: number;
  folder: string;
}

/** Scripts without spaces between words. Each character is a word, and a word of theirs is looked for as a phrase. */
export const UNSPACED =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}ー]/gu;

const wordsOf = (text: string) => fold(text).replace(UNSPACED, " $& ");
const namesOf = (people: Person[]) => people.map(({ name, address }) => `${name ?? ""} ${address}`).join(" ");

export function addDocument(index: Sqlite, account: number, { listed, mail }: Document): void {
  const { folder, ref, generation, identity, receivedAt, size } = listed;
  const { changes, id } = index.run(
    "insert or ignore into documents values (null, ?, ?, ?, ?, ?)",
    ...[account, folder, ref, identity, receivedAt],
  );
  if (changes === 0) return;
  const place: Indexed = { folder, ref, generation, identity, receivedAt, size };
  index.run(
    "insert into texts values (?, ?, ?)",
    id,
    JSON.stringify(place),
    JSON.stringify({ ...mail, headers: [] }),
  );
  const body = [mail.body, ...mail.attachments.map(({ name }) => name)].join("\n");
  const columns = [
    namesOf(mail.from ? [mail.from] : []),
    namesOf([...mail.to, ...mail.cc]),
    mail.subject,
    body,
  ];
  index.run(
    "insert into words (rowid, sender, recipients, subject, body) values (?, ?, ?, ?, ?)",
    id,
    ...columns.map(wordsOf),
  );
}

function documentOf(index: Sqlite, id: number): Document[] {
  return index
    .all<{ listed: string; mail: string }>("select listed, mail from texts where id = ?", id)
    .map(({ listed, mail }) => ({ listed: JSON.parse(listed), mail: JSON.parse(mail) }));
}

export function findDocument(index: Sqlite, account: number, identity: string): Document | undefined {
  const row = index.first<{ id: number }>(
    "select id from documents where account = ? and identity = ? limit 1",
    account,
    identity,
  );
  return row && documentOf(index, row.id)[0];
}

/** Each term is quoted, so that nothing in it is read as syntax. Its last word may be the start of one. */
function matchOf({ terms = [], from, to, subject }: Criteria): string {
  const phrase = (text: string) => `"${wordsOf(text).replace(/["\0]/g, " ")}"*`;
  const inColumn = (column: string, text?: string) => (text ? [`${column} : ${phrase(text)}`] : []);
  const wanted = [
    ...inColumn("sender", from),
    ...inColumn("recipients", to),
    ...inColumn("subject", subject),
  ];
  return [...terms.map(phrase), ...wanted].join(" ");
}

/** Newest first, each without its text. */
export function searchIndex(
  index: Sqlite,
  account: number,
  folder: string | undefined,
  criteria: Criteria,
  limit: number,
) {
  const { since = 0, until = Number.MAX_SAFE_INTEGER } = criteria;
  const match = matchOf(criteria);
  const rows = index.all<{ id: number; identity: string; receivedAt: number }>(
    `select id, identity, received_at as receivedAt from ${match ? "words cross join documents on id = words.rowid" : "documents"}
      where account = ?1 and (?2 is null or folder = ?2) and received_at >= ?3 and received_at < ?4
        and ${match ? "words match ?5" : "?5 = ''"}
      order by received_at desc, id desc limit ?6`,
    ...[account, folder ?? null, since, until, match, limit],
  );
  return rows.map(({ id, ...hit }) => ({ ...hit, document: () => documentOf(index, id)[0] }));
}

export function indexedFolders(index: Sqlite, account: number) {
  return index.all<{
    folder: string;
    cursor: string | null;
    remaining: number | null;
    syncedAt: number | null;
    count: number;
  }>(
    `select folder, cursor, remaining, synced_at as syncedAt,
        (select count(*) from documents where account = folders.account and folder = folders.folder) as count
      from folders where account = ? order by folder`,
    account,
  );
}

/** As it is reported. A folder that the index has not reached yet counts as empty. */
export function folderStatus(stored: ReturnType<typeof indexedFolders>, folder: string) {
  const {
    count = 0,
    remaining = null,
    syncedAt = null,
  } = stored.find((each) => each.folder === folder) ?? {};
  return { folder, indexed: count, remaining, synced_at: formatTime(syncedAt) };
}

export function keepFolders(index: Sqlite, account: number, folders: string[]): void {
  index.transaction(() => {
    const others = "folder not in (select value from json_each(?))";
    index.run(`delete from folders where account = ? and ${others}`, account, JSON.stringify(folders));
    for (const folder of folders)
      index.run("insert or ignore into folders (account, folder) values (?, ?)", account, folder);
  });
}

export function dropOtherAccounts(index: Sqlite, accounts: number[]): void {
  index.run(
    "delete from folders where account not in (select value from json_each(?))",
    JSON.stringify(accounts),
  );
}

/** Without their counts, which take a walk through all of them. */
export function foldersInIndex(index: Sqlite, account: number) {
  return index.all<{ folder: string; remaining: number | null }>(
    "select folder, remaining from folders where account = ?",
    account,
  );
}
