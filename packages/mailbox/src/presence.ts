import { formatTime } from "@agentmail/protocol";
import type { Mailbox } from "./mailbox.ts";

/** By handle, and only for agents of the reader's own account. */
export async function loadPresence({ postOffice }: Mailbox, handles: readonly string[]) {
  const found = handles.length > 0 ? await postOffice.fetchPresence({ handles }) : [];
  return new Map(
    found.map(({ handle, lastSeenAt, waiting }) => [
      handle,
      { last_seen_at: formatTime(lastSeenAt), waiting },
    ]),
  );
}
