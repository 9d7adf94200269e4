import { and, eq, gt, inArray, isNull, notBetween, notInArray, sql } from "drizzle-orm";
import { type Database, perDatabase } from "../database.ts";
import { toTimestamp } from "../schema/columns.ts";
import { accounts, agents, bridgeGrants, bridges, keyEpochs, passkeys } from "../schema/index.ts";
import { lockAccount } from "./accounts.ts";
import { isAgent, type StoredKeys, updateAgent } from "./agents.ts";
import { type Author, appendAudit } from "./audit.ts";
import { appliedMigrations } from "./schema-version.ts";

export type BridgeRow = typeof bridges.$inferSelect;
type Grant = Omit<typeof bridgeGrants.$inferSelect, "bridge">;
type Owned = Pick<BridgeRow, "handle" | "accountId">;

const owned = ({ handle, accountId }: Owned) =>
  and(eq(bridges.handle, handle), eq(bridges.accountId, accountId));

/** Call it in a transaction. */
export async function insertBridge(
  tx: Database,
  author: Author,
  bridge: Owned & Pick<BridgeRow, "name" | "tokenHash" | "pinnedPasskeys">,
  { epoch, ...keys }: StoredKeys,
): Promise<void> {
  const { handle, accountId } = bridge;
  const createdAt = author.now;
  await tx.insert(agents).values({ ...keys, handle, kind: "bridge", custody: "local", createdAt });
  await tx.insert(keyEpochs).values({ ...epoch, handle });
  await tx.insert(bridges).values({ ...bridge, createdAt, lastContactAt: createdAt });
  await appendAudit(tx, author, { action: "bridge.pair", accountId, target: handle, name: bridge.name });
}

const bridgeByToken = perDatabase((db) =>
  db
    .select({ bridge: bridges, suspendedAt: accounts.suspendedAt, appliedMigrations })
    .from(bridges)
    .innerJoin(accounts, eq(accounts.id, bridges.accountId))
    .where(eq(bridges.tokenHash, sql.placeholder("hash")))
    .prepare("bridge_by_token"),
);

export async function findBridgeByToken(db: Database, hash: Uint8Array) {
  return (await bridgeByToken(db).execute({ hash }))[0];
}

export async function listBridges(db: Database, accountId: string) {
  const found = await db
    .select({ bridge: bridges, keyId: agents.keyId })
    .from(bridges)
    .innerJoin(agents, eq(agents.handle, bridges.handle))
    .where(eq(bridges.accountId, accountId))
    .orderBy(bridges.createdAt);
  return found.map(({ bridge, keyId }) => ({ ...bridge, keyId }));
}

export function listGrantsOf(db: Database, handles: string[]) {
  return db
    .select()
    .from(bridgeGrants)
    .where(inArray(bridgeGrants.bridge, handles))
    .orderBy(bridgeGrants.agent);
}

const grantOfAgent = perDatabase((db) =>
  db
    .select({ bridge: bridgeGrants.bridge, toolsets: bridgeGrants.toolsets })
    .from(bridgeGrants)
    .where(eq(bridgeGrants.agent, sql.placeholder("agent")))
    .prepare("grant_of_agent"),
);

export async function findBridgeGrant(db: Database, agent: string) {
  return (await grantOfAgent(db).execute({ agent }))[0];
}

/** An account's agents by handle, each with the bridge that serves it. */
export function listGrantable(db: Database, accountId: string, after: string, limit: number) {
  return db
    .select({ handle: agents.handle, bridge: bridgeGrants.bridge })
    .from(agents)
    .leftJoin(bridgeGrants, eq(bridgeGrants.agent, agents.handle))
    .where(and(eq(agents.accountId, accountId), isAgent, isNull(agents.deletedAt), gt(agents.handle, after)))
    .orderBy(agents.handle)
    .limit(limit);
}

export async function updateBridge(db: Database, bridge: Owned, change: Partial<BridgeRow>) {
  return (await db.update(bridges).set(change).where(owned(bridge)).returning()).length > 0;
}

