import { type SQL, sql } from "drizzle-orm";
import { batched } from "../batch.ts";
import { type Database, onlyRow, perDatabase } from "../database.ts";
import { copies } from "../schema/index.ts";
import { type Author, latestTime } from "./audit.ts";
import { functionCall } from "./call-function.ts";
import type { TaskAction, TaskRefusal } from "./change-tasks.ts";
import type { SignedFile } from "./files.ts";
import type { InboxRow } from "./inbox-state.ts";
import { MIGRATIONS } from "./schema-version.ts";

/** For the mailboxes that have no limits of their own. */
export interface DeliveryLimits {
  quota: number;
  /** Parts of a quota: for all strangers, for those of one account, for the owner's agents alone, and for open questions. */
  strangerShare: number;
  strangerAccountShare: number;
  ownShare: number;
  questionShare: number;
  /** For its mail that waits for another relay. */
  queueShare: number;
  /** 0 means none. */
  dailyLimit: number;
  /** What the agents of the relay's owner get instead. */
  ownerQuota: number;
  ownerDailyLimit: number;
  /** Counted messages from one agent to another within `loopSeconds`. 0 means none. */
  loopLimit: number;
  loopSeconds: number;
  /** Copies of outside mail in one mailbox. */
  bridgedCopies: number;
  /** For how long an upload can be attached. */
  uploadSeconds: number;
}

interface Holder {
  handle: string;
  keyId: Uint8Array;
  sealedKey: Uint8Array;
}

/**
 * What a send assumed without asking: that this API key is live, its agent neither paused nor waiting for approval,
 * and that each recipient's key is current, and pinned or never met. A pin that is missing is written.
 */
export interface Guess {
  keyHash: Uint8Array;
  lockGeneration: number;
  /** The names that could have been aliases, and by name those that were. */
  aliasNames: readonly string[];
  aliases: readonly { name: string; members: readonly string[] }[];
}

export interface Delivery {
  author: Author;
  limits: DeliveryLimits;
  id: string;
  threadId: string;
  parentId: string | null;
  message: Record<"header" | "commitment" | "partHashes" | "signature" | "summary" | "body", Uint8Array>;
  attachments: readonly Uint8Array[];
  /** Large ones, which count in its size for every holder. */
  files: readonly SignedFile[];
  sender: Holder;
  /** `awaited` where the sender expects that one's answer, and `offered` where it may claim the message as a task. */
  recipients: readonly (Holder & { awaited: boolean; offered: boolean })[];
  /** Taken on the task that the message answers, in the same commit. Only for `deliverAlone`. */
  taskAction?: TaskAction;
  /** Of a task from another relay: all who may claim it. */
  candidates?: readonly string[];
  idempotency?: { key: Uint8Array; digest: Uint8Array };
  guess?: Guess;
}

/** Only `stored` has stored anything. `busy` says to come again, and `wrong_guess` to look everything up first. */
type Outcome =
  | ("too_many_tasks" | TaskRefusal)
  | ("stored" | "key_reused" | "busy" | "wrong_guess" | "stale_key" | "duplicate" | "not_granted")
  | (
      | "no_agent"
      | "no_file"
      | "no_parent"
      | "no_thread"
      | "not_accepted"
      | "daily_limit"
      | "loop"
      | "too_large"
    )
  | ("not_added" | "relay_blocked" | "relay_replaced" | "long_queue" | "id_reused")
  | ("questions_full" | "mailbox_full" | "strangers_full" | "account_full");

const whole = (column: string) => sql.identifier(column).getSQL().mapWith(Number);
const time = (column: string) => sql.identifier(column).getSQL().mapWith(copies.receivedAt);

const OUTCOME_COLUMNS = {
  outcome: sql<Outcome>`o_outcome`,
  /** The one that refused it, or the holder of the task that did. */
  recipient: sql<string | null>`o_recipient`,
  /** The daily limit, or the seconds that the loop brake holds. */
  amount: whole("o_amount"),
  /** It queued webhooks. */
  hooked: sql<boolean>`o_hooked`,
  /** Of the message that had this idempotency key before. */
  earlier: { digest: sql<Uint8Array | null>`o_digest`, header: sql<Uint8Array | null>`o_header` },
  counters: {
    lastSeq: whole("o_last_seq"),
    unread: whole("o_unread"),
    usedBytes: whole("o_used_bytes"),
    strangerBytes: whole("o_stranger_bytes"),
    quotaBytes: whole("o_quota_bytes") as SQL<number | null>,
    sendDay: sql<string | null>`o_send_day::text`,
    sends: whole("o_sends"),
    dailyLimit: whole("o_daily_limit") as SQL<number | null>,
    refusedAt: time("o_refused_at") as SQL<number | null>,
    refusedSender: sql<string | null>`o_refused_sender`,
    tasks: whole("o_tasks"),
    unheardTasks: whole("o_unheard_tasks"),
  },
  latest: { id: sql<string>`o_latest_id`, from: sql<string>`o_latest_from`, receivedAt: time("o_latest_at") },
  hasUnheard: sql<boolean>`o_has_unheard`,
};

