// Times here are the database's, so that relays whose clocks differ still agree on who is running.
import { and, eq, ne, not, or, sql } from "drizzle-orm";
import { type Database, onlyRow, perDatabase, selectOne } from "../database.ts";
import { bridges, instances, vault as vaultRows } from "../schema/index.ts";

export type Instance = Pick<typeof instances.$inferSelect, "id" | "version" | "vault" | "keyId">;

const { id, version, vault, keyId, beats, expiresAt } = instances;

/** A resting relay's row lasts 13 hours. One that lasts longer was stamped by a wrong clock. */
export const isRunning = sql`(${expiresAt} > now() and ${expiresAt} < now() + interval '14 hours')`;
/** Any other relay's lasts 15 minutes at most. */
const isAwake = sql`(${expiresAt} > now() and ${expiresAt} < now() + interval '16 minutes')`;

const renewal = perDatabase((db) =>
  db
    .insert(instances)
    .values({
      id: sql.placeholder("id"),
      version: sql.placeholder("version"),
      vault: sql.placeholder("vault"),
      keyId: sql.placeholder("keyId"),
      expiresAt: sql`now() + ${sql.placeholder("lifeMs")} * interval '1 millisecond'`,
    })
    .onConflictDoUpdate({
      target: id,
      set: {
        version: sql`excluded.version`,
        vault: sql`excluded.vault`,
        keyId: sql`excluded.key_id`,
        expiresAt: sql`excluded.expires_at`,
        beats: sql`${beats} + 1`,
      },
    })
    .returning({
      peers: sql<
        string[]
      >`array(select id from ${instances} where ${isAwake} and id <> ${sql.placeholder("id")})`,
    })
    .prepare("renew_instance"),
);

/** Returns what `listAwakePeers` would. */
export async function renewInstance(db: Database, instance: Instance, lifeMs: number): Promise<string[]> {
  return onlyRow(await renewal(db).execute({ ...instance, lifeMs })).peers;
}

/** Those that rest too. */
export function listInstances(db: Database): Promise<Instance[]> {
  return db.select({ id, version, vault, keyId }).from(instances).where(isRunning).orderBy(id);
}

const awakePeers = perDatabase((db) =>
  db
    .select({ id })
    .from(instances)
    .where(and(isAwake, ne(id, sql.placeholder("self"))))
    .prepare("awake_peers"),
);

export async function listAwakePeers(db: Database, self: string): Promise<string[]> {
  return (await awakePeers(db).execute({ self })).map((peer) => peer.id);
}

/** Removes this one, and any that have fallen silent. */
export async function removeInstance(db: Database, self: string): Promise<void> {
  await db.delete(instances).where(or(eq(id, self), not(isRunning)));
}

/** How often an instance has been renewed. It is a plain prepared read, just what a query cache would keep. */
export async function countBeats(db: Database, self: string): Promise<number | undefined> {
  const query = db.select({ beats }).from(instances).where(eq(id, self));
  return (await query.prepare("count_beats").execute())[0]?.beats;
}

/** What a resting relay wakes for, by the relays' clocks: the oldest contact of a bridge not yet reported silent, and the vault's first lock. */
export function findDeadlines(db: Database) {
  return selectOne(db, {
    bridgeContactAt: sql`(select min(last_contact_at) from ${bridges} where not silence_told)`.mapWith(
      bridges.lastContactAt,
    ),
    vaultLocksAt: sql`(select min(locks_at) from ${vaultRows})`.mapWith(vaultRows.locksAt),
  });
}
