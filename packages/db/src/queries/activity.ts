import { and, desc, eq, gte, inArray, lt, lte, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/pg-core";
import type { Database } from "../database.ts";
import {
  AUDIT_BLOCK_IDS,
  accounts,
  apiKeys,
  auditBlockOf,
  auditEvents,
  auditSources,
} from "../schema/index.ts";

export interface ActivityFilter {
  /** An agent that acted, or was named. */
  handle?: string;
  /** What actions may start with, up to their dot. */
  subjects?: readonly string[];
  /** What actors may start with, up to their colon. */
  actors?: readonly string[];
  since?: number;
  until?: number;
}

/** A filter that matches little would otherwise read an account's whole log in one request. */
const MOST_SCANNED = 20_000;

/** A cursor comes from a request, and may be far beyond any id. */
const blockNumber = (id: number) => Math.min(Math.floor(id / AUDIT_BLOCK_IDS), 2 ** 31 - 1);

const overseen = alias(accounts, "overseen");

const idIn = (kind: string) =>
  sql`case when ${auditSources.actor} like ${`${kind}:%`} then split_part(${auditSources.actor}, ':', 2)::uuid end`;

/** Newest first. A page may be short, or empty, and still have a `nextBefore`. */
export async function listActivity(
  db: Database,
  accountId: string,
  { handle, subjects, actors, since, until }: ActivityFilter,
  { before, limit }: { before?: number; limit: number },
) {
  const { id, at } = auditEvents;
  const { actor, action } = auditSources;
  const target = sql<string | null>`coalesce(${auditEvents.messageId}::text, ${auditEvents.target})`;
  const peers = sql<string[] | null>`string_to_array(${auditEvents.peers}, ',')`;
  const block = auditBlockOf(sql`${id}`);
  const remaining = and(
    eq(auditEvents.accountTag, sql`agentmail.account_tag(${accountId})`),
    before === undefined ? undefined : and(lte(block, blockNumber(before)), lt(id, before)),
  );
  const [floor] = await db
    .select({ block: block.mapWith(Number) })
    .from(auditEvents)
    .where(remaining)
    .orderBy(desc(block))
    .offset(MOST_SCANNED)
    .limit(1);

  const found = await db
    .select({
      ...{ id, at, actor, action, target, peers, handle: auditSources.handle },
      targetName: overseen.name,
      actorName: sql<string | null>`coalesce(${apiKeys.name}, ${accounts.name})`,
    })
    .from(auditEvents)
    .innerJoin(auditSources, eq(auditSources.id, auditEvents.source))
    .leftJoin(apiKeys, eq(apiKeys.id, sql`coalesce(${idIn("key")}, ${idIn("app")})`))
    .leftJoin(accounts, eq(accounts.id, idIn("account")))
    .leftJoin(overseen, eq(overseen.id, sql`case when ${action} like 'oversight.%' then ${target}::uuid end`))
    .where(
      and(
        remaining,
        eq(auditSources.accountId, accountId),
        floor && gte(block, floor.block),
        handle ? sql`(${auditSources.handle} = ${handle} or ${handle} = any(${peers}))` : undefined,
        subjects && inArray(sql`split_part(${action}, '.', 1)`, [...subjects]),
        actors && inArray(sql`split_part(${actor}, ':', 1)`, [...actors]),
        since === undefined ? undefined : gte(at, since),
        until === undefined ? undefined : lt(at, until),
      ),
    )
    .orderBy(desc(block), desc(id))
    .limit(limit + 1);
  const entries = found.slice(0, limit);
  const nextBefore = found.length > limit ? entries.at(-1)?.id : floor && floor.block * AUDIT_BLOCK_IDS;
  return { entries, nextBefore: nextBefore || null };
}
