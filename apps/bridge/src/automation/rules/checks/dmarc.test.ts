import { expect, it } from "vitest";
import { hasDmarcPass, knownAuthservIds } from "./dmarc.ts";

const PASS = "dmarc=pass header.from=example.net";
const GMAIL = knownAuthservIds({
  provider: { kind: "imap", settings: { imap: { host: "IMAP.gmail.com" } } },
});
const EXCHANGE = knownAuthservIds({ provider: { kind: "graph" } });
const passes = (ids, ...values) =>
  hasDmarcPass(
    values.map((value) => ({ name: "authentication-results", value })),
    ids,
    "customer@example.net",
  );

it.each([
  [
    GMAIL,
    "mx.google.com; spf=pass (google.com: a; b) smtp.mailfrom=x; dmarc=pass (p=NONE) header.from=example.net",
  ],
  [GMAIL, 'MX.Google.com 1; DMARC = Pass header.from="Example.NET"'],
  [
    EXCHANGE,
    "spf=pass (sender IP is 192.0.2.1) smtp.mailfrom=x;dmarc=pass action=none header.from=example.net;compauth=pass",
  ],
  [EXCHANGE, `mx.microsoft.com 1; ${PASS}`],
])("believes %j in %s", (ids, value) => expect(passes(ids, value)).toBe(true));

it("reads past a filter's header to the provider's topmost", () =>
  expect(passes(GMAIL, "filter.example; dmarc=none", `mx.google.com; ${PASS}`)).toBe(true));

it.each([
  ["no header", GMAIL],
  ["another server's", GMAIL, `mx.google.com.example.org; ${PASS}`],
  ["a nameless one", GMAIL, PASS],
  ["a forgery below a failure", GMAIL, "mx.google.com; dmarc=fail", `mx.google.com; ${PASS}`],
  ["a forgery below no result", GMAIL, "mx.google.com; spf=none", `mx.google.com; ${PASS}`],
  ["a forgery below a broken header", GMAIL, "mx.google.com; spf=none (", `mx.google.com; ${PASS}`],
  ["a nameless forgery below a named header", EXCHANGE, "other.example; spf=none", PASS],
  ["a pass in a comment", GMAIL, `mx.google.com; spf=none (for (a); ${PASS} )`],
  ["a pass in a quoted address", GMAIL, `mx.google.com; spf=none smtp.mailfrom="a\\"; ${PASS} "@example.org`],
  ["a pass beside a failure", GMAIL, `mx.google.com; ${PASS} ; dmarc=fail header.from=example.net`],
  ["a comment that the sender closed", GMAIL, `mx.google.com; spf=none (a); ${PASS} )`],
  ["a guess", EXCHANGE, "spf=pass; dmarc=bestguesspass header.from=example.net"],
  ["another domain", GMAIL, `mx.google.com; ${PASS}.example.org`],
  ["two domains", GMAIL, `mx.google.com; ${PASS} header.from=example.org`],
  ["no domain", GMAIL, "mx.google.com; dmarc=pass (p=NONE)"],
  ["an unknown provider", [], `mx.google.com; ${PASS}`],
])("finds no pass in %s", (_name, ids, ...values) => expect(passes(ids, ...values)).toBe(false));
