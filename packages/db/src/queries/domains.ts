import type { Database } from "../database.ts";
import { transactEvenWhenFull } from "../reserve.ts";
import { domains } from "../schema/index.ts";
import { type Author, appendAudit } from "./audit.ts";

/** Remembers the relay's domain, and returns the others that it has had. */
export async function recordDomain(db: Database, author: Author, name: string): Promise<string[]> {
  const known = (await db.select().from(domains)).map((domain) => domain.name);
  if (known.includes(name)) return known.filter((other) => other !== name);
  await transactEvenWhenFull(db, async (tx) => {
    const added = await tx.insert(domains).values({ name }).onConflictDoNothing().returning();
    if (added.length > 0)
      await appendAudit(tx, author, { action: "domain.add", accountId: null, target: name });
  });
  return known;
}
