import pLimit from "p-limit";
import { inQuotes } from "../../mail/faults.ts";
import { inDoubt, type MailProvider, refused } from "../../mail-provider.ts";
import type { WebService } from "../../web/service.ts";
import { additionsAt } from "./additions.ts";
import { setFlags, transfer } from "./changes.ts";
import { contentsAt } from "./contents.ts";
import { downloadsAt } from "./downloads.ts";
import { createDraft } from "./drafts.ts";
import { createFolder, renameFolder } from "./folder-changes.ts";
import { Folders } from "./folders.ts";
import { findById, list } from "./listing.ts";
import { describeEach, describeIn, digest } from "./messages.ts";
import { awaitOwnCopy, send } from "./sending.ts";
import { thread } from "./threads.ts";
import { TIMING, type Timing } from "./timing.ts";
import { glanceAt, watching } from "./watching.ts";

/** Asks nothing until it is first used. Closing it closes the service. */
export function graphMail(graph: WebService, address: string, waits: Partial<Timing> = {}): MailProvider {
  const timing = { ...TIMING, ...waits };
  const folders = new Folders(graph);
  const additions = additionsAt(graph);
  const contentsOf = contentsAt(graph);
  const downloads = downloadsAt(graph, folders, timing);
  // A change is a look and then several calls, and no other may come between them.
  const inTurn = pLimit(1);

  return {
    check: async () => void (await glanceAt(graph, await folders.open("INBOX"))),
    folders: async ({ counts } = {}) =>
      (await folders.list()).map(({ path, role, total, unread }) => ({
        path,
        role,
        ...(counts && { total, unread }),
      })),
    hasOwnSyntax: async () => false,
    list: async (path, criteria, page) => list(graph, await folders.open(path), criteria, page),
    describe: async (locations) =>
      (await describeEach(graph, folders, locations)).filter((listed) => listed !== undefined),
    fetch: downloads.fetch,
    find: async (path, messageId) => findById(graph, await folders.open(path), messageId),
    thread: (location) => thread(graph, folders, location),

    endOf: async (path) => additions.endOf(await folders.open(path)),
    async additions(path, cursor, limit) {
      const page = await additions.after(await folders.open(path), cursor, limit);
      downloads.expect(page.messages);
      return page;
    },
    refs: async (path) => contentsOf(await folders.open(path)),
    async fingerprint(path) {
      const folder = await folders.open(path);
      return digest([folder.id, ...(await contentsOf(folder)).sort()].join());
    },
    watch: watching(graph, folders, timing),

    setFlags: (locations, flags) => inTurn(() => setFlags(graph, folders, locations, flags)),
    move: (locations, path) => inTurn(() => transfer(graph, folders, locations, path, "move")),
    copy: (locations, path) => inTurn(() => transfer(graph, folders, locations, path, "copy")),
    folderFor: async (role) => (await folders.withRole(role)).path,
    createFolder: (path) => inTurn(() => createFolder(graph, folders, path)),
    renameFolder: (path, newPath) => inTurn(() => renameFolder(graph, folders, path, newPath)),
    async saveDraft(raw) {
      const drafts = await folders.withRole("drafts");
      const listed = await describeIn(graph, drafts, await createDraft(graph, Buffer.from(raw)));
      if (listed) return listed;
      throw inDoubt(`The draft was saved, but is not in ${inQuotes(drafts.path)}. Look for it.`);
    },

    async send(raw, { from, to }) {
      if (from.toLowerCase() !== address.toLowerCase())
        throw refused(`This mail account sends only as ${address}, so nothing was sent.`);
      await send(graph, folders, raw, to);
      return { refused: [] };
    },
    findSent: async (messageId) => (await findById(graph, await folders.withRole("sent"), messageId))[0],
    fileSent: (_raw, messageId) => awaitOwnCopy(graph, folders, messageId, timing),

    close: async () => graph.close(),
  };
}
