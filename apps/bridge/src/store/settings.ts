// The bridge's single values.
import type { ClassifierSettings } from "@agentmail/reader/classifier";
import type { Sqlite } from "./sqlite.ts";
import type { Invitation } from "./telegram-binding.ts";

export interface Pairing {
  /** Where the relay is reached. */
  url: string;
  /** Of the dashboard, on which an approval has to be given. */
  origin: string;
  handle: string;
  token: string;
}

interface PinnedPasskeys {
  /** The time of the last endorsement that was followed, so that an older one is not. */
  at: number;
  /** Each COSE key is in base64. */
  passkeys: { credentialId: string; publicKey: string }[];
}

/** What a running bridge last found, for the command that reports it. */
export interface Condition {
  contactAt: number | null;
  relayProblem: string | null;
  guardProblem?: string | null;
  telegramProblem?: string | null;
  /** By mail account. */
  problems: Record<number, string>;
  /** By handle. */
  agentProblems: Record<string, string>;
  isDryRun: boolean;
}

interface Settings {
  pairing: Pairing;
  passkeys: PinnedPasskeys;
  downloads: string | null;
  classifier: ClassifierSettings | null;
  condition: Condition;
  /** When the bridge last read its clock, to within an hour, and when that last jumped. */
  clock: { seenAt: number; jumpedAt: number | null };
  /** By mail account, for the index, where the provider limits that by the day. */
  downloaded: Record<number, { until: number; bytes: number }>;
  telegram_invitation: Invitation | null;
  /** A running bridge watches it. */
  revision: number;
}

export function readSetting<Name extends keyof Settings>(db: Sqlite, name: Name): Settings[Name] | undefined {
  const row = db.first<{ value: string }>("select value from settings where name = ?", name);
  return row && JSON.parse(row.value);
}

export function writeSetting<Name extends keyof Settings>(db: Sqlite, name: Name, value: Settings[Name]) {
  db.run("insert or replace into settings values (?, ?)", name, JSON.stringify(value));
}
