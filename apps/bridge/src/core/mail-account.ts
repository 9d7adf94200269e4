import { forbidden } from "@agentmail/protocol";
import { createMasker } from "@agentmail/reader/masker";
import pLimit from "p-limit";
import type { CalendarProvider } from "../providers/calendar-provider.ts";
import type { DriveProvider } from "../providers/drive-provider.ts";
import { hasFault, type MailProvider, type ProviderError } from "../providers/mail-provider.ts";
import { canSend, type StoredAccount } from "../store/accounts.ts";
import { storedPlaceholders } from "../store/placeholders.ts";
import { type BridgeProfile, commandToPassOn } from "../store/profile.ts";
import { storedSignIn } from "../store/sign-ins.ts";
import { connectAccount } from "./connect.ts";

export interface MailAccount extends Omit<StoredAccount, "provider" | "calendar" | "drive"> {
  provider: MailProvider;
  calendar?: { provider: CalendarProvider; zone: string };
  drive?: DriveProvider;
  canSend: boolean;
  /** Only as an agent with an address of its own sees the account: that address. */
  own?: string;
  /** For the commands that its errors suggest. */
  bridgeFolder: string;
  /** Both leave text as it is where the masker is off. */
  mask(text: string): string;
  restore(text: string): string;
  /** Why its mail is not being fetched. */
  problem?: ProviderError;
  /** For agents' changes, so that none comes between a look at a folder and what depends on it. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Tells the index and the outbox that folders have changed. */
  onChanged(): void;
  /** Its mail, its calendar and Drive. */
  close(): Promise<void>;
}

export function maskingOf(
  db: BridgeProfile["db"],
  { id, masked, region }: Pick<StoredAccount, "id" | "masked" | "region">,
  own?: string,
): Pick<MailAccount, "mask" | "restore"> {
  const masker = masked && createMasker(storedPlaceholders(db, id, own), { region: region ?? undefined });
  return {
    // One commit, however many placeholders are new.
    mask: (text) => (masker ? db.transaction(() => masker.mask(text)) : text),
    restore: (text) => (masker ? masker.restore(text) : text),
  };
}

export function openAccount(
  { db, folder }: Pick<BridgeProfile, "db" | "folder">,
  stored: StoredAccount,
): MailAccount {
  return {
    ...stored,
    ...connectAccount(folder, stored.address, stored, (kind) => storedSignIn(db, stored.id, kind)),
    canSend: canSend(stored),
    bridgeFolder: folder,
    ...maskingOf(db, stored),
    inTurn: pLimit(1),
    onChanged() {},
  };
}

/** The provider cannot be asked at all. */
export const isAway = (error: unknown) => hasFault(error, "connection", "busy", "tls", "sign_in");

export function calendarOf({ calendar, bridgeFolder }: MailAccount) {
  if (calendar) return calendar;
  throw forbidden(
    `That mail account has no calendar. Your user connects one with: ${commandToPassOn(bridgeFolder, "accounts connect ADDRESS --calendar KIND")}`,
  );
}

export function driveOf({ drive, bridgeFolder }: MailAccount) {
  if (drive) return drive;
  throw forbidden(
    `That mail account has no Drive. Your user connects it with: ${commandToPassOn(bridgeFolder, "accounts connect ADDRESS --drive")}`,
  );
}
