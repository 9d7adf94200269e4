import { batched } from "../batch.ts";
import { type Database, onlyRow } from "../database.ts";
import { type Author, latestTime } from "./audit.ts";
import { callFunction } from "./call-function.ts";

/** For the mailboxes that have no limits of their own. */
export interface DeliveryLimits {
  quota: number;
  /** Parts of a quota: for all strangers, for those of one account, for the owner's agents alone, and for open questions. */
  strangerShare: number;
  strangerAccountShare: number;
  ownShare: number;
  questionShare: number;
  /** 0 means none. */
  dailyLimit: number;
  /** Messages from one agent to another within `loopSeconds`. 0 means none. */
  loopLimit: number;
  loopSeconds: number;
}

interface Holder {
  handle: string;
  keyId: Uint8Array;
  sealedKey: Uint8Array;
}

export interface Delivery {
  author: Author;
  limits: DeliveryLimits;
  id: string;
  threadId: string;
  parentId: string | null;
  message: Record<"header" | "commitment" | "partHashes" | "signature" | "summary" | "body", Uint8Array>;
  attachments: readonly Uint8Array[];
  sender: Holder;
  /** `awaited` where the sender expects that one's answer. */
  recipients: readonly (Holder & { awaited: boolean })[];
  idempotency?: { key: Uint8Array; digest: Uint8Array };
}

/** The outcome, and what caused it. Only `stored` has stored anything; `hooked` says that it queued webhooks. */
export type DeliveryOutcome =
  | ["stored", "hooked"?]
  | ["loop", recipient: string, seconds: string]
  | ["full", recipient: string, share: "mailbox" | "strangers" | "account"]
  | ["questions_full" | "busy" | "key_reused" | "duplicate" | "stale_key" | "no_parent" | "no_thread"]
  | ["no_agent" | "not_accepted" | "too_large" | "daily_limit", string];

/** Keeps a batch of long messages from holding up short ones. */
const BATCH_BYTES = 256 * 1024;

const sizeOf = ({ message, attachments }: Delivery) =>
  [...Object.values(message), ...attachments].reduce((sum, bytes) => sum + bytes.length, 0);

async function deliverTogether(
  db: Database,
  deliveries: Delivery[],
  wait: boolean,
): Promise<DeliveryOutcome[]> {
  const each = <Value>(pick: (delivery: Delivery) => Value) => deliveries.map(pick);
  const recipients = deliveries.flatMap((delivery) => delivery.recipients);
  const outcomes = await callFunction<string[]>(db, "deliver", {
    now: latestTime(deliveries),
    wait,
    ...deliveries[0]?.limits,
    actors: each(({ author }) => author.actor),
    ids: each(({ id }) => id),
    threadIds: each(({ threadId }) => threadId),
    parentIds: each(({ parentId }) => parentId),
    sizes: each(sizeOf),
    headers: each(({ message }) => message.header),
    commitments: each(({ message }) => message.commitment),
    partHashes: each(({ message }) => message.partHashes),
    signatures: each(({ message }) => message.signature),
    summaries: each(({ message }) => message.summary),
    bodies: each(({ message }) => message.body),
    senders: each(({ sender }) => sender.handle),
    senderKeyIds: each(({ sender }) => sender.keyId),
    senderKeys: each(({ sender }) => sender.sealedKey),
    idempotencyKeys: each(({ idempotency }) => idempotency?.key ?? null),
    idempotencyDigests: each(({ idempotency }) => idempotency?.digest ?? null),
    positions: deliveries.flatMap((delivery, at) => delivery.recipients.map(() => at + 1)),
    recipients: recipients.map(({ handle }) => handle),
    recipientKeyIds: recipients.map(({ keyId }) => keyId),
    recipientKeys: recipients.map(({ sealedKey }) => sealedKey),
    awaited: recipients.map(({ awaited }) => awaited),
    attachedTo: deliveries.flatMap(({ id, attachments }) => attachments.map(() => id)),
    attachedAt: deliveries.flatMap(({ attachments }) => attachments.map((_, position) => position)),
    attachments: deliveries.flatMap(({ attachments }) => attachments),
  });
  return outcomes.map((outcome) => outcome.split(" ") as DeliveryOutcome);
}

/** The SQL function's conditions: one set of limits, and no sender or recipient twice. */
function admission(): (delivery: Delivery) => boolean {
  const senders = new Set<string>();
  const recipients = new Set<string>();
  let limits: DeliveryLimits | undefined;
  let bytes = 0;
  return (delivery) => {
    limits ??= delivery.limits;
    const clashes =
      senders.has(delivery.sender.handle) || delivery.recipients.some(({ handle }) => recipients.has(handle));
    if (clashes || delivery.limits !== limits || bytes > BATCH_BYTES) return false;
    senders.add(delivery.sender.handle);
    for (const { handle } of delivery.recipients) recipients.add(handle);
    bytes += sizeOf(delivery);
    return true;
  };
}

const deliverUnlessBusy = batched({
  run: (db, deliveries: Delivery[]) => deliverTogether(db, deliveries, false),
  admission,
});

/**
 * Resolves after the commit, which deliveries that pass the same `limits` object may share. One whose mailbox
 * is locked waits for it alone, on a connection of its own.
 */
export async function deliver(db: Database, delivery: Delivery): Promise<DeliveryOutcome> {
  const outcome = await deliverUnlessBusy(db, delivery);
  if (outcome[0] !== "busy") return outcome;
  return onlyRow(await deliverTogether(db, [delivery], true));
}
