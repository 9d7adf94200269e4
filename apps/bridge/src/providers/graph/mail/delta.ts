// Graph's change tracking, which is for one folder at a time.
import type { Message } from "@microsoft/microsoft-graph-types";
import { ProviderError, refused, unavailable } from "../../mail-provider.ts";
import type { WebService } from "../../web/service.ts";
import type { GraphPage } from "../service.ts";
import type { Folder } from "./folders.ts";
import { arrivalOf } from "./messages.ts";
import { folderUrl } from "./odata.ts";

export interface Entry {
  id: string;
  receivedAt: number;
}

export interface DeltaPage {
  present: Entry[];
  removed: string[];
  /** Where to go on: the next page, or after the last one the next round. */
  link: string;
}

/** Graph has forgotten the state that a link names. */
export class StateLost extends ProviderError {
  constructor() {
    super("connection", "Microsoft lost its place in a folder. Try again.");
  }
}

const headers = { prefer: "odata.maxpagesize=500" };

export function deltaUrl(folder: Folder, options: Record<string, string> = {}): string {
  const more = Object.entries(options).map(([name, value]) => `&${name}=${encodeURIComponent(value)}`);
  return `${folderUrl(folder.id)}/messages/delta?$select=receivedDateTime${more.join("")}`;
}

export async function* deltaPages(graph: WebService, start: string): AsyncGenerator<DeltaPage> {
  const followed = new Set<string>();
  for (let target: string | undefined = start; target; ) {
    followed.add(target);
    const answer = await graph.call(target, { headers, accepts: [400, 404, 410] });
    // The reference gives no full list of the codes, and a link that is refused for good would end all delivery.
    const isLink = !target.startsWith("/");
    if (answer.status === 410 || (answer.status >= 400 && isLink)) throw new StateLost();
    if (answer.status >= 400)
      throw refused(`Microsoft refused to tell a folder's changes (HTTP ${answer.status}).`);
    const page: GraphPage<Message & { "@removed"?: object }> = graph.parse(answer);
    target = page["@odata.nextLink"];
    const link = target ?? page["@odata.deltaLink"];
    if (!link || (target && followed.has(target)))
      throw unavailable("Microsoft gave a list without an end. Try again later.");
    yield {
      // Whatever was asked for, a message that was only marked read or unread comes too, mostly with nothing but that.
      present: page.value
        .filter((item) => !item["@removed"] && item.receivedDateTime !== undefined)
        .map((item) => ({ id: item.id ?? "", receivedAt: arrivalOf(item) })),
      removed: page.value.filter((item) => item["@removed"]).map(({ id = "" }) => id),
      link,
    };
  }
}

/** To the round's end: each message once, oldest first. */
export async function deltaRound(graph: WebService, start: string) {
  const entries = new Map<string, Entry>();
  let next = start;
  for await (const { present, link } of deltaPages(graph, start)) {
    for (const entry of present) entries.set(entry.id, entry);
    next = link;
  }
  // No order is promised. The newest tend to come first, which decides within one second.
  return { entries: [...entries.values()].reverse().sort((a, b) => a.receivedAt - b.receivedAt), next };
}
