import { sql } from "drizzle-orm";
import { type Database, selectOne } from "../database.ts";

/** What hosts count against a plan. */
export const databaseBytes = sql`pg_database_size(current_database())`.mapWith(Number);

export async function measureDatabase(db: Database): Promise<number> {
  return (await selectOne(db, { databaseBytes })).databaseBytes;
}

export function describeServer(db: Database) {
  return selectOne(db, {
    version: sql<string>`split_part(current_setting('server_version'), ' ', 1)`,
    // Neon has the first two off, and keeps a commit safe in its own storage service.
    unsafeSettings: sql<string[]>`array(
      select name from unnest(array['fsync', 'full_page_writes', 'synchronous_commit']) as name
      where current_setting(name) = 'off'
        and (name = 'synchronous_commit' or current_setting('neon.timeline_id', true) is null))`,
    now: sql`extract(epoch from clock_timestamp()) * 1000`.mapWith(Number),
    // Everyone, and the roles through which Supabase's and Neon's own APIs reach a database.
    exposedTo: sql<string[]>`array(select role from (
        select 'public' union select rolname::text from pg_roles where rolname in ('anon', 'anonymous', 'authenticated')
      ) as roles (role) where has_schema_privilege(role, 'agentmail', 'usage') order by role)`,
  });
}