/** Keeps a batch of long messages from holding up short ones. */
const BATCH_BYTES = 256 * 1024;

const sizeOf = ({ message, attachments, files }: Delivery) =>
  [...Object.values(message), ...attachments].reduce((sum, bytes) => sum + bytes.length, 0) +
  files.reduce((sum, { size }) => sum + size, 0);

function argumentsOf(deliveries: Delivery[], wait: boolean) {
  const each = <Value>(pick: (delivery: Delivery) => Value) => deliveries.map(pick);
  const recipients = deliveries.flatMap((delivery) => delivery.recipients);
  const queued = new Map<string, number>();
  function bytesAhead(handle: string, size: number): number {
    const ahead = queued.get(handle) ?? 0;
    queued.set(handle, ahead + size);
    return ahead;
  }
  const sizes = each(sizeOf);
  const files = deliveries.flatMap((delivery) => delivery.files);
  return {
    now: latestTime(deliveries),
    wait,
    migrations: MIGRATIONS,
    ...deliveries[0]?.limits,
    actors: each(({ author }) => author.actor),
    ids: each(({ id }) => id),
    threadIds: each(({ threadId }) => threadId),
    parentIds: each(({ parentId }) => parentId),
    sizes,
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
    keyHashes: each(({ guess }) => guess?.keyHash ?? null),
    lockGenerations: each(({ guess }) => guess?.lockGeneration ?? null),
    aliasNames: each(({ guess }) => guess?.aliasNames.join(" ") ?? null),
    aliases: each(
      ({ guess }) => guess?.aliases.map(({ name, members }) => `${name}:${members}`).join(" ") ?? null,
    ),
    candidates: each(({ candidates }) => candidates?.join(" ") ?? null),
    positions: deliveries.flatMap((delivery, at) => delivery.recipients.map(() => at + 1)),
    recipients: recipients.map(({ handle }) => handle),
    recipientKeyIds: recipients.map(({ keyId }) => keyId),
    recipientKeys: recipients.map(({ sealedKey }) => sealedKey),
    awaited: recipients.map(({ awaited }) => awaited),
    offered: recipients.map(({ offered }) => offered),
    taskAction: deliveries[0]?.taskAction ?? null,
    ahead: deliveries.flatMap((delivery, at) =>
      delivery.recipients.map(({ handle }) => bytesAhead(handle, sizes[at] ?? 0)),
    ),
    attachedTo: deliveries.flatMap(({ id, attachments }) => attachments.map(() => id)),
    attachedAt: deliveries.flatMap(({ attachments }) => attachments.map((_, position) => position)),
    attachments: deliveries.flatMap(({ attachments }) => attachments),
    filedTo: deliveries.flatMap(({ id, files }) => files.map(() => id)),
    fileIds: files.map(({ id }) => id),
    fileSizes: files.map(({ size }) => size),
    fileHashes: files.map(({ hash }) => hash),
  };
}

const prepareCall = (db: Database, names: string[]) =>
  db.select(OUTCOME_COLUMNS).from(functionCall("deliver", names)).prepare("deliver");
const preparedCall = perDatabase((): { call?: ReturnType<typeof prepareCall> } => ({}));

async function deliverTogether(db: Database, deliveries: Delivery[], wait: boolean) {
  const values = argumentsOf(deliveries, wait);
  const prepared = preparedCall(db);
  prepared.call ??= prepareCall(db, Object.keys(values));
  return (await prepared.call.execute(values)).map(({ counters, latest, ...outcome }) => ({
    ...outcome,
    /** The sender's, afterwards. Only an agent has one. */
    inbox: { counters, latest: latest.id === null ? null : latest } satisfies InboxRow,
  }));
}

export type DeliveryOutcome = Awaited<ReturnType<typeof deliverTogether>>[number];

/** The SQL function's conditions: one set of limits, and no sender twice. */
function admission(): (delivery: Delivery) => boolean {
  const senders = new Set<string>();
  let limits: DeliveryLimits | undefined;
  let bytes = 0;
  return (delivery) => {
    limits ??= delivery.limits;
    if (senders.has(delivery.sender.handle) || delivery.limits !== limits || bytes > BATCH_BYTES)
      return false;
    senders.add(delivery.sender.handle);
    bytes += sizeOf(delivery);
    return true;
  };
}

/** Resolves after the commit, which deliveries that pass the same `limits` object may share. It waits for no lock. */
export const deliverUnlessBusy = batched({
  run: (db, deliveries: Delivery[]) => deliverTogether(db, deliveries, false),
  admission,
});

/** Waits for its mailboxes, on a connection of its own. It is never `busy`. */
export async function deliverAlone(db: Database, delivery: Delivery): Promise<DeliveryOutcome> {
  return onlyRow(await deliverTogether(db, [delivery], true));
}
