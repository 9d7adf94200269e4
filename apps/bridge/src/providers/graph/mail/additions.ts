// What entered a folder after a cursor. Graph tells it in no order, so a whole round of ids is read, and then paged here.
import { randomUUID } from "node:crypto";
import { DAY, orElse } from "@agentmail/protocol";
import type { Message } from "@microsoft/microsoft-graph-types";
import QuickLRU from "quick-lru";
import { z } from "zod";
import type { Additions, Listed } from "../../mail-provider.ts";
import type { WebService } from "../../web/service.ts";
import { deltaRound, deltaUrl, type Entry, StateLost } from "./delta.ts";
import type { Folder } from "./folders.ts";
import { allListed, arrivalOf, matching, messageIn } from "./messages.ts";
import { fewAtOnce, firstOf, folderUrl, receivedIn } from "./odata.ts";

/** `endOf` follows a large folder from this many messages back, so that it need not read all of it. */
const WINDOW = 1000;
/** Graph gives no more to a delta with a filter. */
const MOST_FILTERED = 5000;
/** With less room than this, the window is moved up. */
const LEAST_ROOM = 2000;
const MOST_ASKED_SINGLY = 3;
/** Spares most old mail whose flags change. Graph reserves the right to tell of it all the same. */
const CREATED = { changeType: "created" };

const Start = z.object({
  link: z.string(),
  /** For a link with a filter: how many more messages it is sure to tell. */
  room: z.number().optional(),
});
const Cursor = z.object({
  folder: z.string(),
  from: Start,
  /** Inside the round that begins at `from`. `since` finds the place again once the round has left memory. */
  inside: z.object({ round: z.string(), at: z.number(), since: z.number(), next: Start }).optional(),
});
type Start = z.infer<typeof Start>;
type Cursor = z.infer<typeof Cursor>;

function parseCursor(text: string, folder: Folder): Cursor | undefined {
  const cursor = orElse(() => Cursor.parse(JSON.parse(text)), undefined);
  return cursor?.folder === folder.id ? cursor : undefined;
}

/** Neighbours in time come with one list. Those that it lacks are asked for singly. */
async function describe(graph: WebService, folder: Folder, entries: Entry[]): Promise<Listed[]> {
  const period = { since: entries[0]?.receivedAt, until: (entries.at(-1)?.receivedAt ?? 0) + 1 };
  const near =
    entries.length > MOST_ASKED_SINGLY
      ? await matching(graph, folder, receivedIn(period), 2 * entries.length)
      : [];
  const byId = new Map(near.map((message) => [message.id, message]));
  const messages = await fewAtOnce(entries, async ({ id }) => byId.get(id) ?? messageIn(graph, folder, id));
  const present = messages.filter((message) => message !== undefined);
  return allListed(graph, folder, present);
}

export function additionsAt(graph: WebService) {
  const rounds = new QuickLRU<string, Entry[]>({ maxSize: 64 });

  async function end(folder: Folder): Promise<Start> {
    const query = { $select: "receivedDateTime", $orderby: "receivedDateTime desc", $skip: WINDOW, $top: 1 };
    const [beyond] = (await firstOf<Message>(graph, `${folderUrl(folder.id)}/messages`, query, 1)).items;
    if (beyond) {
      // Imported mail may claim to come from the future.
      const $filter = receivedIn({ since: Math.min(arrivalOf(beyond), Date.now() - DAY) });
      const { entries, next } = await deltaRound(graph, deltaUrl(folder, { ...CREATED, $filter }));
      const room = MOST_FILTERED - entries.length;
      if (room >= LEAST_ROOM) return { link: next, room };
    }
    return { link: (await deltaRound(graph, deltaUrl(folder, CREATED))).next };
  }

  /** What is left of the cursor's round, and where the next begins. Where two overlap a message comes twice, never not at all. */
  async function roundAt(folder: Folder, { from, inside }: Cursor) {
    const kept = inside && rounds.get(inside.round);
    if (kept) return { ...inside, entries: kept };
    const { room = Number.POSITIVE_INFINITY } = from;
    const next = inside?.next ?? (room < LEAST_ROOM ? await end(folder) : undefined);
    const read = await deltaRound(graph, from.link);
    if (read.entries.length >= room) throw new StateLost();
    return {
      round: randomUUID(),
      at: 0,
      entries: read.entries.filter(({ receivedAt }) => !inside || receivedAt >= inside.since),
      next: next ?? { link: read.next, room: from.room && from.room - read.entries.length },
    };
  }

  async function pageAt(folder: Folder, cursor: Cursor, limit: number) {
    const { round, at, entries, next } = await roundAt(folder, cursor);
    const messages = await describe(graph, folder, entries.slice(at, at + limit));
    const following = entries[at + limit];
    if (following) rounds.set(round, entries);
    else rounds.delete(round);
    const after: Cursor = following
      ? { ...cursor, inside: { round, at: at + limit, since: following.receivedAt, next } }
      : { folder: folder.id, from: next };
    const remaining = Math.max(entries.length - at - limit, 0);
    return { messages, cursor: JSON.stringify(after), remaining, mayHoldOld: true };
  }

  return {
    endOf: async (folder: Folder) =>
      JSON.stringify({ folder: folder.id, from: await end(folder) } satisfies Cursor),

    async after(folder: Folder, text: string | null, limit: number): Promise<Additions> {
      const cursor = text === null ? undefined : parseCursor(text, folder);
      try {
        if (cursor) return { ...(await pageAt(folder, cursor, limit)), restarted: false };
      } catch (error) {
        if (!(error instanceof StateLost)) throw error;
      }
      const start = { folder: folder.id, from: { link: deltaUrl(folder, CREATED) } };
      return { ...(await pageAt(folder, start, limit)), restarted: text !== null };
    },
  };
}