/** Makes these the bridge's grants, and has each agent that was free ask for approval. Returns the agents that it cannot have. */
export function replaceGrants(db: Database, author: Author, bridge: Owned, wanted: Grant[]) {
  const names = wanted.map(({ agent }) => agent);
  return db.transaction(async (tx) => {
    // A change of policy takes the same lock, and deleting an agent updates its row.
    await lockAccount(tx, bridge.accountId);
    const candidates = await tx
      .select({ handle: agents.handle, sendPolicy: agents.sendPolicy })
      .from(agents)
      .where(
        and(
          eq(agents.accountId, bridge.accountId),
          isAgent,
          isNull(agents.deletedAt),
          inArray(agents.handle, names),
        ),
      )
      .for("share");
    const granted = await tx.select().from(bridgeGrants).where(inArray(bridgeGrants.agent, names));
    const audit = (action: string, handle: string) =>
      appendAudit(tx, author, { action, handle, target: bridge.handle });

    const refused = [];
    for (const { agent, toolsets } of wanted) {
      const { sendPolicy } = candidates.find(({ handle }) => handle === agent) ?? {};
      const grant = granted.find((other) => other.agent === agent);
      if (!sendPolicy || (grant && grant.bridge !== bridge.handle)) {
        refused.push(agent);
        continue;
      }
      if (String(grant?.toolsets) === String(toolsets)) continue;
      await tx
        .insert(bridgeGrants)
        .values({ agent, toolsets, bridge: bridge.handle })
        .onConflictDoUpdate({ target: bridgeGrants.agent, set: { toolsets } });
      await audit("bridge.grant", agent);
      if (sendPolicy !== "free") continue;
      const event = { handle: agent, action: "agent.policy_new_contacts" };
      await updateAgent(tx, author, event, { sendPolicy: "new_contacts" });
    }
    const dropped = await tx
      .delete(bridgeGrants)
      .where(and(eq(bridgeGrants.bridge, bridge.handle), notInArray(bridgeGrants.agent, names)))
      .returning();
    for (const { agent } of dropped) await audit("bridge.withdraw", agent);
    return refused;
  });
}

/** Its token and grants end at once. Its public keys stay, so that the mail that it delivered still verifies. */
export function deleteBridge(db: Database, author: Author, bridge: Owned): Promise<boolean> {
  return db.transaction(async (tx) => {
    const { handle, accountId } = bridge;
    const [revoked] = await tx.delete(bridges).where(owned(bridge)).returning();
    if (!revoked) return false;
    await tx.update(agents).set({ deletedAt: author.now }).where(eq(agents.handle, handle));
    await appendAudit(tx, author, { action: "bridge.revoke", accountId, target: handle, name: revoked.name });
    return true;
  });
}

/** The accounts with a bridge whose last contact is not between the two times. Each silence is given once. */
export async function takeNewlySilent(db: Database, since: number, until: number): Promise<string[]> {
  const silent = await db
    .update(bridges)
    .set({ silenceTold: true })
    .where(and(notBetween(bridges.lastContactAt, since, until), eq(bridges.silenceTold, false)))
    .returning({ accountId: bridges.accountId });
  return [...new Set(silent.map(({ accountId }) => accountId))];
}

type CheckIn = Pick<
  BridgeRow,
  "handle" | "lastContactAt" | "mailAccounts" | "lapsed" | "troubled" | "pinnedPasskeys" | "runningAt"
>;

const given = (name: keyof CheckIn) => sql`${sql.placeholder(name)}`;

const checkIn = perDatabase((db) =>
  db
    .update(bridges)
    .set({
      lastContactAt: given("lastContactAt"),
      runningAt: sql`coalesce(${given("runningAt")}::timestamptz, ${bridges.runningAt})`,
      silenceTold: false,
      mailAccounts: given("mailAccounts"),
      lapsed: given("lapsed"),
      troubled: given("troubled"),
      pinnedPasskeys: given("pinnedPasskeys"),
    })
    .where(eq(bridges.handle, given("handle")))
    .returning({
      grants: sql<Grant[] | null>`(select json_agg(json_build_object('agent', agent, 'toolsets', toolsets))
        from ${bridgeGrants} where bridge = bridges.handle)`,
      passkeys: sql<string[]>`array(select credential_id
        from ${passkeys} where account_id = bridges.account_id order by created_at)`,
    })
    .prepare("check_in"),
);

/** Gives the bridge's grants, and its account's credential ids. It is one query, because it runs twice a minute for ever. */
export async function recordCheckIn(db: Database, report: CheckIn) {
  const [row] = await checkIn(db).execute({
    ...report,
    lastContactAt: toTimestamp(report.lastContactAt),
    runningAt: report.runningAt === null ? null : toTimestamp(report.runningAt),
  });
  return { grants: row?.grants ?? [], passkeys: row?.passkeys ?? [] };
}
