// Real Dovecot behind a proxy that gives the refusals which Outlook, Gmail and Yahoo are reported to give.
import { describe, expect, test } from "vitest";
import { findDovecot } from "../support/dovecot.ts";
import { proxiedAccount, useDovecot } from "./provider-fixtures.ts";
import { failureOf, listed, mail, subjects } from "./provider-suite.ts";

const OVER_LIMIT = "Account exceeded command or bandwidth limits.";
const refusing = (pattern, words) => (command, link) => pattern.test(command) && link.answer(words);

describe.skipIf(!findDovecot())("the IMAP provider, with a provider's quirks", () => {
  const dovecot = useDovecot();

  test.each([
    [/^(LOGIN|AUTHENTICATE)/, `NO [ALERT] ${OVER_LIMIT} (Failure)`],
    [/^UID FETCH/, `NO [OVERQUOTA] ${OVER_LIMIT}`],
    [/^UID FETCH/, "NO [THROTTLED] Slow down"],
  ])("calls throttling at %s by its name", async (pattern, words) => {
    const { provider, deliver } = await proxiedAccount(dovecot, { onCommand: refusing(pattern, words) });
    await deliver(mail("one"));
    expect(await failureOf(listed(provider))).toMatchObject({
      fault: "busy",
      message: expect.stringContaining("is throttling"),
    });
  });

  test("says that the server cannot search for accents, and blames no rights", async () => {
    const onCommand = refusing(/UTF-8/, "NO [BADCHARSET (US-ASCII)] The specified charset is not supported.");
    const { provider, deliver } = await proxiedAccount(dovecot, { onCommand });
    await deliver(mail("Grüße"));
    expect((await failureOf(listed(provider, "INBOX", { subject: "Grüße" }))).fault).toBe("ascii_only");
  });

  test("goes past one message that is unavailable, but not past an outage", async () => {
    const { provider, deliver, proxy } = await proxiedAccount(dovecot);
    for (const subject of ["one", "two", "three"]) await deliver(mail(subject));
    const words = "NO [UNAVAILABLE] UID FETCH Server error - Please try again later";
    proxy.onCommand = refusing(/^UID FETCH/, words);
    expect((await failureOf(provider.additions("INBOX", null, 50))).fault).toBe("connection");
    proxy.onCommand = refusing(/^UID FETCH (1:3|1:2|2:3|2) /, words);
    expect(subjects((await provider.additions("INBOX", null, 50)).messages)).toEqual(["one", "three"]);
  });

  test("turns on UIDONLY where a server limits what it shows, and searches on below each limit", async () => {
    const rewrite = (text) =>
      text
        .replace(/CAPABILITY IMAP4rev1/g, "$& UIDONLY MESSAGELIMIT=2")
        .replace(/^\* \d+ FETCH \(UID (\d+) ?/gm, "* $1 UIDFETCH (")
        .replace(/^\* SEARCH 1 2 3 4\r\n(\w+) OK/, "* SEARCH 3 4\r\n$1 OK [MESSAGELIMIT 2 3]");
    const onCommand = (command, link) =>
      command === "ENABLE UIDONLY" && link.answer("OK Done", "* ENABLED UIDONLY\r\n");
    const { provider, deliver, proxy } = await proxiedAccount(dovecot, { rewrite, onCommand });
    const all = ["one", "two", "three", "four"];
    for (const subject of all) await deliver(mail(subject));
    expect(subjects(await listed(provider))).toEqual(all);
    expect([
      proxy.count(/^UID SEARCH UID 1:2/) > 0,
      proxy.count(/^ENABLE UIDONLY/) > 0,
      proxy.count(/SORT/),
    ]).toEqual([true, true, 0]);
    expect(subjects((await provider.additions("INBOX", null, 50)).messages)).toEqual(all);
  });
});
