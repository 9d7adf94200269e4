import { expect, it } from "vitest";
import { mailSignInOf } from "../core/sign-in/scopes.ts";
import { settingsOf } from "./account-changes.ts";
import { caldavLogin } from "./caldav.ts";
import { planSignIns } from "./sign-ins.ts";
import { parseZone } from "./zones.ts";

const ADDRESS = "owner@example.com";
const microsoft = { id: "00001111-aaaa-2222-bbbb-3333cccc4444" };
const google = { id: "an id", secret: "a secret" };
const cloud = { loginUrl: "https://login.example", apiUrl: "https://api.example/" };

function plan(changes, stored, held = []) {
  const uses = settingsOf(ADDRESS, changes, stored);
  const kinds = [mailSignInOf(uses)].filter(Boolean);
  return { uses, orders: planSignIns({ address: ADDRESS, uses, held }, kinds, changes) };
}

it.each([
  [{ microsoft }, { kind: "graph" }, "https://graph.microsoft.com"],
  [{ microsoft: { ...microsoft, ...cloud } }, { kind: "graph" }, "https://api.example"],
  [
    { microsoft, preset: "microsoft-365" },
    { settings: { smtp: { host: "smtp.office365.com" } } },
    "https://outlook.office.com",
  ],
  [
    { google },
    { settings: { imap: { host: "imap.gmail.com" }, signIn: "google" } },
    "https://www.googleapis.com",
  ],
])("plans %j", (changes, provider, apiUrl) => {
  expect(plan(changes)).toMatchObject({
    uses: { provider },
    orders: [{ user: ADDRESS, client: { apiUrl } }],
  });
});

it.each([
  [{ microsoft: { id: "a secret by mistake" } }, "Application (client) ID"],
  [{ microsoft: { tenant: "common" } }, "--microsoft-client ID"],
  [{ microsoft: { ...microsoft, tenant: "../other" } }, "The tenant must be"],
  [{ microsoft: { ...microsoft, loginUrl: cloud.loginUrl } }, "give both"],
  [{ microsoft: { ...microsoft, ...cloud, apiUrl: "http://api.example" } }, "--microsoft-api-url must be"],
  [{ microsoft: { ...microsoft, ...cloud, loginUrl: "https://login.example/common" } }, "with no path"],
  [{ microsoft, signInAs: "other@example.com" }, "Through Graph, only"],
  [{ microsoft, smtp: null }, "has no servers"],
  [{ microsoft, preset: "gmail" }, "is not Microsoft's"],
  [{ google, preset: "fastmail" }, "is not Google's"],
  [{ google, password: "a password" }, "one way"],
  [{ preset: "outlook", password: "a password" }, "takes only a sign-in"],
  [{ preset: "gmail", password: "a password", signInAs: ADDRESS }, "--sign-in-as"],
])("refuses %j", (changes, words) => {
  expect(() => plan(changes)).toThrow(words);
});

it("keeps a stored client, but sends its secret to no other address", () => {
  const { uses, orders: held } = plan({ google });
  expect(plan({ name: "Me" }, uses, held).orders).toEqual([]);
  expect(plan({ google: {} }, uses, held).orders).toEqual(held);
  expect(() => plan({ google: cloud }, uses, held)).toThrow("never sent to a changed address");
  expect(plan({ google: { ...google, ...cloud } }, uses, held).orders).toHaveLength(1);
  expect(plan({ password: "an app password" }, uses, held).uses.provider.settings.signIn).toBeUndefined();
});

it("names to Gmail's servers whoever signs in, and to Microsoft's the mailbox, which may be a shared one", () => {
  const usersOf = (changes) => {
    const { imap, smtp } = plan({ ...changes, signInAs: "me@example.com" }).uses.provider.settings;
    return [imap.user, smtp.user];
  };
  expect(usersOf({ google })).toEqual(["me@example.com", "me@example.com"]);
  expect(usersOf({ microsoft, preset: "microsoft-365" })).toEqual([ADDRESS, ADDRESS]);
});

it("takes Graph's client from IMAP's, but does not guess another cloud's Graph", () => {
  const forCalendar = (client) => {
    const { uses, orders: held } = plan({ microsoft: client, preset: "outlook" });
    return planSignIns(
      { address: ADDRESS, uses: { ...uses, calendar: { kind: "microsoft" } }, held },
      ["microsoft"],
      {},
    );
  };
  expect(forCalendar(microsoft)).toMatchObject([
    { client: { ...microsoft, apiUrl: "https://graph.microsoft.com" } },
  ]);
  expect(() => forCalendar({ ...microsoft, ...cloud })).toThrow("give both");
});

it("keeps a CalDAV password only for its own server, and takes no address without TLS", () => {
  const old = { url: "https://dav.example/a/", user: "me", password: "a password" };
  const passwordFor = (url) => caldavLogin(ADDRESS, { url }, old).password;
  expect(["dav.example/b/", "https://dav.example:8443/"].map(passwordFor)).toEqual(["a password", undefined]);
  for (const url of ["http://dav.example/", "https://me:secret@dav.example/"])
    expect(() => passwordFor(url)).toThrow("--caldav-url");
});

it("takes IANA zones alone", () => {
  expect([" europe/rome", "UTC", "Asia/Kolkata"].map(parseZone)).toEqual([
    "Europe/Rome",
    "UTC",
    "Asia/Kolkata",
  ]);
  for (const text of ["", "+01:00", "IST", "Europe/Atlantis", "W. Europe Standard Time"])
    expect(() => parseZone(text)).toThrow("IANA");
});
