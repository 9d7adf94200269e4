// The ids in each folder. They are read once and then kept up to date, which takes one request where nothing has changed.

import pLimit, { type LimitFunction } from "p-limit";
import QuickLRU from "quick-lru";
import type { WebService } from "../../web/service.ts";
import { deltaPages, deltaUrl, StateLost } from "./delta.ts";
import type { Folder } from "./folders.ts";
import { messageIn } from "./messages.ts";
import { fewAtOnce } from "./odata.ts";

/** Moved on page by page, so that a large folder is not begun again after a failure. */
const emptyMirror = (folder: Folder) => ({
  link: deltaUrl(folder),
  ids: new Set<string>(),
  /** Told in the round that is under way. */
  present: new Set<string>(),
  removed: new Set<string>(),
});
type Mirror = ReturnType<typeof emptyMirror>;

async function catchUp(graph: WebService, folder: Folder, mirror: Mirror): Promise<string[]> {
  const { ids, present, removed } = mirror;
  for await (const page of deltaPages(graph, mirror.link)) {
    for (const { id } of page.present) present.add(id);
    for (const id of page.removed) removed.add(id);
    mirror.link = page.link;
  }
  for (const id of present) ids.add(id);
  for (const id of removed) ids.delete(id);
  // A message that left and came back has one id for both, and the order does not say which was last.
  const doubtful = [...removed].filter((id) => present.has(id));
  await fewAtOnce(doubtful, async (id) => (await messageIn(graph, folder, id)) && ids.add(id));
  present.clear();
  removed.clear();
  return [...ids];
}

export function contentsAt(graph: WebService): (folder: Folder) => Promise<string[]> {
  const kept = new QuickLRU<string, { mirror: Mirror; inTurn: LimitFunction }>({
    maxSize: 64,
  });
  return (folder) => {
    const state = kept.get(folder.id) ?? { mirror: emptyMirror(folder), inTurn: pLimit(1) };
    kept.set(folder.id, state);
    return state.inTurn(() =>
      catchUp(graph, folder, state.mirror).catch((error) => {
        if (!(error instanceof StateLost)) throw error;
        state.mirror = emptyMirror(folder);
        return catchUp(graph, folder, state.mirror);
      }),
    );
  };
}
