import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import { type MailFolder, type MailProvider, refused } from "../mail-provider.ts";
import type { Credential } from "../web/credential.ts";
import { type ImapAccount, imapAccount } from "./account.ts";
import { append, setFlags, transfer } from "./changes.ts";
import type { Connection } from "./connection.ts";
import { Dialer } from "./dialer.ts";
import { closedError } from "./faults.ts";
import { Folders } from "./folders.ts";
import { list } from "./listing.ts";
import { findById, publicly } from "./messages.ts";
import type { OpenFolder } from "./open-folder.ts";
import { type Lane, Pool } from "./pool.ts";
import { additions, describeAll, fetchAll, laneFor } from "./reading.ts";
import { sentCopies } from "./sent-copies.ts";
import { smtpSender } from "./smtp.ts";
import { thread } from "./threads.ts";
import { TIMING, type Timing } from "./timing.ts";
import { watching } from "./watching.ts";

/** Connects when it is first used. It throws at once if the settings fail `imapAccount`. */
export function imapProvider(
  settings: ImapAccount,
  waits: Partial<Timing> = {},
  credential?: Credential,
): MailProvider {
  const account = imapAccount.parse(settings);
  const secret = account.signIn ? credential : account.password;
  if (!secret) throw new TypeError("An IMAP account needs a password, or a sign-in and its credential.");
  const timing = { ...TIMING, ...waits };
  const closing = new AbortController();
  // Every watch and every pause listens, and past ten Node would print a warning.
  setMaxListeners(0, closing.signal);
  const dialer = new Dialer(account, secret, timing, closing.signal);
  const pool = new Pool(dialer);
  const folders = new Folders();
  const smtp = account.smtp && smtpSender(account, account.smtp, account.smtpPassword ?? secret, timing);
  const inTurn = pLimit(1);

  const read = <T>(work: (connection: Connection) => Promise<T>) => pool.use("live", work);
  const readIn = <T>(path: string, work: (folder: OpenFolder) => Promise<T>, lane: Lane = "live") =>
    pool.use(lane, async (connection) => work(await folders.open(connection, path)));
  // In turn, because a change is several commands: two moves of one message would otherwise leave two copies.
  const change = <T>(work: (connection: Connection) => Promise<T>) => inTurn(() => read(work));
  const endOf = (path: string) => readIn(path, async (folder) => folder.refOf(await folder.lastUid()));

  return {
    async check() {
      await readIn("INBOX", async () => {});
      await smtp?.check();
    },
    folders: ({ counts } = {}) =>
      read(async (connection) => {
        const result: MailFolder[] = [];
        for (const folder of await folders.list(connection))
          result.push(
            counts ? await folders.withCounts(connection, folder) : { path: folder.path, role: folder.role },
          );
        return result;
      }),
    hasOwnSyntax: () => read(async ({ isGmail }) => isGmail),
    list: (path, criteria, page) => readIn(path, (folder) => list(folder, criteria, page)),
    describe: (locations) =>
      pool.use(laneFor(locations.length), (connection) => describeAll(connection, folders, locations)),
    fetch: (locations, maxBytes) => fetchAll(pool, folders, locations, maxBytes),
    find: (path, messageId) => readIn(path, async (folder) => publicly(await findById(folder, messageId))),
    thread: (location) => read((connection) => thread(connection, folders, location)),

    endOf,
    fingerprint: endOf,
    additions: (path, cursor, limit) =>
      pool.use(laneFor(limit), (connection) => additions(connection, folders, path, cursor, limit)),
    refs: (path) =>
      readIn(path, async (folder) => (await folder.uidsAfter(0)).map((uid) => folder.refOf(uid)), "bulk"),
    watch: watching(dialer, pool, folders),

    setFlags: (locations, flags) => change((connection) => setFlags(connection, folders, locations, flags)),
    move: (locations, path) => change((connection) => transfer(connection, folders, locations, path, "move")),
    copy: (locations, path) => change((connection) => transfer(connection, folders, locations, path, "copy")),
    folderFor: (role) => change((connection) => folders.ensure(connection, role)),
    createFolder: (path) => change((connection) => folders.create(connection, path)),
    renameFolder: (path, newPath) => change((connection) => folders.rename(connection, path, newPath)),
    saveDraft: (raw) =>
      change(async (connection) =>
        append(connection, folders, await folders.ensure(connection, "drafts"), raw, ["\\Draft", "\\Seen"]),
      ),

    async send(raw, envelope) {
      if (closing.signal.aborted) throw closedError();
      if (smtp) return smtp.send(raw, envelope);
      throw refused(`${account.address} has no SMTP server. Add the mail account again with one.`);
    },
    ...sentCopies(dialer, pool, folders),

    // A send under way is left to finish: cutting it would put its outcome in doubt.
    close: async () => closing.abort(),
  };
}
