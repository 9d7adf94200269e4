// Which ENCRYPTION_KEY the keyrings in server custody are under, and moving them to another.
import { and, eq, gt, isNull, ne, sql } from "drizzle-orm";
import { type Database, onlyRow } from "../database.ts";
import { transactEvenWhenFull } from "../reserve.ts";
import { agents, keyState } from "../schema/index.ts";
import { type Author, appendAudit, auditIfChanged } from "./audit.ts";

export type KeyState = Omit<typeof keyState.$inferSelect, "single">;

export async function findKeyState(db: Database): Promise<KeyState | undefined> {
  return (await db.select().from(keyState))[0];
}

/** Of two relays that start together, the first wins. */
export async function ensureKeyState(db: Database, first: Omit<KeyState, "relaySecret">): Promise<KeyState> {
  await db.insert(keyState).values(first).onConflictDoNothing();
  return onlyRow(await db.select().from(keyState));
}

/** Stores it under the current key, unless there is one already. Returns the one that stands. */
export function ensureRelaySecret(db: Database, wrap: (keyId: string) => Uint8Array): Promise<Uint8Array> {
  return transactEvenWhenFull(db, async (tx) => {
    const { current, relaySecret: stored } = onlyRow(await tx.select().from(keyState).for("update"));
    if (stored) return stored;
    const relaySecret = wrap(current);
    await tx.update(keyState).set({ relaySecret });
    return relaySecret;
  });
}

/** No rotation begins until the transaction ends, so nothing is stored under a key after its turn. */
export async function holdCurrentKeyId(tx: Database): Promise<string> {
  return onlyRow(await tx.select({ current: keyState.current }).from(keyState).for("share")).current;
}

export function beginKeyRotation(db: Database, author: Author, next: Omit<KeyState, "retiring">) {
  const { current, retiring } = keyState;
  const change = {
    ...next,
    retiring: sql`array_append(array_remove(${retiring}, ${next.current}), ${current})`,
  };
  const event = { action: "encryption_key.begin", accountId: null, target: next.current };
  return auditIfChanged(db, author, event, (tx) =>
    tx.update(keyState).set(change).where(ne(current, next.current)).returning(),
  );
}

const inServerCustody = and(eq(agents.custody, "server"), isNull(agents.deletedAt));
// After the version and the method comes the key's id.
const notUnder = (keyId: string) =>
  and(inServerCustody, sql`encode(substring(${agents.wrappedKeyring} from 3 for 8), 'hex') <> ${keyId}`);

export const countKeyringsNotUnder = (db: Database, keyId: string) => db.$count(agents, notUnder(keyId));

/** Rewraps the next few keyrings that are under another key than the current one. Returns their handles. */
export function rewrapKeyrings(
  db: Database,
  { after, limit }: { after: string; limit: number },
  rewrap: (keyring: { handle: string; wrapped: Uint8Array }, keyId: string) => Uint8Array,
): Promise<string[]> {
  return db.transaction(async (tx) => {
    const keyId = await holdCurrentKeyId(tx);
    const batch = await tx
      .select({ handle: agents.handle, wrapped: agents.wrappedKeyring })
      .from(agents)
      .where(and(gt(agents.handle, after), notUnder(keyId)))
      .orderBy(agents.handle)
      .limit(limit)
      .for("no key update");
    const handles = batch.map(({ handle }) => handle);
    const wraps = batch.map((keyring) => rewrap(keyring, keyId));
    await tx
      .update(agents)
      .set({ wrappedKeyring: sql`next.wrapped` })
      .from(
        sql`unnest(${sql.param(handles)}::text[], ${sql.param(wraps)}::bytea[]) as next (handle, wrapped)`,
      )
      .where(sql`${agents.handle} = next.handle`);
    return handles;
  });
}

/** Lets go of the retiring keys if no keyring needs them. Returns whether it is so. */
export function finishKeyRotation(db: Database, author: Author): Promise<boolean> {
  return db.transaction(async (tx) => {
    const { current, retiring } = onlyRow(await tx.select().from(keyState).for("update"));
    if (retiring.length === 0) return true;
    if ((await countKeyringsNotUnder(tx, current)) > 0) return false;
    await tx.update(keyState).set({ retiring: [] });
    await appendAudit(tx, author, { action: "encryption_key.finish", accountId: null, target: current });
    return true;
  });
}
