// Agents on other relays, and what owners here have said of them.
import { and, desc, eq, like, lt, sql } from "drizzle-orm";
import { type Database, rowsOf, selectOne } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import {
  agents,
  contactRequests,
  contacts,
  domainContacts,
  keyEpochs,
  peers,
  remoteBlocks,
} from "../schema/index.ts";
import { type Author, appendAudit } from "./audit.ts";
import { lockMailbox } from "./change-copies.ts";
import { deleteSome } from "./delete-some.ts";
import type { Peer } from "./peers.ts";

/** As `remote_standing.sql` explains them. */
export type RemoteStanding = "added" | "domain" | "known" | "open" | "blocked" | "none";

/** Each relay that the domain has named, the present one first, with the standing of that agent on it. */
export function findStandings(
  db: Database,
  handle: string,
  { handle: name, domain }: { handle: string; domain: string },
) {
  const remote = sql<string>`${`${name}@${domain}/`} || ${peers.relayId}`;
  return db
    .select({
      peer: peers,
      remote,
      standing: sql<RemoteStanding>`agentmail.remote_standing(${handle}, ${remote})`,
    })
    .from(peers)
    .where(eq(peers.domain, domain))
    .orderBy(peers.replaced);
}

/** Whether the owner has added that relay, or any agent on it. */
export async function hasContactOn(db: Database, handle: string, peer: Peer): Promise<boolean> {
  const found = sql<boolean>`exists (select from ${domainContacts} where handle = ${handle} and peer_id = ${peer.id})
    or exists (select from agentmail.contacts where handle = ${handle} and added_at is not null
      and peer like ${`%@${peer.domain}/${peer.relayId}`})`;
  return (await selectOne(db, { found })).found;
}

/** The agent's contacts on any relay that the domain has named. */
export const listContactsOn = (db: Database, handle: string, domain: string) =>
  db
    .select({ peer: contacts.peer, addedAt: contacts.addedAt })
    .from(contacts)
    .where(and(eq(contacts.handle, handle), like(contacts.peer, `%@${domain}/%`)));

type AgentRow = typeof agents.$inferSelect;

export interface RemoteAgent
  extends Pick<AgentRow, "handle" | "peerId" | "remoteCustody" | "createdAt" | "keyId"> {
  displayName?: string | null;
  description?: string | null;
  /** Those that follow the ones that are stored. */
  newEpochs: readonly Omit<typeof keyEpochs.$inferSelect, "handle">[];
}

/** `after` is the key that the new epochs follow. Nothing is changed if another has been stored since. */
export function saveRemoteAgent(
  db: Database,
  now: number,
  { newEpochs, ...agent }: RemoteAgent,
  after?: Uint8Array,
) {
  const { handle, keyId, displayName, description, remoteCustody } = agent;
  return db.transaction(async (tx) => {
    const saved = await tx
      .insert(agents)
      .values({ ...agent, kind: "remote", custody: "local", wrappedKeyring: new Uint8Array(), metAt: now })
      .onConflictDoUpdate({
        target: agents.handle,
        set: { keyId, displayName, description, remoteCustody, deletedAt: null },
        setWhere: after ? eq(agents.keyId, after) : sql`false`,
      })
      .returning({ handle: agents.handle });
    if (saved.length > 0 && newEpochs.length > 0)
      await tx.insert(keyEpochs).values(newEpochs.map((epoch) => ({ ...epoch, handle })));
  });
}

export async function markRemoteDeleted(db: Database, now: number, handle: string): Promise<void> {
  await db
    .update(agents)
    .set({ deletedAt: now })
    .where(and(eq(agents.handle, handle), eq(agents.kind, "remote")));
}

/** The peer's agents that are stored, and those met lately on all the relays that nobody has added. */
export function countRemoteAgents(db: Database, peerId: string, since: number) {
  const count = (condition: ReturnType<typeof sql>) =>
    sql`(select count(*) from ${agents} a join ${peers} p on p.id = a.peer_id where ${condition})`.mapWith(
      Number,
    );
  const lately = sql`not p.introduced and a.met_at > ${toTimestamp(since)}`;
  return selectOne(db, {
    all: count(sql`p.id = ${peerId}`),
    own: count(sql`p.id = ${peerId} and ${lately}`),
    strangers: count(lately),
  });
}

/** Has the other owner asked, unless the other relay is being asked already. */
export async function queueAsk(tx: Database, now: number, handle: string, remote: string): Promise<void> {
  await lockMailbox(tx, handle);
  await tx.execute(sql`select agentmail.queue_item(${toTimestamp(now)}, ${handle}, ${remote}, 'ask')
    where not exists (select from agentmail.outbox where handle = ${handle} and remote = ${remote} and done_at is null and kind = 'ask')`);
}

/** Call it with the mailbox locked. Each relay on which the agent has a contact gets its new keys. */
export async function queueNewKeys(tx: Database, now: number, handle: string): Promise<void> {
  await tx.execute(sql`select agentmail.queue_item(${toTimestamp(now)}, ${handle}, peer, 'keys') from (
    select min(peer) as peer from agentmail.contacts
    where handle = ${handle} and strpos(peer, '@') > 0 and agentmail.remote_standing(handle, peer) in ('added', 'domain', 'known')
    group by split_part(peer, '@', 2)) each_relay`);
}

