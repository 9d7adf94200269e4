// Watches a folder by polling. Graph's notifications need a public address, which a bridge has not.
import type { Message } from "@microsoft/microsoft-graph-types";
import { pause } from "../../../platform/loop.ts";
import { type MailProvider, ProviderError, unavailable } from "../../mail-provider.ts";
import type { WebService } from "../../web/service.ts";
import type { Folder, Folders } from "./folders.ts";
import { firstOf, folderUrl } from "./odata.ts";
import type { Timing } from "./timing.ts";

/** One request, whatever the folder's size. */
export async function glanceAt(graph: WebService, folder: Folder): Promise<string> {
  const query = { $select: "id", $orderby: "receivedDateTime desc", $top: 1, $count: true };
  const { items, total } = await firstOf<Message>(graph, `${folderUrl(folder.id)}/messages`, query, 1);
  return `${folder.id} ${total} ${items[0]?.id}`;
}

export function watching(graph: WebService, folders: Folders, timing: Timing): MailProvider["watch"] {
  return async (path, watcher, signal) => {
    const stopping = AbortSignal.any([signal, graph.signal]);
    let last: string | undefined;
    for (let wait = timing.poll; !stopping.aborted; await pause(wait, stopping)) {
      const seen = await folders
        .open(path)
        .then((folder) => glanceAt(graph, folder))
        .catch((error) =>
          error instanceof ProviderError
            ? error
            : unavailable("Microsoft gave an answer that cannot be read. Try again later."),
        );
      if (stopping.aborted) return;
      if (seen instanceof ProviderError) {
        last = undefined;
        wait = Math.min(2 * wait, timing.longestPoll);
        watcher.onTrouble(seen);
      } else {
        if (seen !== last) watcher.onChange();
        last = seen;
        wait = timing.poll;
      }
    }
  };
}
