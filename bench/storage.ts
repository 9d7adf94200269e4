// What mail costs the disk, and what the purge costs other callers.
import { randomBytes } from "node:crypto";
import { DAY, HOUR } from "@agentmail/protocol";
import postgres from "postgres";
import { clockAt } from "../test/support/processes.ts";
import { BODY, clientOf, inParallel } from "./load.ts";
import { timed } from "./measures.ts";
import { onPostgres, type Undo } from "./on-postgres.ts";
import { type BenchSettings, benchSettings, createAgents, startMeasuredRelay } from "./relay.ts";

const ECHOES = 50;
const MESSAGES = 6_000;
const AGENTS = 20;

const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;

async function databaseBytes(url: string, { ADMIN_TOKEN }: BenchSettings): Promise<number> {
  const metrics = await (await fetch(`${url}/metrics`, { headers: { authorization: ADMIN_TOKEN } })).text();
  return Number(/^agentmail_database_bytes (\d+)/m.exec(metrics)?.[1]);
}

async function churn(name: string, url: string, env: BenchSettings, undo: Undo): Promise<void> {
  const { ok } = clientOf(url, undo);
  const [key = ""] = await createAgents(url, env, 1, { prefix: "churner" });
  const attachments = [{ name: "noise.bin", base64: randomBytes(1_000_000).toString("base64") }];
  const before = await databaseBytes(url, env);
  let most = before;
  for (let round = 0; round < ECHOES; round++) {
    const { _inbox } = await ok(key, "send_message", { to: "echo", subject: "x", body: "x", attachments });
    most = Math.max(most, await databaseBytes(url, env));
    await ok(key, "delete_message", { id: _inbox.latest.id });
  }
  console.log(
    `${name}: ${ECHOES} files of 1 MB to echo grew the database by at most ${megabytes(most - before)}`,
  );
}

/** Each agent writes to the next. With `cleanUp`, that one reads the message, and both delete it. */
async function converse(url: string, env: BenchSettings, undo: Undo, cleanUp: boolean): Promise<string[]> {
  const { ok } = clientOf(url, undo);
  const keys = await createAgents(url, env, AGENTS);
  await inParallel(MESSAGES, 8, async (at) => {
    const next = (at + 1) % AGENTS;
    const [sender = "", reader = ""] = [keys[at % AGENTS], keys[next]];
    const { id } = await ok(sender, "send_message", { to: `agent-${next}`, subject: "x", body: BODY });
    if (!cleanUp) return;
    await ok(reader, "read_message", { id });
    for (const holder of [reader, sender]) await ok(holder, "delete_message", { id });
  });
  return keys;
}

async function auditLog(url: string, env: BenchSettings, undo: Undo): Promise<void> {
  const sql = postgres(env.DATABASE_URL, { max: 1 });
  undo.push(() => sql.end());
  async function size(): Promise<number> {
    const [row] = await sql`select sum(pg_total_relation_size(oid)) as bytes from pg_class
      where relnamespace = 'agentmail'::regnamespace and relkind = 'r' and relname like 'audit%'`;
    return Number(row?.bytes);
  }
  const before = await size();
  await converse(url, env, undo, true);
  const each = Math.round(((await size()) - before) / MESSAGES);
  console.log(`audit log: ${each} bytes for a message that is sent, read and deleted by both`);
}

async function embeddedPurge(env: BenchSettings, key: string, undo: Undo): Promise<void> {
  const startAfter = (ms: number) => startMeasuredRelay({ ...env, ...clockAt(Date.now() + ms) }, undo);
  // The first start after so long a gap only begins the day's pause.
  await (await startAfter(61 * DAY)).stop();
  const { url, output } = await startAfter(62 * DAY + HOUR);
  const { ok } = clientOf(url, undo);
  const waits: number[] = [];
  const deadline = performance.now() + 300_000;
  while (!output.stderr.includes("purge.done")) {
    if (performance.now() > deadline) throw new Error(`The purge did not finish:\n${output.stderr}`);
    waits.push(await timed(() => ok(key, "keychain_status", {})));
  }
  const copies = /"expired_copies":(\d+)/.exec(output.stderr)?.[1];
  const seconds = waits.reduce((sum, ms) => sum + ms, 0) / 1000;
  console.log(
    `embedded: the purge of ${copies} copies took ${seconds.toFixed(1)} s, and the slowest of ${waits.length} calls beside it ${Math.round(Math.max(...waits))} ms`,
  );
}

await onPostgres(async (databaseUrl, undo) => {
  const hosted = benchSettings(databaseUrl, undo);
  const first = await startMeasuredRelay(hosted, undo);
  await churn("Postgres", first.url, hosted, undo);
  await auditLog(first.url, hosted, undo);
  await first.stop();

  const embedded = benchSettings("", undo);
  const second = await startMeasuredRelay(embedded, undo);
  await churn("embedded", second.url, embedded, undo);
  const [key = ""] = await converse(second.url, embedded, undo, false);
  await second.stop();
  await embeddedPurge(embedded, key, undo);
});
