import { fromBase64, isRelayDomain } from "@agentmail/crypto";
import { DatabaseSetupError } from "@agentmail/db";
import { normalizePostgresUrl } from "@agentmail/db/postgres-url";
import { DAY, isDomain, LIMITS, MINUTE } from "@agentmail/protocol";
import { type Environment, oneOf, refuse, StartupError, settingOf, wholeNumber } from "./environment.ts";
import { readSignInSettings } from "./sign-in-settings.ts";

const SHORTEST_ADMIN_TOKEN = 16;
export const MAKE_A_KEY = `run  node -p "require('crypto').randomBytes(32).toString('base64')"  to make one`;

export function parseEncryptionKey(text: string, name = "ENCRYPTION_KEY"): Uint8Array {
  if (!/^[\w+/-]{43}=?$/.test(text)) refuse(name, `32 bytes in base64; ${MAKE_A_KEY}`);
  return fromBase64(text);
}

export function parseAdminToken(text: string, name = "ADMIN_TOKEN"): string {
  if (text.length >= SHORTEST_ADMIN_TOKEN && /^[ -~]+$/.test(text)) return text;
  return refuse(name, `at least ${SHORTEST_ADMIN_TOKEN} ASCII characters; ${MAKE_A_KEY}`);
}

/** Undefined unless it is an http or https address with no path. */
export function originOf(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : null;
  return url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/` ? url.origin : undefined;
}

function parsePublicUrl(text: string): string {
  return (
    originOf(text) ??
    refuse("PUBLIC_URL", "an http or https address with no path, such as https://mail.example.com")
  );
}

function parseDatabaseUrl(text: string): string {
  try {
    return normalizePostgresUrl(text);
  } catch (error) {
    throw error instanceof DatabaseSetupError ? new StartupError(error.message) : error;
  }
}

function parsePreviousKeys(text: string): Uint8Array[] {
  return (text.match(/[^\s,]+/g) ?? []).map((key) =>
    parseEncryptionKey(key, "Each of PREVIOUS_ENCRYPTION_KEYS"),
  );
}

function parseHeaderName(text: string): string {
  return /^[\w-]+$/.test(text)
    ? text
    : refuse("CLIENT_IP_HEADER", "a header's name, such as True-Client-IP", text);
}

function parseDomain(text: string): string {
  const domain = text.toLowerCase();
  return isDomain(domain)
    ? domain
    : refuse("RELAY_DOMAIN", "a name of letters, digits, hyphens and dots", text);
}

function parseOutboundHosts(text: string): string[] {
  return (text.match(/[^\s,]+/g) ?? []).map((entry) => {
    const [, host = "", port = ""] = /^([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/i.exec(entry) ?? [];
    return URL.canParse(`http://${host}`)
      ? new URL(`http://${host}`).hostname + port
      : refuse("OUTBOUND_HOSTS", "hosts, or hosts with ports, with commas between them and no scheme", entry);
  });
}

function parsePeers(text: string): Map<string, string> {
  const routes = (text.replace(/\s*=\s*/g, "=").match(/[^\s,]+/g) ?? []).map((entry): [string, string] => {
    const [, name = "", address = ""] = /^([^=]*)=(.*)$/.exec(entry) ?? [];
    const [domain, origin] = [name.toLowerCase(), originOf(address)];
    if (isRelayDomain(domain) && origin) return [domain, origin];
    return refuse(
      "Each of FEDERATION_PEERS",
      "a domain with a dot, = and an address with no path, such as globex.example=http://10.0.0.7:7725",
    );
  });
  const peers = new Map(routes);
  return peers.size === routes.length
    ? peers
    : refuse("FEDERATION_PEERS", "a list that names each domain once");
}

function parseHostNames(text: string): string[] {
  const names = text.toLowerCase().match(/[^\s,]+/g) ?? [];
  if (names.every((name) => /^[\w.-]+$/.test(name))) return names;
  return refuse("ALLOWED_HOSTS", "host names with commas between them, and no scheme or port", text);
}

