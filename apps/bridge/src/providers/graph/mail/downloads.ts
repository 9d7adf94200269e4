// Fetches whole messages, one at a time.
import { pause } from "../../../platform/loop.ts";
import type { Fetched, Listed, Location } from "../../mail-provider.ts";
import type { WebService } from "../../web/service.ts";
import type { Folders } from "./folders.ts";
import { describeEach, mimeOf } from "./messages.ts";
import type { Timing } from "./timing.ts";

/** So many are downloaded for the index without a pause. */
const BURST = 500;

export function downloadsAt(graph: WebService, folders: Folders, timing: Timing) {
  const added = new WeakMap<Location, Listed>();
  let dueAt = Number.NEGATIVE_INFINITY;

  /** A first sync would otherwise use up the mailbox's requests, and live calls would be throttled with it. */
  async function keepPace(): Promise<void> {
    dueAt = Math.max(dueAt, performance.now() - BURST * timing.download) + timing.download;
    if (dueAt > performance.now()) await pause(dueAt - performance.now(), graph.signal);
  }

  return {
    /** These have just been described, so their first fetch need not do that again. */
    expect(messages: Listed[]): void {
      for (const listed of messages) added.set(listed, listed);
    },

    async *fetch(locations: readonly Location[], maxBytes: number): AsyncGenerator<Fetched> {
      for (const location of locations) {
        const known = added.get(location);
        if (added.delete(location)) await keepPace();
        const [listed] = known ? [known] : await describeEach(graph, folders, [location]);
        const content = listed && (await mimeOf(graph, listed.ref, maxBytes));
        if (!listed || !content) continue;
        // Exchange can't convert some mail, such as S/MIME's. Its header still says who wrote, and about what.
        const isUnconverted = !content.isWhole && content.raw.length === 0;
        yield { ...listed, ...content, ...(isUnconverted && { raw: listed.head.subarray(0, maxBytes) }) };
      }
    },
  };
}
