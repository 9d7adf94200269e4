import { type Database, onlyRow } from "../database.ts";
import { transactEvenWhenFull } from "../reserve.ts";
import { retention } from "../schema/index.ts";

export type RetentionState = Omit<typeof retention.$inferSelect, "single">;

export async function findRetention(db: Database): Promise<RetentionState | undefined> {
  return (await db.select().from(retention))[0];
}

/** Stores the `state` that `decide` gives, while other relays wait. */
export function updateRetention<Decision extends { state: RetentionState }>(
  db: Database,
  decide: (state: RetentionState) => Decision,
): Promise<Decision> {
  return transactEvenWhenFull(db, async (tx) => {
    const locking = tx
      .insert(retention)
      .values({})
      .onConflictDoUpdate({ target: retention.single, set: { single: true } });
    const decision = decide(onlyRow(await locking.returning()));
    await tx.update(retention).set(decision.state);
    return decision;
  });
}
