import { and, eq, isNull } from "drizzle-orm";
import type { Database } from "../database.ts";
import { accounts, identities } from "../schema/index.ts";
import type { Account } from "./accounts.ts";
import { type Author, appendAudit } from "./audit.ts";

export type Identity = Pick<typeof identities.$inferSelect, "issuer" | "subject" | "label">;

/** Not the label: that is often an email address, and nothing leaves the audit log. */
const AUDITED = { target: identities.id, name: identities.issuer };

export async function findIdentityAccount(db: Database, identity: Identity): Promise<Account | undefined> {
  const [found] = await db
    .select({ account: accounts })
    .from(identities)
    .innerJoin(accounts, eq(accounts.id, identities.accountId))
    .where(
      and(
        eq(identities.issuer, identity.issuer),
        eq(identities.subject, identity.subject),
        isNull(accounts.deletedAt),
      ),
    );
  return found?.account;
}

export function listIdentities(db: Database, accountId: string) {
  return db
    .select()
    .from(identities)
    .where(eq(identities.accountId, accountId))
    .orderBy(identities.createdAt);
}

/** Call it in a transaction. False when some account has this identity already. */
export async function insertIdentity(tx: Database, author: Author, accountId: string, identity: Identity) {
  const [linked] = await tx
    .insert(identities)
    .values({ ...identity, accountId, createdAt: author.now })
    .onConflictDoNothing()
    .returning(AUDITED);
  if (linked) await appendAudit(tx, author, { action: "identity.link", accountId, ...linked });
  return linked !== undefined;
}

export function deleteIdentity(db: Database, author: Author, accountId: string, id: string) {
  return db.transaction(async (tx) => {
    const [unlinked] = await tx
      .delete(identities)
      .where(and(eq(identities.id, id), eq(identities.accountId, accountId)))
      .returning(AUDITED);
    if (unlinked) await appendAudit(tx, author, { action: "identity.unlink", accountId, ...unlinked });
    return unlinked !== undefined;
  });
}
