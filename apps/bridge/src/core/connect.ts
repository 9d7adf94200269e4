// Makes a mail account's providers from its settings. None of them connects before it is used.

import { caldavCalendar } from "../providers/caldav/provider.ts";
import type { CalendarProvider } from "../providers/calendar-provider.ts";
import { googleCalendar } from "../providers/google/calendar/provider.ts";
import { googleDrive } from "../providers/google/drive/provider.ts";
import { googleService } from "../providers/google/service.ts";
import { graphCalendar } from "../providers/graph/calendar/provider.ts";
import { graphMail } from "../providers/graph/mail/provider.ts";
import { graphService } from "../providers/graph/service.ts";
import { imapProvider } from "../providers/imap/provider.ts";
import type { MailProvider } from "../providers/mail-provider.ts";
import type { AccountSettings } from "../store/accounts.ts";
import { bridgeCommand } from "../store/profile.ts";
import type { CalendarSettings } from "../store/services.ts";
import type { SignInKind, SignInStore } from "../store/sign-ins.ts";
import { renewingCredential, repairCommand } from "./sign-in/credential.ts";
import { USUAL_URLS } from "./sign-in/vendor.ts";

export function connectAccount(
  folder: string,
  address: string,
  { provider: mail, calendar, drive }: Pick<AccountSettings, "provider" | "calendar" | "drive">,
  storeOf: (kind: SignInKind) => SignInStore,
) {
  const opened: { close(): unknown }[] = [];
  function closedWithAccount<Part extends (typeof opened)[number]>(part: Part): Part {
    opened.push(part);
    return part;
  }
  function signedIn(kind: SignInKind) {
    const store = storeOf(kind);
    const { client = USUAL_URLS[kind], user = address } = store.read() ?? {};
    const credential = closedWithAccount(
      renewingCredential(kind, store, repairCommand(folder, address, kind)),
    );
    return { credential, base: client.apiUrl, user };
  }
  const signIns = {
    microsoft: signedIn("microsoft"),
    "microsoft-imap": signedIn("microsoft-imap"),
    google: signedIn("google"),
  };
  const { microsoft } = signIns;
  const graph = closedWithAccount(
    graphService({ credential: microsoft.credential, base: `${microsoft.base}/v1.0` }),
  );
  // One each, because Google throttles Calendar and Drive apart.
  const google = () =>
    closedWithAccount(googleService({ credential: signIns.google.credential, base: signIns.google.base }));

  function mailProvider(): MailProvider {
    if (mail.kind === "graph") return graphMail(graph, address);
    const { signIn } = mail.settings;
    return imapProvider(mail.settings, {}, signIn && signIns[signIn].credential);
  }
  function calendarProvider(settings: CalendarSettings): CalendarProvider {
    if (settings.kind === "microsoft") return graphCalendar(graph, microsoft.user);
    if (settings.kind === "google") return googleCalendar(google(), signIns.google.user);
    const repair = bridgeCommand(folder, "accounts connect", address, "--calendar", "caldav");
    return closedWithAccount(caldavCalendar(settings, address, repair));
  }

  return {
    provider: closedWithAccount(mailProvider()),
    calendar: calendar && { provider: calendarProvider(calendar), zone: calendar.zone },
    drive: drive ? googleDrive(google()) : undefined,
    async close(): Promise<void> {
      await Promise.all(opened.map((part) => part.close()));
    },
  };
}

export type Connected = ReturnType<typeof connectAccount>;
