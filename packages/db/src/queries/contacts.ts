// Whom an agent knows, and whom it shuts out.
import { and, eq, gt, inArray, isNotNull, isNull, sql } from "drizzle-orm";
import { union } from "drizzle-orm/pg-core";
import { type Database, onlyRow } from "../database.ts";
import {
  agents,
  blocks,
  contacts,
  copies,
  domainContacts,
  mailboxes,
  pins,
  remoteBlocks,
  strangers,
} from "../schema/index.ts";
import { type Author, appendAudit } from "./audit.ts";
import { lockMailbox } from "./change-copies.ts";
import type { RemoteStanding } from "./remote-contacts.ts";

export interface Pair {
  handle: string;
  peer: string;
}

type PairTable = typeof contacts | typeof blocks | typeof pins;

const ofPair = (table: PairTable, { handle, peer }: Pair) =>
  and(eq(table.handle, handle), eq(table.peer, peer));

const isCleared = sql<boolean>`coalesce(${contacts.addedAt}, ${contacts.approvedAt}) is not null`;

/**
 * Every other agent that this one has a contact, a block or a pin for, by handle. A bridge or a person is none.
 * A deleted agent's pin has to stay, since its mail is checked against it, but is no reason to list it.
 */
export function listCorrespondents(db: Database, handle: string, after: string, limit: number) {
  const peersIn = (table: PairTable) =>
    db
      .select({ peer: table.peer })
      .from(table)
      .where(
        and(
          eq(table.handle, handle),
          gt(table.peer, after),
          sql`${table.peer} <> ${handle} and ${table.peer} !~ '^(bridge-[0-9a-f]{12}$|human[.])'`,
          table === pins
            ? sql`exists (select from ${agents} where ${agents.handle} = ${pins.peer} and ${agents.deletedAt} is null)`
            : undefined,
        ),
      )
      .orderBy(table.peer)
      .limit(limit);
  const known = union(peersIn(contacts), peersIn(blocks), peersIn(pins)).as("known");
  const row = (table: PairTable) => and(eq(table.handle, handle), eq(table.peer, agents.handle));
  return db
    .select({
      peer: agents.handle,
      accountId: agents.accountId,
      isContact: sql<boolean>`${contacts.peer} is not null`,
      isCleared,
      isAdded: sql<boolean>`${contacts.addedAt} is not null`,
      blocked: sql<boolean>`${blocks.peer} is not null or exists (select from ${remoteBlocks} block
        where block.handle = ${handle} and block.address = split_part(${agents.handle}, '/', 1))`,
      remote: sql<{ standing: RemoteStanding; isAwaiting: boolean; replaced: boolean } | null>`(
        select json_build_object('standing', agentmail.remote_standing(${handle}, ${agents.handle}), 'replaced', replaced,
          'isAwaiting', exists (select from agentmail.lanes
            where lanes.handle = ${handle} and remote = ${agents.handle} and state = 'awaiting' and pending > 0))
        from agentmail.peers where id = ${agents.peerId})`,
    })
    .from(known)
    .innerJoin(agents, sql`${agents.handle} = known.peer`)
    .leftJoin(contacts, row(contacts))
    .leftJoin(blocks, row(blocks))
    .orderBy(agents.handle)
    .limit(limit);
}

const among = (handle: string, peers: string[]) =>
  and(eq(contacts.handle, handle), inArray(contacts.peer, peers));

/** Those of the peers that the agent's owner has neither added nor approved before. */
export async function findUncleared(db: Database, handle: string, peers: string[]): Promise<string[]> {
  const cleared = await db
    .select({ peer: contacts.peer })
    .from(contacts)
    .where(and(among(handle, peers), isCleared));
  return peers.filter((wanted) => !cleared.some(({ peer }) => peer === wanted));
}

/** Call it after the delivery, which has made them contacts. */
export async function recordApproved(db: Database, handle: string, peers: string[], at: number) {
  await db.update(contacts).set({ approvedAt: at }).where(among(handle, peers));
}

/** The contacts and domains that the owner added, and the blocks. */
export async function countOwnersEntries(db: Database, handle: string): Promise<number> {
  const added = await db.$count(contacts, and(eq(contacts.handle, handle), isNotNull(contacts.addedAt)));
  let count = added;
  for (const table of [blocks, domainContacts, remoteBlocks])
    count += await db.$count(table, eq(table.handle, handle));
  return count;
}

async function chargeStrangers(tx: Database, handle: string, bytes: number): Promise<void> {
  await tx
    .update(mailboxes)
    .set({ strangerBytes: sql`${mailboxes.strangerBytes} + ${bytes}` })
    .where(eq(mailboxes.handle, handle));
}

/** The peer's mail leaves the strangers' share. */
export function addContact(db: Database, author: Author, pair: Pair): Promise<void> {
  const { handle, peer } = pair;
  return db.transaction(async (tx) => {
    await lockMailbox(tx, handle);
    const addedAt = author.now;
    await tx
      .insert(contacts)
      .values({ ...pair, addedAt })
      .onConflictDoUpdate({ target: [contacts.handle, contacts.peer], set: { addedAt } });
    const [charged] = await tx
      .delete(strangers)
      .where(and(eq(strangers.handle, handle), eq(strangers.sender, peer)))
      .returning({ bytes: strangers.bytes });
    if (charged) await chargeStrangers(tx, handle, -charged.bytes);
    const refusedPeer = and(eq(mailboxes.handle, handle), eq(mailboxes.refusedSender, peer));
    await tx.update(mailboxes).set({ refusedSeq: null }).where(refusedPeer);
    await appendAudit(tx, author, { action: "contact.add", handle, peers: [peer] });
  });
}

/** The peer's mail goes back into the strangers' share, unless it is of the same account. */
export function removeContact(db: Database, author: Author, pair: Pair, accountId: string): Promise<void> {
  const { handle, peer } = pair;
  return db.transaction(async (tx) => {
    await lockMailbox(tx, handle);
    if ((await tx.delete(contacts).where(ofPair(contacts, pair)).returning()).length === 0) return;
    const { bytes } = onlyRow(
      await tx
        .select({ bytes: sql`coalesce(sum(${copies.size}), 0)`.mapWith(Number) })
        .from(copies)
        .innerJoin(agents, eq(agents.handle, copies.sender))
        .where(
          and(
            eq(copies.handle, handle),
            eq(copies.sender, peer),
            isNull(copies.deletedAt),
            sql`${agents.accountId} is distinct from ${accountId}`,
          ),
        ),
    );
    if (bytes > 0) {
      await tx.insert(strangers).values({ handle, sender: peer, bytes });
      await chargeStrangers(tx, handle, bytes);
    }
    await appendAudit(tx, author, { action: "contact.remove", handle, peers: [peer] });
  });
}

export function setBlocked(db: Database, author: Author, pair: Pair, blocked: boolean): Promise<void> {
  return db.transaction(async (tx) => {
    const changed = blocked
      ? await tx.insert(blocks).values(pair).onConflictDoNothing().returning()
      : await tx.delete(blocks).where(ofPair(blocks, pair)).returning();
    const action = blocked ? "contact.block" : "contact.unblock";
    if (changed.length > 0)
      await appendAudit(tx, author, { action, handle: pair.handle, peers: [pair.peer] });
  });
}
