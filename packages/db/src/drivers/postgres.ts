import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { drizzle } from "drizzle-orm/postgres-js";
import postgres from "postgres";
import type { Broadcast, Connection } from "../database.ts";
import { inSnapshotTransaction } from "../snapshot/cursors.ts";
import { openLingeringSocket } from "./pooler-socket.ts";

/** With the second that a cancellation may take, a caller hears of a silent database within five. */
const TIMEOUT_SECONDS = 3.5;
const SHARING_MS = 150;
const CHANNEL = "agentmail";
/** Longer than the gaps between a waiting agent's calls, and shorter than the five minutes after which Neon hangs up. */
const IDLE_SECONDS = 100;
const ECHO_MS = 1_000;

export interface PostgresOptions {
  /** Puts no time limit on a query, as a migration or a backup needs. */
  longRunning?: boolean;
  /** Whether to keep statements prepared on the server. Default: as the address says, or else true. */
  prepare?: boolean;
  /** Whether a pooler answers at the address. Default: if nothing is prepared. */
  pooled?: boolean;
  max?: number;
}

const isPooled = (url: string, { prepare, pooled }: PostgresOptions) =>
  pooled || prepare === false || /[?&]prepare=false/.test(url);

function openClient(url: string, options: PostgresOptions & { onnotify?(): void }) {
  const { longRunning = false, pooled: _, ...chosen } = options;
  return postgres(url, {
    ...chosen,
    ...(isPooled(url, options) && { socket: openLingeringSocket }),
    // A query that waits for a mailbox's lock would hold up any that were pipelined behind it.
    max_pipeline: 1,
    connect_timeout: longRunning ? 10 : TIMEOUT_SECONDS,
    queue_timeout: longRunning ? 10 : TIMEOUT_SECONDS,
    // Batches go one at a time, so a connection that fell silent would otherwise stall every caller.
    query_timeout: longRunning ? 0 : TIMEOUT_SECONDS,
    cancel_timeout: 1,
    idle_timeout: longRunning ? 0 : IDLE_SECONDS,
    // The driver's own pause grows to 20 seconds, and would outlast the database's return.
    backoff: (attempts) => Math.min(attempts / 10, 1),
    onnotice: () => {},
    connection: { application_name: "agentmail" },
  });
}

/**
 * When `query_timeout` ends a prepared statement that waits for a table's lock, postgres.js 4.3 runs it again with no
 * limit. This cancels that second run. Queries that start close together share one timer.
 */
function cancelOverdueQueries(client: postgres.Sql): void {
  const { unsafe } = client;
  let shared: { signal: AbortSignal; until: number } | undefined;
  client.unsafe = ((...query: Parameters<typeof unsafe>) => {
    const now = performance.now();
    if (!shared || now > shared.until) {
      shared = {
        signal: AbortSignal.timeout(TIMEOUT_SECONDS * 1000 + 2 * SHARING_MS),
        until: now + SHARING_MS,
      };
      setMaxListeners(0, shared.signal);
    }
    return unsafe(...query).signal(shared.signal);
  }) as typeof unsafe;
}

function broadcastOn(client: postgres.Sql, openAnother: () => postgres.Sql): Broadcast {
  return {
    send: async (text) => void (await client`select pg_notify(${CHANNEL}, ${text})`),
    listen({ onMessage, onListening, onLost }) {
      // The driver keeps a client's listening connection open until the client ends.
      const own = openAnother();
      let isStopped = false;
      const lost = () => isStopped || onLost();
      own.listen(CHANNEL, onMessage, onListening, lost).catch(lost);
      return () => {
        isStopped = true;
        void own.end({ timeout: 0 });
      };
    },
  };
}

export function connectToPostgres(url: string, options: PostgresOptions = {}): Connection {
  const client = openClient(url, options);
  if (!options.longRunning) cancelOverdueQueries(client);
  const db = drizzle(client);
  return {
    db,
    broadcast: broadcastOn(client, () => openClient(url, options)),
    maintain: async () => {},
    snapshot: (read, unreadable) => inSnapshotTransaction(db, read, unreadable),
    close: () => client.end({ timeout: 5 }),
  };
}

/**
 * The options that suit whatever answers at the address. A pooler gives itself away by announcing a process id of its
 * own. Statements are prepared behind one only if a client keeps its server's session between transactions: no other
 * client is given that session, and a notification reaches the client while it is idle.
 */
export async function probePostgres(url: string): Promise<PostgresOptions> {
  if (/[?&]prepare=/.test(url)) return {};
  const heard = new AbortController();
  const options = { longRunning: true, prepare: false, max: 1 };
  const client = openClient(url, { ...options, onnotify: () => heard.abort() });
  const other = openClient(url, options);
  const backendOf = (asked: postgres.Sql) => asked`select pg_backend_pid() as pid where ${true}`;

  async function keepsSession(pid: unknown): Promise<boolean> {
    if ((await backendOf(other))[0]?.pid === pid || (await backendOf(client))[0]?.pid !== pid) return false;
    const channel = `${CHANNEL}_${randomBytes(8).toString("hex")}`;
    await client`listen ${client(channel)}`;
    await other`select pg_notify(${channel}, '')`;
    return delay(ECHO_MS, false, { signal: heard.signal }).catch(() => true);
  }

  try {
    const rows = await backendOf(client);
    const pid = rows[0]?.pid;
    if (pid === rows.state.pid) return { prepare: true };
    // A pooler may refuse LISTEN, or a second connection.
    return { prepare: await keepsSession(pid).catch(() => false), pooled: true };
  } finally {
    await Promise.all([client.end({ timeout: 1 }), other.end({ timeout: 1 })]);
  }
}
