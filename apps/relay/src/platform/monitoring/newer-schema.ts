// A newer release may migrate the database under a running relay. What this one then wrote could be wrong, so it stops.
import { countAppliedMigrations, isRefusedStatement, MIGRATIONS } from "@agentmail/db";
import { MailError } from "@agentmail/protocol";
import type { MiddlewareHandler } from "hono";
import type { RelayParts } from "../relay.ts";

type Checked = Pick<RelayParts, "db" | "log" | "isEmbedded">;

/** Their key's or token's look-up makes the check, and so does the health route's own query. */
const CHECKED_ELSEWHERE = /^\/v1\/(tools|post|approvals|bridge|health)(\/|$)/;
/** The rest is the dashboard's files, the OpenAPI document and OAuth's discovery, which need no database. */
const USES_DATABASE = /^\/(v1\/(?!openapi)|oauth\/(register|token|revoke)|metrics)/;

const newerSchema = () =>
  new MailError(
    "UNAVAILABLE",
    "A newer release has upgraded this relay's database, so this relay serves no more calls. No mail is lost. Try again shortly; if it lasts, the relay's operator has to upgrade the relay.",
    5,
  );

/** Nothing is remembered, so the relay serves again if its database is restored. */
function isNewerSchema({ log }: Checked, migrations: number): boolean {
  const isNewer = migrations > MIGRATIONS;
  const advice = `A newer release has upgraded the database (it has ${migrations} migrations, this release ${MIGRATIONS}), so this relay refuses all calls. Upgrade it.`;
  log.standingWarning("schema.newer", isNewer ? advice : undefined);
  return isNewer;
}

/** Work that no request began asks this before it writes. Only its own relay can open an embedded database. */
export async function hasNewerSchema(relay: Checked): Promise<boolean> {
  return !relay.isEmbedded && isNewerSchema(relay, await countAppliedMigrations(relay.db));
}

export async function requireKnownSchema(relay: Checked): Promise<void> {
  if (await hasNewerSchema(relay)) throw newerSchema();
}

/** For a credential's look-up that also counts the migrations. Where it finds nobody or fails, a newer schema may be the reason. */
export async function checkedLookUp<Found extends { appliedMigrations: number }>(
  relay: Checked,
  lookUp: Promise<Found | undefined>,
): Promise<Found | undefined> {
  const found = await lookUp.catch(async (error) => {
    if (isRefusedStatement(error)) await requireKnownSchema(relay);
    throw error;
  });
  if (!found) await requireKnownSchema(relay);
  else if (isNewerSchema(relay, found.appliedMigrations)) throw newerSchema();
  return found;
}

/** A new route under /v1 is checked unless it is listed above. */
export const schemaCheck =
  (relay: Checked): MiddlewareHandler =>
  async ({ req: { path } }, next) => {
    if (USES_DATABASE.test(path) && !CHECKED_ELSEWHERE.test(path)) await requireKnownSchema(relay);
    await next();
  };