export async function setDomainContact(
  tx: Database,
  author: Author,
  handle: string,
  domain: string,
  peerId: string | null,
) {
  const others = sql`${domainContacts.peerId} in (select id from ${peers} where domain = ${domain})`;
  const removed = await tx
    .delete(domainContacts)
    .where(and(eq(domainContacts.handle, handle), others))
    .returning();
  if (peerId) await tx.insert(domainContacts).values({ handle, peerId });
  if (peerId || removed.length > 0)
    await appendAudit(tx, author, {
      action: peerId ? "contact.add" : "contact.remove",
      handle,
      peers: [`@${domain}`],
    });
}

/** `address` may be `@domain`. */
export async function setRemoteBlocked(
  tx: Database,
  author: Author,
  block: { handle: string; address: string },
  blocked: boolean,
) {
  const { handle, address } = block;
  const changed = blocked
    ? await tx.insert(remoteBlocks).values(block).onConflictDoNothing().returning()
    : await tx
        .delete(remoteBlocks)
        .where(and(eq(remoteBlocks.handle, handle), eq(remoteBlocks.address, address)))
        .returning();
  if (changed.length > 0)
    await appendAudit(tx, author, {
      action: blocked ? "contact.block" : "contact.unblock",
      handle,
      peers: [address],
    });
}

/** Ends the agent's requests that its owner has now answered, and has their relays greeted, so that they try again. */
export async function closeAnsweredRequests(tx: Database, now: number, handle: string): Promise<void> {
  await tx.execute(sql`with answered as (
      delete from ${contactRequests} request using ${peers} peer where peer.id = request.peer_id and handle = ${handle}
        and agentmail.remote_standing(handle, sender || '@' || domain || '/' || relay_id) <> 'none'
      returning peer_id)
    update ${peers} set greet_at = ${toTimestamp(now)} where id in (select peer_id from answered)`);
}

/** The domains that the owner has added, and the domains and addresses that are blocked. */
export function listRemoteEntries(db: Database, handle: string) {
  return rowsOf<{ address: string; blocked: boolean; replaced: boolean }>(
    db,
    sql`select '@' || domain as address, false as blocked, replaced from ${domainContacts} join ${peers} on id = peer_id
      where handle = ${handle}
    union all select address, true, false from ${remoteBlocks} where handle = ${handle}
    order by address`,
  );
}

type Request = typeof contactRequests.$inferSelect;

export interface RequestBounds {
  perDomain: number;
  perAccount: number;
  inAll: number;
  /** One push serves the requests since then. */
  quietSince: number;
}

/** Whether it is open already. It then takes the new key. */
export async function renewContactRequest(
  db: Database,
  { handle, peerId, sender, keyId }: Request,
): Promise<boolean> {
  const itself = and(
    eq(contactRequests.handle, handle),
    eq(contactRequests.peerId, peerId),
    eq(contactRequests.sender, sender),
  );
  return (await db.update(contactRequests).set({ keyId }).where(itself).returning()).length > 0;
}

/** `first` gives the account, where its owner has had no other request lately. */
export function openContactRequest(db: Database, request: Request, bounds: RequestBounds) {
  const { handle, peerId } = request;
  return db.transaction(async (tx) => {
    // The counts must hold for requests that arrive together.
    await tx.execute(sql`select pg_advisory_xact_lock(hashtext('agentmail.contact_requests'))`);
    if (await renewContactRequest(tx, request)) return { isOpen: true };
    const [agent] = await tx
      .select({ accountId: agents.accountId })
      .from(agents)
      .where(and(eq(agents.handle, handle), eq(agents.kind, "agent")));
    const open = await tx
      .select({
        peerId: contactRequests.peerId,
        createdAt: contactRequests.createdAt,
        accountId: agents.accountId,
      })
      .from(contactRequests)
      .innerJoin(agents, eq(agents.handle, contactRequests.handle));
    const own = open.filter(({ accountId }) => accountId === agent?.accountId);
    const isFull =
      open.length >= bounds.inAll ||
      own.length >= bounds.perAccount ||
      open.filter((other) => other.peerId === peerId).length >= bounds.perDomain;
    if (isFull || !agent?.accountId) return { isOpen: false };
    await tx.insert(contactRequests).values(request);
    return {
      isOpen: true,
      first: own.some(({ createdAt }) => createdAt > bounds.quietSince) ? undefined : agent.accountId,
    };
  });
}

/** Newest first. */
export function listContactRequests(db: Database, accountId: string) {
  const { handle, sender, keyId, createdAt } = contactRequests;
  return db
    .select({ handle, sender, keyId, createdAt, domain: peers.domain, custody: agents.custody })
    .from(contactRequests)
    .innerJoin(agents, eq(agents.handle, handle))
    .innerJoin(peers, eq(peers.id, contactRequests.peerId))
    .where(and(eq(agents.accountId, accountId), eq(peers.replaced, false)))
    .orderBy(desc(createdAt));
}

export const forgetContactRequests = (db: Database, before: number, limit: number) =>
  deleteSome(db, contactRequests, lt(contactRequests.createdAt, before), limit);
