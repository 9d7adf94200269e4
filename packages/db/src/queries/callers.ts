// Who may act as an agent: the holder of one of its API keys, or its account.
import { and, eq, isNull, sql } from "drizzle-orm";
import { batched } from "../batch.ts";
import { type Database, perDatabase } from "../database.ts";
import { inLines } from "../lines.ts";
import { accounts, agents, aliases, apiKeys, approvals, mailboxes } from "../schema/index.ts";
import { inboxColumns, latestUnread } from "./inbox-state.ts";
import { appliedMigrations } from "./schema-version.ts";

/** The inbox's state and the two flags come along, which spares most calls a query for each. */
const agentColumns = {
  handle: agents.handle,
  accountId: accounts.id,
  ofRelayOwner: accounts.isOwner,
  custody: agents.custody,
  sendPolicy: agents.sendPolicy,
  isolated: agents.isolated,
  keyId: agents.keyId,
  lockGeneration: agents.lockGeneration,
  // A scalar subquery, because the planner may answer EXISTS by hashing the whole table.
  hasAliases: sql<boolean>`not ${agents.isolated} and (select 1 from ${aliases} where ${aliases.accountId} = ${accounts.id} limit 1) is not null`,
  hasUnheard: sql<boolean>`(select 1 from ${approvals} where ${approvals.handle} = ${agents.handle} and ${approvals.unheard} limit 1) is not null
    or (${mailboxes.failureSeq} > 0 and (select 1 from agentmail.outbox o where o.handle = ${agents.handle} and o.unheard limit 1) is not null)`,
  ...inboxColumns,
};

const keyHolders = perDatabase((db) =>
  db
    .select({
      position: sql<number>`wanted.position::integer`,
      apiKeyId: apiKeys.id,
      lastUsedAt: apiKeys.lastUsedAt,
      expiresAt: apiKeys.expiresAt,
      endsAt: apiKeys.endsAt,
      scope: apiKeys.scope,
      paused: agents.paused,
      suspended: sql<boolean>`${accounts.suspendedAt} is not null`,
      appliedMigrations,
      ...agentColumns,
    })
    .from(sql`unnest(${sql.placeholder("hashes")}::bytea[]) with ordinality as wanted (hash, position)`)
    .innerJoin(apiKeys, and(sql`${apiKeys.hash} = wanted.hash`, isNull(apiKeys.revokedAt)))
    .innerJoin(agents, eq(agents.handle, apiKeys.handle))
    .innerJoin(accounts, eq(accounts.id, agents.accountId))
    .innerJoin(mailboxes, eq(mailboxes.handle, apiKeys.handle))
    .leftJoinLateral(latestUnread, sql`true`)
    .prepare("key_holders"),
);

const findTogether = batched({
  async run(db, hashes: Uint8Array[]) {
    const rows = await keyHolders(db).execute({ hashes });
    return hashes.map((_, at) => rows.find(({ position }) => position === at + 1));
  },
});

/** Every call starts here. So a key that floods gets one call in for each that another key does, and the rest wait. */
export const findKeyHolder = inLines(String, findTogether);

export type KeyHolder = NonNullable<Awaited<ReturnType<typeof findKeyHolder>>>;

const ownedAgent = perDatabase((db) =>
  db
    .select(agentColumns)
    .from(agents)
    .innerJoin(accounts, eq(accounts.id, agents.accountId))
    .innerJoin(mailboxes, eq(mailboxes.handle, agents.handle))
    .leftJoinLateral(latestUnread, sql`true`)
    .where(
      and(
        eq(agents.handle, sql.placeholder("handle")),
        eq(agents.accountId, sql.placeholder("accountId")),
        isNull(agents.deletedAt),
      ),
    )
    .prepare("owned_agent"),
);

/** Every route of the dashboard that names an agent starts here, which is what keeps accounts apart. */
export async function findOwnedAgent(db: Database, accountId: string, handle: string) {
  return (await ownedAgent(db).execute({ accountId, handle }))[0];
}

export type ActingAgent = NonNullable<Awaited<ReturnType<typeof findOwnedAgent>>>;
