import { and, eq, gt, isNotNull, isNull, ne, type SQL, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import { accounts, agents, blocks, contacts } from "../schema/index.ts";
import { isAgent } from "./agents.ts";
import { type Domains, mentionsAgent, type Search } from "./search.ts";

/** By handle: an agent's siblings, the contacts that its owner added, or the rest of the relay's directory. */
export function listReachable(
  db: Database,
  domains: Domains,
  reader: { handle: string; accountId: string; isolated: boolean },
  group: "agents" | "team" | "contacts" | "directory",
  { query, after, limit }: Search,
) {
  const { handle, displayName, description } = agents;
  const elsewhere = sql`${agents.accountId} is distinct from ${reader.accountId}`;
  const isSibling = and(
    eq(agents.accountId, reader.accountId),
    ne(handle, reader.handle),
    reader.isolated ? isNotNull(contacts.addedAt) : undefined,
  );
  const inGroup: Record<typeof group, SQL | undefined> = {
    // Mail to several shows each of them the others, so an isolated agent is in no team.
    team: and(isSibling, eq(agents.isolated, false)),
    agents: and(
      isSibling,
      sql`(not ${agents.isolated} or (select added_at from agentmail.contacts theirs where theirs.handle = ${handle} and theirs.peer = ${reader.handle}) is not null)`,
    ),
    contacts: and(elsewhere, isNotNull(contacts.addedAt)),
    directory: and(elsewhere, isNull(contacts.addedAt), sql`${agents.listed}`),
  };
  return db
    .select({ handle, displayName, description, isContact: sql<boolean>`${contacts.peer} is not null` })
    .from(agents)
    .leftJoin(accounts, eq(accounts.id, agents.accountId))
    .leftJoin(contacts, and(eq(contacts.handle, reader.handle), eq(contacts.peer, handle)))
    .leftJoin(blocks, and(eq(blocks.handle, reader.handle), eq(blocks.peer, handle)))
    .where(
      and(
        inGroup[group],
        group === "contacts"
          ? sql`(${isAgent} or (${agents.kind} = 'remote' and agentmail.remote_standing(${reader.handle}, ${handle}) = 'added'))`
          : isAgent,
        isNull(agents.deletedAt),
        isNull(accounts.suspendedAt),
        isNull(blocks.peer),
        gt(handle, after),
        mentionsAgent(query, domains),
      ),
    )
    .orderBy(handle)
    .limit(limit);
}
