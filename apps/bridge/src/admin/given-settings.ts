import type { AccountSettings } from "../store/accounts.ts";
import type { Security } from "./servers.ts";
import type { ClientChanges } from "./sign-ins.ts";

/** Null takes a value away. */
export interface AccountChanges
  extends Partial<Pick<AccountSettings, keyof typeof NEW_ACCOUNT>>,
    ClientChanges {
  preset?: string;
  /** A host, or a host and a port. */
  imap?: string;
  smtp?: string | null;
  imapSecurity?: Security;
  smtpSecurity?: Security;
  user?: string;
  smtpUser?: string;
  ca?: string | null;
  filesOwnSent?: boolean | null;
  password?: string;
  smtpPassword?: string;
}

export const NEW_ACCOUNT = {
  name: null,
  signature: null,
  watched: ["INBOX"],
  indexed: [],
  masked: false,
  region: null,
};
