import { fetchReceipts, fetchTransit } from "@agentmail/db";
import { causeOf, type ReadReceipt } from "@agentmail/protocol";
import type { Relay } from "../../platform/relay.ts";

/** For the agent's sent messages, from the mailboxes here and from the outbox. */
export async function receiptsOf(
  { db }: Relay,
  handle: string,
  ids: readonly string[],
): Promise<ReadReceipt[]> {
  const [here, elsewhere] = await Promise.all([
    fetchReceipts(db, handle, ids),
    fetchTransit(db, handle, ids),
  ]);
  return [
    ...here,
    ...elsewhere.map(({ id, recipient, readAt, dropped, status, unheardSeq, ...cause }) => ({
      id,
      recipient,
      readAt,
      dropped: dropped && readAt === null,
      // A receipt may overtake the answer that it arrived.
      transit: status && readAt === null && !dropped ? { status, unheardSeq, ...causeOf(cause) } : undefined,
    })),
  ];
}
