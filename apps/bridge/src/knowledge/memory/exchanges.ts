// Finds the latest mail from one address, and the latest that the owner sent to it.
import { counted } from "@agentmail/protocol";
import type { Head, Mail } from "@agentmail/reader";
import type { Bridge } from "../../core/bridge.ts";
import { isAway, type MailAccount } from "../../core/mail-account.ts";
import { isBinned } from "../../mail/bins.ts";
import { addressKey } from "../../platform/address-key.ts";
import { roleByName } from "../../providers/imap/roles.ts";
import { type Criteria, hasFault, type MailFolder } from "../../providers/mail-provider.ts";
import { findDocument, foldersInIndex, type Indexed, searchIndex } from "../../store/search-index.ts";

/** In each direction. */
const MOST_MESSAGES = 10;
const MOST_FOLDERS = 40;
const PAGE = 25;
/** In one folder. A provider also finds joanna@ for anna@, and a name that spells the address. */
const MOST_CANDIDATES = 200;
/** For searching, so that reading still fits before the caller gives up. */
const SEARCH_MS = 15_000;
/** The text comes before the attachments. */
const FETCHED_BYTES = 256 * 1024;

export type Direction = "received" | "sent";

interface Found {
  direction: Direction;
  listed: Indexed;
}

/** Not yet guarded or masked. */
export interface Exchange extends Found {
  mail: Mail;
}

interface Search {
  bridge: Pick<Bridge, "index" | "reader">;
  account: MailAccount;
  address: string;
  /** An identity. */
  except?: string;
}

/** Only what lies in Sent is the owner's: anyone can write the owner's address into From. */
const directionOf = ({ role }: MailFolder): Direction => (role === "sent" ? "sent" : "received");

const criteriaOf = ({ address }: Search, direction: Direction): Criteria =>
  direction === "sent" ? { to: address } : { from: address };

function isTheirs({ address, except }: Search, { direction, listed }: Found, head: Head): boolean {
  const people = direction === "sent" ? head.to : head.from && !head.isFromAmbiguous ? [head.from] : [];
  return listed.identity !== except && people.some((one) => addressKey(one.address) === addressKey(address));
}

async function searchFolder(search: Search, folder: MailFolder, deadline: number): Promise<Found[]> {
  const direction = directionOf(folder);
  const found: Found[] = [];
  for (let offset = 0; offset < MOST_CANDIDATES; offset += PAGE) {
    const page = { order: "newest" as const, offset, limit: PAGE };
    const { messages, total } = await search.account.provider.list(
      folder.path,
      criteriaOf(search, direction),
      page,
    );
    for (const listed of messages)
      if (isTheirs(search, { direction, listed }, await search.bridge.reader.head(listed.head)))
        found.push({ direction, listed });
    if (found.length > MOST_MESSAGES || offset + PAGE >= total || performance.now() > deadline) break;
  }
  return found;
}

/** The likeliest first. */
async function foldersToSearch({ provider, watched }: MailAccount): Promise<MailFolder[]> {
  const folders = await provider.folders();
  const isGmail = (await provider.hasOwnSyntax()) && folders.some(({ role }) => role === "all");
  const rank = ({ role, path }: MailFolder) => (role === "sent" ? 0 : role || watched.includes(path) ? 1 : 2);
  return folders
    .filter(({ role, path }) =>
      isGmail ? role === "sent" || role === "all" : role !== "drafts" && !isBinned(folders, path),
    )
    .sort((one, other) => rank(one) - rank(other));
}

async function searchProvider(search: Search) {
  const deadline = performance.now() + SEARCH_MS;
  const found: Found[] = [];
  let unsearched = 0;
  for (const [at, folder] of (await foldersToSearch(search.account)).entries()) {
    try {
      if (at >= MOST_FOLDERS || performance.now() > deadline) unsearched++;
      else found.push(...(await searchFolder(search, folder, deadline)));
    } catch (error) {
      if (!hasFault(error, "folder_missing", "refused")) throw error;
      unsearched++;
    }
  }
  return {
    found,
    warnings: unsearched > 0 ? [`${counted(unsearched, "folder was", "folders were")} not searched.`] : [],
  };
}

function searchIndexAlone(search: Search, cause: unknown) {
  const { bridge, account } = search;
  const folders = foldersInIndex(bridge.index, account.id).map(({ folder: path }) => ({
    path,
    role: roleByName(path),
  }));
  if (!isAway(cause) || folders.length === 0) throw cause;
  const found = folders
    .filter(({ role, path }) => role !== "drafts" && !isBinned(folders, path))
    .flatMap((folder) => {
      const direction = directionOf(folder);
      return searchIndex(
        bridge.index,
        account.id,
        folder.path,
        criteriaOf(search, direction),
        MOST_CANDIDATES,
      )
        .flatMap((hit) => hit.document() ?? [])
        .filter(({ listed, mail }) => isTheirs(search, { direction, listed }, mail))
        .map(({ listed }) => ({ direction, listed }));
    });
  return { found, warnings: ["The provider cannot be reached, so only the local index was searched."] };
}

async function read({ bridge, account }: Search, found: Found[]): Promise<Exchange[]> {
  const mails = new Map(
    found.map(({ listed: { identity } }) => [
      identity,
      findDocument(bridge.index, account.id, identity)?.mail,
    ]),
  );
  const missing = found.map(({ listed }) => listed).filter(({ identity }) => !mails.get(identity));
  if (missing.length > 0)
    for await (const { identity, raw, isWhole } of account.provider.fetch(missing, FETCHED_BYTES))
      mails.set(identity, await bridge.reader.mail(raw, isWhole));
  return found.flatMap((each) => {
    const mail = mails.get(each.listed.identity);
    return mail ? [{ ...each, mail }] : [];
  });
}

/** Newest first, and each message once. */
export async function findExchanges(search: Search) {
  const { found, warnings } = await searchProvider(search).catch((error) => searchIndexAlone(search, error));
  const distinct = found
    .filter(({ listed }, at) => found.findIndex((other) => other.listed.identity === listed.identity) === at)
    .sort((one, other) => other.listed.receivedAt - one.listed.receivedAt);
  const counts = { received: 0, sent: 0 };
  const latest = distinct.filter(({ direction }) => ++counts[direction] <= MOST_MESSAGES);
  return { exchanges: await read(search, latest), hasEarlier: latest.length < distinct.length, warnings };
}
