// Each SQL function has one file, with its current text and its triggers. Migrations change only tables and data.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "drizzle-orm";
import { type Database, runEach, selectOne } from "./database.ts";

/** A function whose parameters changed cannot be replaced in place. Its triggers go too, and its file makes them again. */
const DROP_FUNCTIONS = sql`
  select format('drop function %s cascade', oid::regprocedure) as statement from pg_proc
  where pronamespace = 'agentmail'::regnamespace`;

/** Call it with the migrations' lock. It writes nothing where the database already has these texts. */
export async function installFunctions(tx: Database, folder: string): Promise<void> {
  const texts = readdirSync(folder)
    .filter((name) => name.endsWith(".sql"))
    .sort()
    .map((name) => readFileSync(join(folder, name), "utf8"));
  const digest = createHash("sha256").update(texts.join("\0")).digest("hex");
  const { installed } = await selectOne(tx, {
    installed: sql<string | null>`obj_description('agentmail.migrations'::regclass, 'pg_class')`,
  });
  if (installed === digest) return;

  await runEach(tx, DROP_FUNCTIONS);
  for (const statement of texts.flatMap((text) => text.split("--> statement-breakpoint")))
    await tx.execute(sql.raw(statement));
  await tx.execute(sql.raw(`comment on table agentmail.migrations is '${digest}'`));
}
