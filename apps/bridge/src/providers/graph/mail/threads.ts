// Gathers a conversation from several folders.
import { DAY } from "@agentmail/protocol";
import type { Message } from "@microsoft/microsoft-graph-types";
import { inChunks } from "../../../platform/chunks.ts";
import { messageMissing } from "../../mail/faults.ts";
import { messageIdOf } from "../../mail/headers.ts";
import { idsToSearch, MOST_PER_FOLDER, oldestFirst, relatives } from "../../mail/threads.ts";
import { type Listed, type Location, onFault } from "../../mail-provider.ts";
import type { WebService } from "../../web/service.ts";
import type { Folders } from "./folders.ts";
import { allListed, MAPI, matching, messageIn, toListed } from "./messages.ts";
import { fewAtOnce, literal, receivedIn } from "./odata.ts";

const IDS_PER_FILTER = 8;

const withId = (id: string) => `internetMessageId eq ${literal(`<${id}>`)}`;
const answering = (id: string) =>
  `singleValueExtendedProperties/Any(ep: ep/id eq '${MAPI.inReplyTo}' and contains(ep/value, ${literal(id)}))`;

/** Exchange may find a filter too complex. The rest of the conversation is still of use. */
const unlessRefused = onFault<Message[]>("refused", []);

/** Exchange's own conversation is only the start: it joins strangers by subject, and ends where the subject changes. */
export async function thread(graph: WebService, folders: Folders, location: Location): Promise<Listed[]> {
  const home = await folders.open(location.folder);
  const message = await messageIn(graph, home, location.ref);
  const start = message && (await toListed(graph, home, message));
  if (!start) throw messageMissing(home.path);
  const others = [await folders.withRole("inbox"), await folders.withRole("sent")];
  const seen = [home, ...others.filter(({ id }) => id !== home.id)].map((folder) => ({
    folder,
    known: new Map(folder === home ? [[start.ref, start]] : []),
  }));
  const everything = () => seen.flatMap(({ known }) => [...known.values()]);
  const gather = (filter: string) =>
    fewAtOnce(seen, async ({ folder, known }) => {
      const found = await matching(graph, folder, filter, MOST_PER_FOLDER).catch(unlessRefused);
      const fresh = found.filter(({ id = "" }) => !known.has(id)).slice(0, MOST_PER_FOLDER - known.size);
      for (const listed of await allListed(graph, folder, fresh)) known.set(listed.ref, listed);
    });

  if (message.conversationId) await gather(`conversationId eq ${literal(message.conversationId)}`);
  for (const ids of idsToSearch(start, everything)) {
    const held = new Set(relatives(start, everything()).messages.map(({ head }) => messageIdOf(head)));
    const lacking = ids.filter((id) => !held.has(id));
    for (const some of inChunks(lacking, IDS_PER_FILTER)) await gather(some.map(withId).join(" or "));
    // In-Reply-To has no index, so only mail since the conversation's known start is looked through.
    const since = Math.min(...relatives(start, everything()).messages.map((one) => one.receivedAt)) - DAY;
    for (const some of inChunks(ids, IDS_PER_FILTER))
      await gather(`${receivedIn({ since })} and (${some.map(answering).join(" or ")})`);
  }
  return oldestFirst(relatives(start, everything()).messages);
}
