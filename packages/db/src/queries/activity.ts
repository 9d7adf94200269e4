import { and, desc, eq, gte, inArray, lt, lte, sql } from "drizzle-orm";
import type { Database } from "../database.ts";
import {
  AUDIT_BLOCK_IDS,
  accounts,
  accountTokens,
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

const { action } = auditSources;
const subject = sql`split_part(${action}, '.', 1)`;

/** A key is pinned at first sight, by nobody's choice. Older rows give the person who happened to be reading. */
const actor = sql<string>`case when ${action} = 'key.pin' and ${auditSources.actor} like 'account:%'
  then 'relay' else ${auditSources.actor} end`;

const idIn = (kind: string) =>
  sql`case when ${actor} like ${`${kind}:%`} then split_part(${actor}, ':', 2)::uuid end`;

const isNamed = sql`${subject} in ('passkey', 'identity', 'invitation', 'bridge')`;
const target = sql<string | null>`coalesce(${auditEvents.messageId}::text,
  case when ${isNamed} then split_part(${auditEvents.target}, ' ', 1) else ${auditEvents.target} end)`;

/** From the target's row while there is one, and then from the event. */
const targetName = sql<string | null>`coalesce(
  case
    when ${subject} in ('api_key', 'oauth') then (select name from agentmail.api_keys t where t.id = ${target}::uuid)
    when ${subject} = 'token' then (select name from agentmail.account_tokens t where t.id = ${target}::uuid)
    when ${subject} = 'oversight' then (select name from agentmail.accounts t where t.id = ${target}::uuid)
    when ${subject} = 'passkey' then (select name from agentmail.passkeys t where t.id = ${target}::uuid)
    when ${subject} = 'identity' then (select label from agentmail.identities t where t.id = ${target}::uuid)
    when ${subject} = 'invitation' then (select note from agentmail.invitations t where t.id = ${target}::uuid)
    when ${subject} = 'bridge' then (select name from agentmail.bridges t where t.handle = ${target})
  end,
  case when ${isNamed} then substring(${auditEvents.target} from ' (.*)') end)`;

const keyHint = sql<string | null>`case when ${subject} = 'api_key'
  then (select hint from agentmail.api_keys t where t.id = ${target}::uuid) end`;

/** Newest first. A page may be short, or empty, and still have a `nextBefore`. */
export async function listActivity(
  db: Database,
  accountId: string,
  { handle, subjects, actors, since, until }: ActivityFilter,
  { before, limit }: { before?: number; limit: number },
) {
  const { id, at } = auditEvents;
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
      ...{ id, at, actor, action, target, targetName, keyHint, peers, handle: auditSources.handle },
      actorName: sql<string | null>`coalesce(${apiKeys.name}, ${accounts.name}, ${accountTokens.name})`,
    })
    .from(auditEvents)
    .innerJoin(auditSources, eq(auditSources.id, auditEvents.source))
    .leftJoin(apiKeys, eq(apiKeys.id, sql`coalesce(${idIn("key")}, ${idIn("app")})`))
    .leftJoin(accounts, eq(accounts.id, idIn("account")))
    .leftJoin(accountTokens, eq(accountTokens.id, idIn("token")))
    .where(
      and(
        remaining,
        eq(auditSources.accountId, accountId),
        floor && gte(block, floor.block),
        handle ? sql`(${auditSources.handle} = ${handle} or ${handle} = any(${peers}))` : undefined,
        subjects && inArray(subject, [...subjects]),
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