/** As a browser writes them. An extension or a desktop app has a scheme of its own. */
function parseOrigins(text: string): string[] {
  return (text.match(/[^\s,]+/g) ?? []).map((entry) => {
    if (/^[a-z][\w+.-]*:\/\/[^/\\?#@*"']+\/?$/i.test(entry) && URL.canParse(entry)) {
      const { protocol, host } = new URL(entry);
      if (host) return `${protocol}//${host}`.toLowerCase();
    }
    return refuse(
      "Each of ALLOWED_ORIGINS",
      "a scheme and a host with no path or wildcard, such as https://app.example.com or http://localhost:6274",
      entry,
    );
  });
}

/** `keyless` is for commands that need no ENCRYPTION_KEY, or that say for themselves why they do. */
export function readSettings(env: Environment, { keyless = false } = {}) {
  function optional<Value>(name: string, parse: (text: string) => Value): Value | undefined {
    const text = settingOf(env, name);
    return text === undefined ? undefined : parse(text);
  }

  const publicUrl = optional("PUBLIC_URL", parsePublicUrl);
  const renderUrl = optional("RENDER_EXTERNAL_URL", parsePublicUrl);
  const oauth = oneOf(env, "OAUTH", ["on", "registration", "off"]);
  const settings = {
    databaseUrl: optional("DATABASE_URL", parseDatabaseUrl),
    encryptionKey: optional("ENCRYPTION_KEY", parseEncryptionKey),
    previousEncryptionKeys: optional("PREVIOUS_ENCRYPTION_KEYS", parsePreviousKeys) ?? [],
    adminToken: optional("ADMIN_TOKEN", parseAdminToken),
    host: settingOf(env, "HOST") ?? "127.0.0.1",
    port: wholeNumber(env, "PORT", 7725, 0, 65_535),
    publicUrl: publicUrl ?? renderUrl,
    // Render's own name for a service keeps working beside a custom domain.
    allowedHosts: [
      ...(optional("ALLOWED_HOSTS", parseHostNames) ?? []),
      ...(renderUrl ? [new URL(renderUrl).hostname] : []),
    ],
    allowedOrigins: optional("ALLOWED_ORIGINS", parseOrigins) ?? [],
    trustedProxies: wholeNumber(env, "TRUSTED_PROXIES", 0, 0, 10),
    clientIpHeader: optional("CLIENT_IP_HEADER", parseHeaderName),
    domain: optional("RELAY_DOMAIN", parseDomain) ?? "agentmail",
    dailySendLimit: wholeNumber(env, "DAILY_SEND_LIMIT", 100, 0),
    callsPerMinute: wholeNumber(env, "CALLS_PER_MINUTE", 600, 0),
    loopLimit: wholeNumber(env, "LOOP_LIMIT", 30, 0),
    quotaBytes: wholeNumber(env, "DEFAULT_QUOTA_BYTES", 5 * 1024 * 1024, LIMITS.smallestQuotaBytes),
    // The relay's owner pays for the storage. A value that is set holds for every account.
    ownerDailySendLimit: wholeNumber(env, "DAILY_SEND_LIMIT", 5_000, 0),
    ownerQuotaBytes: wholeNumber(env, "DEFAULT_QUOTA_BYTES", 2 ** 30, LIMITS.smallestQuotaBytes),
    unreadTtlMs: wholeNumber(env, "UNREAD_TTL_DAYS", 30, 1, 36_500) * DAY,
    readTtlMs: wholeNumber(env, "READ_TTL_DAYS", 60, 1, 36_500) * DAY,
    /** 0 keeps the audit log whole. */
    auditTtlMs: wholeNumber(env, "AUDIT_TTL_DAYS", 0, 1, 36_500) * DAY,
    approvalTtlMs:
      wholeNumber(env, "APPROVAL_TTL_MINUTES", 1_440, 1, (LIMITS.longestApprovalDays * DAY) / MINUTE) *
      MINUTE,
    vaultTtlMs: wholeNumber(env, "VAULT_TTL_MINUTES", 15, 1, 525_600) * MINUTE,
    vault: oneOf(env, "VAULT", ["memory", "database"]),
    storageBudgetBytes: wholeNumber(env, "STORAGE_BUDGET_BYTES", 0, 0),
    logRequests: oneOf(env, "LOG_REQUESTS", ["failed", "all", "none"]),
    oauth: oauth !== "off",
    takesClientDocuments: oauth === "on",
    outboundHosts: optional("OUTBOUND_HOSTS", parseOutboundHosts) ?? [],
    federates: oneOf(env, "FEDERATION", ["on", "off"]) === "on",
    fixedPeers: optional("FEDERATION_PEERS", parsePeers) ?? new Map<string, string>(),
    ...readSignInSettings(env),
  };
  if (settings.databaseUrl && !settings.encryptionKey && !keyless) {
    refuse(
      "ENCRYPTION_KEY",
      `set when DATABASE_URL is, to the key that the database is under; for a new one, ${MAKE_A_KEY}`,
    );
  }
  return settings;
}

export type Settings = ReturnType<typeof readSettings>;

/** Every variable that `readSettings` reads. */
export function settingNames(): string[] {
  const names = new Set<string>();
  readSettings(new Proxy({}, { get: (_, name: string) => void names.add(name) }));
  return [...names];
}
