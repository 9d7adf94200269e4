import { expect, it } from "vitest";
import { checkGiven, serversOf, settingsOf } from "./account-changes.ts";

const ADDRESS = "owner@example.com";
const servers = { imap: "imap.example.com", smtp: "smtp.example.com" };
const stored = settingsOf(ADDRESS, { ...servers, password: "first", smtpPassword: "second" });
const changed = (changes) => settingsOf(ADDRESS, changes, stored).provider.settings;

it.each([
  ["IMAP.example.com", undefined, { host: "imap.example.com", port: 993, security: "tls" }],
  ["imap.example.com:143", undefined, { port: 143, security: "starttls" }],
  ["imap.example.com", "starttls", { port: 143, security: "starttls" }],
  ["imap.example.com:1993", undefined, { port: 1993, security: "tls" }],
  ["[::1]:1143", "none", { host: "::1", port: 1143, security: "none" }],
  ["post.müller.example", undefined, { host: "post.xn--mller-kva.example" }],
])("reads the server %s with the security %s", (imap, imapSecurity, expected) => {
  expect(serversOf(ADDRESS, { imap, imapSecurity, smtp: null }).imap).toMatchObject(expected);
});

it("refuses a value that is wrong by itself, and none that is missing", () => {
  checkGiven(undefined, {});
  checkGiven(ADDRESS, { imap: "imap.example.com", smtp: null, name: null, region: null });
  expect(() => checkGiven("nobody", {})).toThrow("not an email address");
  for (const [changes, cause] of [
    [{ preset: "nobody" }, "no preset"],
    [{ imap: "host:70000" }, "--imap must"],
    [{ smtp: "" }, "--smtp must"],
    [{ region: "Italy" }, "--region must"],
    [{ signature: "s".repeat(2001) }, "signature must"],
  ])
    expect(() => checkGiven(undefined, changes)).toThrow(cause);
});

it("takes a preset from the address, but not once a server is named", () => {
  expect(serversOf("Someone@GMail.com", {})).toMatchObject({
    smtp: { host: "smtp.gmail.com" },
    filesOwnSent: true,
  });
  expect(() => serversOf("someone@gmail.com", { imap: "imap.example.com" })).toThrow("--no-smtp");
  expect(serversOf(ADDRESS, { preset: "proton", imap: "127.0.0.1:2143" }).imap).toMatchObject({
    port: 2143,
    security: "starttls",
  });
});

it.each([
  { imap: "other.example.com" },
  { imap: "imap.example.com:1993" },
  { smtp: "other.example.com" },
  { smtpSecurity: "starttls" },
  { preset: "fastmail" },
])("wants the password again for %o, and then keeps none that was for the old SMTP server", (changes) => {
  expect(() => changed(changes)).toThrow("never sent to a changed server");
  expect(changed({ ...changes, password: "new" }).smtpPassword).toBe(changes.imap ? "second" : undefined);
});

it("keeps the passwords where no server changes, and has a way to drop SMTP's own", () => {
  expect(changed({ ...servers, user: "owner" })).toMatchObject({
    password: "first",
    smtpPassword: "second",
    smtp: { user: "owner" },
  });
  expect(changed({ smtp: null })).toMatchObject({ password: "first", smtpPassword: undefined, smtp: null });
  expect(changed({ password: "new", smtpPassword: "new" }).smtpPassword).toBeUndefined();
});
