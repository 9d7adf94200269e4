import { and, eq, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { agents, keyEpochs, pins } from "../schema/index.ts";
import { liveAgent, type StoredKeys } from "./agents.ts";
import { type Author, appendAudit } from "./audit.ts";
import { emptyMailbox, lockMailbox } from "./change-copies.ts";
import { queueNewKeys } from "./remote-contacts.ts";

export async function findWrappedKeyring(db: Database, handle: string): Promise<Uint8Array | undefined> {
  return (
    await db.select({ wrapped: agents.wrappedKeyring }).from(agents).where(eq(agents.handle, handle))
  )[0]?.wrapped;
}

export async function fetchWrappedKeyring(db: Database, handle: string): Promise<Uint8Array> {
  const wrapped = await findWrappedKeyring(db, handle);
  if (!wrapped) throw new Error("expected an agent");
  return wrapped;
}

export interface KeyringChange {
  handle: string;
  /** The wrapped keyring that the change was made from. */
  replaces: Uint8Array;
  /** With a new epoch, or only wrapped anew. */
  keys: StoredKeys | Pick<StoredKeys, "wrappedKeyring">;
}

async function store(tx: Database, author: Author, action: string, change: KeyringChange): Promise<boolean> {
  const { handle, replaces, keys } = change;
  const next = "epoch" in keys ? keys : undefined;
  if (next) await lockMailbox(tx, handle);
  const updated = await tx
    .update(agents)
    .set({
      wrappedKeyring: keys.wrappedKeyring,
      keyId: next?.keyId,
      lockGeneration: sql`${agents.lockGeneration} + 1`,
      unlockAttempts: 0,
      unlockBlockedUntil: null,
    })
    .where(and(liveAgent(handle), eq(agents.wrappedKeyring, replaces)))
    .returning({ handle: agents.handle });
  if (updated.length === 0) return false;
  if (next) await tx.insert(keyEpochs).values({ ...next.epoch, handle });
  if (next) await queueNewKeys(tx, author.now, handle);
  await appendAudit(tx, author, { action, handle, target: next && String(next.epoch.epoch) });
  return true;
}

/** False when another change came first. */
export function replaceKeyring(db: Database, author: Author, change: KeyringChange): Promise<boolean> {
  const action = "epoch" in change.keys ? "agent.rotate_keys" : "agent.change_passphrase";
  return db.transaction((tx) => store(tx, author, action, change));
}

/**
 * For keys that are lost: the mail that was sealed to them goes too. False when another change came first.
 * `alongside` runs in the transaction that stores the new ones.
 */
export async function restartKeyring(
  db: Database,
  author: Author,
  change: KeyringChange,
  alongside?: (tx: Database) => Promise<void>,
): Promise<boolean> {
  const { handle } = change;
  const lastSeq = await db.transaction(async (tx) => {
    const seq = await lockMailbox(tx, handle);
    if (!(await store(tx, author, "agent.restart_keys", change))) return null;
    await alongside?.(tx);
    // The agent would otherwise take its own new key for an impostor's.
    await tx.delete(pins).where(and(eq(pins.handle, handle), eq(pins.peer, handle)));
    return seq;
  });
  if (lastSeq !== null) await emptyMailbox(db, author, { handle, lastSeq });
  return lastSeq !== null;
}
