import { and, eq, gt, isNull, sql } from "drizzle-orm";
import { batched } from "../batch.ts";
import { type Database, perDatabase } from "../database.ts";
import { accounts, agents, keyEpochs } from "../schema/index.ts";
import { type Domains, mentionsAgent, type Search } from "./search.ts";

const epochsOfAgents = perDatabase((db) =>
  db
    .select({
      agent: {
        handle: agents.handle,
        displayName: agents.displayName,
        description: agents.description,
        custody: sql<
          typeof agents.$inferSelect.custody
        >`coalesce(${agents.remoteCustody}, ${agents.custody})`,
        createdAt: agents.createdAt,
        deleted: sql<boolean>`${agents.deletedAt} is not null`,
      },
      epoch: {
        version: keyEpochs.version,
        epoch: keyEpochs.epoch,
        encPub: keyEpochs.encPub,
        signPub: keyEpochs.signPub,
        selfSignature: keyEpochs.selfSignature,
        succession: keyEpochs.succession,
      },
    })
    .from(agents)
    .innerJoin(keyEpochs, eq(keyEpochs.handle, agents.handle))
    .where(sql`${agents.handle} = any(${sql.placeholder("handles")})`)
    .orderBy(keyEpochs.epoch)
    .prepare("epochs_of_agents"),
);

/** The public face of each agent that ever existed, with its epochs oldest first. */
export const lookUpAgents = batched({
  async run(db, lists: (readonly string[])[]) {
    const rows = await epochsOfAgents(db).execute({ handles: lists.flat() });
    type Row = (typeof rows)[number];
    const entries = new Map<string, Row["agent"] & { epochs: Row["epoch"][] }>();
    for (const { agent, epoch } of rows) {
      const entry = entries.get(agent.handle) ?? { ...agent, epochs: [] };
      entry.epochs.push(epoch);
      entries.set(agent.handle, entry);
    }
    return lists.map((handles) => handles.flatMap((handle) => entries.get(handle) ?? []));
  },
});

/** The agents that chose to be listed, by handle. */
export function searchDirectory(db: Database, domains: Domains, { query, after, limit }: Search) {
  const { handle, displayName, description, keyId, listed } = agents;
  return db
    .select({ handle, displayName, description, keyId, account: accounts.name })
    .from(agents)
    .innerJoin(accounts, eq(accounts.id, agents.accountId))
    .where(
      and(
        sql`${listed}`,
        isNull(accounts.suspendedAt),
        gt(handle, after),
        mentionsAgent(query, domains, accounts.name),
      ),
    )
    .orderBy(handle)
    .limit(limit);
}
