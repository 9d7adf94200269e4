import { and, desc, eq } from "drizzle-orm";
import { type Database, onlyRow } from "../database.ts";
import { invitations } from "../schema/index.ts";
import { auditAsOwner } from "./accounts.ts";
import type { Author } from "./audit.ts";
import { type Span, within } from "./span.ts";

const open = (valid: Span) => within(invitations.expiresAt, valid);

const AUDITED = { target: invitations.id, name: invitations.note };

/** Newest first. */
export function listInvitations(db: Database, valid: Span) {
  const { id, note, createdAt, expiresAt } = invitations;
  return db
    .select({ id, note, createdAt, expiresAt })
    .from(invitations)
    .where(open(valid))
    .orderBy(desc(createdAt));
}

export async function isInvitationOpen(db: Database, hash: Uint8Array, valid: Span): Promise<boolean> {
  return (await db.$count(invitations, and(eq(invitations.hash, hash), open(valid)))) > 0;
}

export function insertInvitation(
  db: Database,
  author: Author,
  invitation: Pick<typeof invitations.$inferInsert, "hash" | "note" | "expiresAt">,
): Promise<void> {
  return db.transaction(async (tx) => {
    const made = onlyRow(
      await tx
        .insert(invitations)
        .values({ ...invitation, createdAt: author.now })
        .returning(AUDITED),
    );
    await auditAsOwner(tx, author, { action: "invitation.create", ...made });
  });
}

/** Call it in the transaction that makes the account. True for one caller only. */
export async function spendInvitation(tx: Database, author: Author, hash: Uint8Array, valid: Span) {
  const [spent] = await tx
    .delete(invitations)
    .where(and(eq(invitations.hash, hash), open(valid)))
    .returning(AUDITED);
  if (spent) await auditAsOwner(tx, author, { action: "invitation.accept", ...spent });
  return spent !== undefined;
}

export function revokeInvitation(db: Database, author: Author, id: string): Promise<boolean> {
  return db.transaction(async (tx) => {
    const [revoked] = await tx.delete(invitations).where(eq(invitations.id, id)).returning(AUDITED);
    if (revoked) await auditAsOwner(tx, author, { action: "invitation.revoke", ...revoked });
    return revoked !== undefined;
  });
}
