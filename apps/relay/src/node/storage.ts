import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Connection, DatabaseSetupError } from "@agentmail/db";
import { lockFolder } from "@agentmail/db/folder-lock";
import { faultCode } from "@agentmail/protocol";
import { makeFolder } from "@agentmail/protocol/durable-file";
import { StartupError } from "../platform/environment.ts";
import type { Settings } from "../platform/settings.ts";

/** A database that this process may use, not yet opened. */
export interface Storage {
  /** Whether opening it will make an embedded database. */
  isNew: boolean;
  /** Lends a connection that puts no time limit on a query. A failure is a StartupError. */
  use<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result>;
  /** The connection to serve from, which lasts until `release`. */
  connect(): Promise<Connection>;
  release(): Promise<void>;
}

const BAD_CERTIFICATE =
  "its certificate is not trusted; name the host's CA file in sslrootcert, or use sslmode=require";
const NO_IPV6 = "its host cannot be reached; Supabase's direct address needs IPv6, so use its session pooler";

const POSTGRES_FAULTS: Record<string, string> = {
  ECONNREFUSED: "nothing listens at its host and port",
  ENOTFOUND: "its host name is unknown",
  ENETUNREACH: NO_IPV6,
  EHOSTUNREACH: NO_IPV6,
  ENOENT: "a file or socket that it names does not exist",
  CONNECT_TIMEOUT: "its host does not answer",
  QUEUE_TIMEOUT: "its host does not answer",
  ERR_INVALID_URL: "it is not a valid address; percent-encode any special characters in its password",
  SSL_NOT_SUPPORTED:
    "it needs TLS, which the server does not offer; turn TLS on there, or set sslmode=disable",
  DEPTH_ZERO_SELF_SIGNED_CERT: BAD_CERTIFICATE,
  SELF_SIGNED_CERT_IN_CHAIN: BAD_CERTIFICATE,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: BAD_CERTIFICATE,
  ERR_TLS_CERT_ALTNAME_INVALID: "its certificate is for another host name",
  CHANNEL_BINDING_REQUIRED:
    "it asks for channel_binding, which the server does not offer; remove that parameter",
  "08P01": "a pooler refused it; check the user, the password and the parameters after the ?",
  "42704": "it has a parameter after the ? that Postgres does not know; remove it",
  "25006": "the database is read-only; name the primary server, or free space there",
  "28P01": "the user or password is wrong",
  "28000": "the server does not let this user in, or not without TLS",
  "3D000": "the database does not exist",
  "42501": "its user may not create or use the schema agentmail",
  "53100": "its disk is full",
  "53300": "it has no connections to spare",
};

function explaining(explain: (code: string) => string) {
  return (error: unknown): never => {
    if (error instanceof StartupError) throw error;
    throw new StartupError(error instanceof DatabaseSetupError ? error.message : explain(faultCode(error)), {
      cause: error,
    });
  };
}

async function postgresStorage(url: string): Promise<Storage> {
  const unusable = explaining(
    (code) =>
      `The Postgres in DATABASE_URL cannot be used: ${POSTGRES_FAULTS[code] ?? `it fails with the code ${code}`}.`,
  );
  const { connectToPostgres, probePostgres } = await import("@agentmail/db/postgres");
  const options = await probePostgres(url).catch(unusable);
  let serving: Connection | undefined;
  return {
    isNew: false,
    use(work) {
      const connection = connectToPostgres(url, { ...options, longRunning: true, max: 1 });
      return work(connection).catch(unusable).finally(connection.close);
    },
    async connect() {
      serving ??= connectToPostgres(url, options);
      return serving;
    },
    release: async () => serving?.close(),
  };
}

/** Explains a full disk itself, and leaves every other fault to `explain`. */
const explainingIn = (dataDir: string, explain: (code: string) => string) =>
  explaining((code) =>
    ["ENOSPC", "EDQUOT", "53100"].includes(code)
      ? `The disk that holds ${dataDir} is full, so free some space on it and try again.`
      : explain(code),
  );

export const unusableFolder = (dataDir: string) =>
  explainingIn(
    dataDir,
    (code) =>
      `The data folder ${dataDir} cannot be used (${code}), so set DATA_DIR to a local folder that this user may write.`,
  );

export const embeddedFolder = (dataDir: string) => join(dataDir, "database");

async function embeddedStorage(dataDir: string): Promise<Storage> {
  await makeFolder(dataDir, 0o700).catch(unusableFolder(dataDir));
  const unlock = await lockFolder(dataDir).catch(unusableFolder(dataDir));
  if (!unlock) {
    throw new StartupError(
      `The data folder ${dataDir} is locked by another running relay, so stop that one or set DATA_DIR to another folder.`,
    );
  }

  const folder = embeddedFolder(dataDir);
  const unusable = explainingIn(
    dataDir,
    (code) =>
      `The embedded database in ${folder} cannot be used (${code}), so check the disk or restore it from a backup.`,
  );
  let only: Connection | undefined;
  async function connect(): Promise<Connection> {
    only ??= await (await import("@agentmail/db/embedded")).openEmbedded(folder).catch(unusable);
    return only;
  }
  return {
    isNew: !existsSync(folder),
    use: async (work) => work(await connect()).catch(unusable),
    connect,
    release: async () => Promise.resolve(only?.close()).finally(unlock),
  };
}

export function claimStorage({ databaseUrl }: Settings, dataDir: string): Promise<Storage> {
  return databaseUrl ? postgresStorage(databaseUrl) : embeddedStorage(dataDir);
}
