// Mail accounts that are signed in to the stand-ins, for tests that call `putAccount` in their own process.
//
//   const microsoft = await startMicrosoft(graphMailPart, graphCalendarPart);
//   const google = await startGoogle(googleCalendarPart, googleDrivePart);
//   await putAccount(profile, address, { ...usual, ...signedIn(address, { mail: microsoft, calendar: microsoft }) });
//   await putAccount(profile, address, { ...imapSettings, ...signedIn(address, { calendar: google, drive: google }) });
//
// `signedIn` gives `provider` (only with `mail`), `calendar`, `drive` and `signIns`. `zone` defaults to Europe/Rome.
// Tokens are renewed at the stand-in as at the vendor: `expireTokens()` forces that, and `revoke(address)` ends it.
// A CalDAV calendar needs none of this: `calendar: { kind: "caldav", zone, url, user, password }`.
import { randomUUID } from "node:crypto";
import { scopesFor } from "../../../apps/bridge/src/core/sign-in/scopes.ts";
import { startStandIn } from "./frame.ts";
import { googleSignInPart } from "./google-sign-in.ts";
import { microsoftSignInPart } from "./microsoft-sign-in.ts";

export const startMicrosoft = (...parts) => startStandIn("microsoft", microsoftSignInPart, ...parts);
export const startGoogle = (...parts) => startStandIn("google", googleSignInPart, ...parts);

/** As if the user had just agreed to these scopes. */
export const signInAt = (standIn, user, scopes, kind = standIn.vendor) => ({
  ...{ id: randomUUID(), kind, user, scopes },
  client: { ...standIn.client, loginUrl: standIn.url, apiUrl: standIn.url },
  refreshToken: standIn.consent(user, scopes),
});

export function signedIn(address, { mail, calendar, drive, zone = "Europe/Rome" }) {
  const settings = {
    ...(mail && { provider: { kind: "graph" } }),
    ...(calendar && { calendar: { kind: calendar.vendor, zone } }),
    ...(drive && { drive: true }),
  };
  const signIns = [...new Set([mail, calendar, drive].filter(Boolean))].map((standIn) =>
    signInAt(standIn, address, scopesFor(standIn.vendor, settings)),
  );
  return { ...settings, signIns };
}
