// Clears away what was stamped while a clock was ahead.
import { and, gt, isNotNull, isNull } from "drizzle-orm";
import type { Database } from "../database.ts";
import {
  accounts,
  apiKeys,
  invitations,
  loginLinks,
  oauthGrants,
  pairings,
  passkeys,
  sessions,
} from "../schema/index.ts";

type Credential =
  "session" | "link" | "invitation" | "pairing" | "oauthCode" | "accessToken" | "refreshToken";

/** `horizon` is the latest right stamp, and `lifeMs` says how far past it each credential may end. */
export async function mendFutureStamps(
  db: Database,
  { now, horizon }: { now: number; horizon: number },
  lifeMs: Record<Credential, number>,
): Promise<void> {
  // These are refused already, but would work when their day came.
  for (const [table, life] of [
    [sessions, lifeMs.session],
    [loginLinks, lifeMs.link],
    [invitations, lifeMs.invitation],
    [pairings, lifeMs.pairing],
  ] as const)
    await db.delete(table).where(gt(table.expiresAt, horizon + life));
  await db
    .update(apiKeys)
    .set({ expiresAt: now })
    .where(gt(apiKeys.expiresAt, horizon + lifeMs.accessToken));
  await db
    .update(oauthGrants)
    .set({ expiresAt: now + lifeMs.refreshToken })
    .where(and(gt(oauthGrants.expiresAt, horizon + lifeMs.refreshToken), isNotNull(oauthGrants.familyHash)));
  await db
    .update(oauthGrants)
    .set({ expiresAt: now })
    .where(and(gt(oauthGrants.expiresAt, horizon + lifeMs.oauthCode), isNull(oauthGrants.familyHash)));

  for (const table of [apiKeys, passkeys])
    await db.update(table).set({ lastUsedAt: now }).where(gt(table.lastUsedAt, horizon));
  await db.update(accounts).set({ lastSignInAt: now }).where(gt(accounts.lastSignInAt, horizon));
}
