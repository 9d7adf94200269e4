// An encrypted SQLite file. The bridge and its commands may have it open together.
import { closeSync, existsSync, openSync } from "node:fs";
import { toHex } from "@agentmail/crypto";
import { refuse } from "@agentmail/keystore/refuse";
import { faultCode } from "@agentmail/protocol";
import type Libsql from "libsql";

type Value = string | number | null;

export interface Sqlite {
  all<Row>(query: string, ...values: Value[]): Row[];
  first<Row>(query: string, ...values: Value[]): Row | undefined;
  run(query: string, ...values: Value[]): { changes: number; id: number };
  /** As `run`, with the member of that name for each `:name` in the query. */
  runNamed(query: string, values: Record<string, Value>): void;
  /** `work` must not wait for anything. */
  transaction<Result>(work: () => Result): Result;
  /** Its commits outlast a crash of the process, but perhaps not of the machine. */
  withoutFlushing(work: () => void): void;
  close(): void;
}

export interface Format {
  /** One for each version, which the file records as its `user_version`. Never edited once released. */
  migrations: readonly string[];
  /** Whether a commit waits for the disk. */
  isDurable: boolean;
}

const BUSY_MS = 10_000;
/** A page that is read again has to be decrypted again. */
const CACHE_KIB = 8 * 1024;

/** Loaded on first use, because it is native code that only a bridge needs. */
export async function openNative(path: string, options: object = {}): Promise<Libsql.Database> {
  const { default: Database } = await import("libsql").catch(() => {
    throw refuse(
      "The bridge needs the optional package libsql, which is missing or has no build for this system. Install agentmail-relay again without --omit=optional.",
    );
  });
  // SQLite gives its other files this one's mode. Closing a file that it has open would drop its locks.
  if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
  return new Database(path, options);
}

/** On macOS only fullfsync gets past the drive's own cache. */
const flushing = (isOn: boolean) => `pragma fullfsync = on; pragma synchronous = ${isOn ? "full" : "normal"}`;

function wrap(native: Libsql.Database, isDurable: boolean): Sqlite {
  const statements = new Map<string, Libsql.Statement<unknown[]>>();
  function prepared(query: string) {
    const statement = statements.get(query) ?? native.prepare(query);
    statements.set(query, statement);
    return statement;
  }
  const all = <Row>(query: string, ...values: Value[]) => prepared(query).all(values) as Row[];
  return {
    all,
    first: <Row>(query: string, ...values: Value[]) => all<Row>(query, ...values)[0],
    run(query, ...values) {
      const { changes, lastInsertRowid } = prepared(query).run(values);
      return { changes, id: Number(lastInsertRowid) };
    },
    runNamed(query, values) {
      const named = Array.from(query.matchAll(/:(\w+)/g), ([, name = ""]) => values[name]);
      prepared(query.replace(/:\w+/g, "?")).run(named);
    },
    transaction: (work) =>
      (native.inTransaction ? work() : native.transaction(work).immediate()) as ReturnType<typeof work>,
    withoutFlushing(work) {
      native.exec(flushing(false));
      try {
        work();
      } finally {
        native.exec(flushing(isDurable));
      }
    },
    close: () => void native.close(),
  };
}

export async function openSqlite(path: string, key: Uint8Array, format: Format): Promise<Sqlite> {
  const { migrations, isDurable } = format;
  const native = await openNative(path, { encryptionKey: toHex(key) });
  const db = wrap(native, isDurable);
  const version = () => db.first<{ user_version: number }>("pragma user_version")?.user_version ?? 0;
  try {
    native.exec(`pragma busy_timeout = ${BUSY_MS}; pragma journal_mode = wal; pragma foreign_keys = on;
      ${flushing(isDurable)}; pragma cache_size = -${CACHE_KIB}; pragma temp_store = memory; pragma secure_delete = on`);
    if (version() > migrations.length)
      throw refuse(`${path} was written by a newer agentmail. Upgrade this one.`);
    if (version() < migrations.length) {
      db.transaction(() => {
        for (const migration of migrations.slice(version())) native.exec(migration);
        native.exec(`pragma user_version = ${migrations.length}`);
      });
    }
    return db;
  } catch (error) {
    native.close();
    if (!/NOTADB|CORRUPT/.test(faultCode(error))) throw error;
    throw refuse(
      `${path} is damaged, or belongs with other keys than those beside it. Put the right one back.`,
    );
  }
}
