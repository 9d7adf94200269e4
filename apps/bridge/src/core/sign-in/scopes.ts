// What each sign-in is asked for: no more than the account uses.
import type { AccountSettings } from "../../store/accounts.ts";
import { SIGN_IN_KINDS, type SignInKind } from "../../store/sign-ins.ts";

export type Uses = Partial<Pick<AccountSettings, "provider" | "drive">> & { calendar?: { kind: string } };

export const mailSignInOf = ({ provider }: Uses): SignInKind | undefined =>
  provider?.kind === "graph" ? "microsoft" : provider?.settings.signIn;

/** None where the account has no use for that sign-in. Microsoft's for IMAP lack their resource's address. */
export function scopesFor(kind: SignInKind, uses: Uses): string[] {
  const { provider, calendar, drive } = uses;
  const [hasMail, hasCalendar] = [mailSignInOf(uses) === kind, calendar?.kind === kind];
  const hasSmtp = provider?.kind === "imap" && provider.settings.smtp !== null;
  const wanted: Record<SignInKind, Record<string, boolean | undefined>> = {
    microsoft: {
      "User.Read": hasMail || hasCalendar,
      "Mail.ReadWrite": hasMail,
      "Mail.Send": hasMail,
      "Calendars.ReadWrite": hasCalendar,
      "MailboxSettings.Read": hasCalendar,
    },
    "microsoft-imap": { "IMAP.AccessAsUser.All": hasMail, "SMTP.Send": hasMail && hasSmtp },
    google: {
      "https://mail.google.com/": hasMail,
      "https://www.googleapis.com/auth/calendar.events": hasCalendar,
      "https://www.googleapis.com/auth/drive.file": drive,
    },
  };
  return Object.keys(wanted[kind]).filter((scope) => wanted[kind][scope]);
}

export const signInsUsed = (uses: Uses) => SIGN_IN_KINDS.filter((kind) => scopesFor(kind, uses).length > 0);
