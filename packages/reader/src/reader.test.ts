import { readFileSync } from "node:fs";
import { isAttachmentName, isMediaType, nameKey } from "@agentmail/protocol";
import fc from "fast-check";
import iconv from "iconv-lite";
import { describe, expect, test } from "vitest";
import { asBytes, eml, multipart } from "../../../test/support/sample-files.ts";
import { READING_LIMITS } from "./limits.ts";
import { inThreadReader } from "./reader.ts";
import { WARNINGS } from "./warnings.ts";

const reader = inThreadReader();
const read = (...lines) => reader.mail(eml(...lines), true);
const head = (...lines) => reader.head(eml(...lines, "", ""));
const encoded = (text, charset) => iconv.encode(text, charset).toString("latin1");
const plain = (text) => ["Content-Type: text/plain", "", text];
const html = (text) => ["Content-Type: text/html", "", text];
const file = (name, content = "x") => [`Content-Disposition: attachment; ${name}`, "", content];
const fixture = (name) => readFileSync(`test/fixtures/mail/${name}`);
/** The rest are about the guard, links and files, and are tested through `bridge inspect`. */
const EXPECTED = Object.entries(JSON.parse(fixture("expected.json"))).filter(
  ([name, expected]) =>
    name.endsWith(".eml") &&
    name !== "tracking-links.eml" &&
    !("withheld" in expected || "reply_to" in expected),
);

test.each(EXPECTED)("%s reads as expected", async (name, expected) => {
  const mail = await reader.mail(fixture(name), true);
  if (expected.or_warns && mail.warnings.length > 0) expect(mail.warnings).toEqual([WARNINGS.guessedCharset]);
  else for (const text of expected.body_has ?? []) expect(mail.body).toContain(text);
  for (const text of expected.body_lacks ?? []) expect(mail.body).not.toContain(text);
  if (expected.subject) expect(mail.subject).toBe(expected.subject);
  if (expected.from) expect(mail.from.address).toBe(expected.from);
  if (expected.attachments) expect(mail.attachments.map(({ name }) => name)).toEqual(expected.attachments);
  if (expected.warns) expect(mail.warnings).not.toEqual([]);
});

describe("character sets", () => {
  const RUSSIAN = "Добрый день, высылаем вам счёт за декабрь. Просим оплатить его до конца месяца.";
  test.each([
    ["UTF-8 called Latin-1", "iso-8859-1", "utf8", "Grüße – 5 €"],
    ["UTF-8 called ASCII", "us-ascii", "utf8", "The price of the part that we spoke of is 5 €"],
    ["undeclared Windows-1252", "", "cp1252", "item,price\nbolt,£3"],
    ["Windows-1252 called ASCII", "us-ascii", "cp1252", "però è già qui"],
    ["an unknown name", "x-unknown", "utf8", "Grüße"],
    ["Korean under Microsoft's name", "ks_c_5601-1987", "cp949", "견적서를 보냅니다"],
    ["UTF-16 without a mark", "utf-16", "utf16le", "Grüße aus Köln"],
    ["undeclared Windows-1251", "", "cp1251", RUSSIAN],
    ["undeclared KOI8-R", "", "koi8-r", RUSSIAN],
    [
      "undeclared Shift JIS",
      "",
      "shift_jis",
      "いつもお世話になっております。見積書をお送りしますので、ご確認ください。",
    ],
    ["undeclared GBK", "", "gbk", "您好，我们已经收到您的订单，请在本月底之前确认付款的时间。"],
  ])("%s", async (_, label, charset, text) => {
    const content = iconv.encode(text, charset).toString("base64");
    const mail = await read(
      `Content-Type: text/plain; charset="${label}"`,
      "Content-Transfer-Encoding: base64",
      "",
      content,
    );
    expect(mail.body).toBe(text);
  });

  test.each([
    ["Windows-1252 called UTF-8", "utf-8", "cp1252", WARNINGS.undecodable],
    ["a DOS code page", "ibm850", "cp850", WARNINGS.guessedCharset],
    ["UTF-7", "utf-7", "utf7", WARNINGS.guessedCharset],
    ["no character set", "", "latin2", WARNINGS.guessedCharset],
  ])("%s carries a warning", async (_, label, charset, warning) => {
    const mail = await read(`Content-Type: text/plain; charset="${label}"`, "", encoded("Grüße", charset));
    expect(mail.warnings).toContain(warning);
  });

  test("HTML may name its own", async () => {
    expect((await read(...html(`<meta charset="iso-8859-2">${encoded("Łódź", "latin2")}`))).body).toBe(
      "Łódź",
    );
  });

  test("UTF-8 that is cut inside a character stays UTF-8, with a warning", async () => {
    const mail = await read("Content-Type: text/plain; charset=utf-8", "", asBytes("Grüße é").slice(0, -1));
    expect([mail.body, mail.warnings]).toEqual(["Grüße \ufffd", [WARNINGS.undecodable]]);
  });
});

describe("headers", () => {
  test.each([
    [asBytes("Grüße"), "Grüße"],
    ["Gr\xfc\xdfe \x80", "Grüße €"],
    ["=?iso-8859-1?Q?120_=80?= net", "120 € net"],
    ["=?us-ascii?Q?Gr=C3=BC=C3=9Fe?=", "Grüße"],
    ["=?utf-8?Q?Gr=C3?=\r\n =?UTF-8?Q?=BC=C3=9Fe?=", "Grüße"],
    ["=?iso-2022-jp?B?GyRCOCsbKEI=?= =?iso-2022-jp?B?GyRCQFEbKEI=?=", "見積"],
    ["=?utf-8*de?Q?a?= b =?utf-8?Q?c?=", "a b c"],
    ["=?utf-8?Q?one=0D=0ABcc:_x@example.net?=", "one Bcc: x@example.net"],
  ])("the subject %j", async (subject, expected) => {
    expect((await head(`Subject: ${subject}`)).subject).toBe(expected);
  });

  test("an encoded word in the wrong character set carries a warning", async () => {
    expect((await head("Subject: =?utf-8?Q?Gr=FC=DFe?=")).warnings).toEqual([WARNINGS.undecodable]);
  });

  test("raw bytes are read in the body's character set", async () => {
    const { subject } = await head(
      `Subject: ${encoded("Счёт", "koi8-r")}`,
      "Content-Type: text/plain; charset=koi8-r",
    );
    expect(subject).toBe("Счёт");
  });

  test.each([
    ["Sales <Sales@EXAMPLE.com>", "Sales@example.com", false],
    ["chief@example.org <other@example.net>", "other@example.net", false],
    ["=?utf-8?Q?=3Cchief@example.org=3E=2C?= <other@example.net>", "other@example.net", false],
    ['"Sales <chief@example.org>" <other@example.net>', "other@example.net", false],
    ["other@example.net (chief@example.org)", "other@example.net", false],
    ["a@example.com, b@example.net", "a@example.com", true],
    ["<a@example.com> <b@example.net>", "a@example.com", true],
    ["a@example.com\r\nFrom: b@example.net", "a@example.com", true],
    ['"chief@example.org" <>', undefined, false],
    ['"chief@example.org"', undefined, false],
    ["=?utf-8?Q?chief=40example.org?=", undefined, false],
    [asBytes("<chi\u200bef@example.org>"), undefined, false],
  ])("From: %j", async (value, address, isAmbiguous) => {
    const { from, isFromAmbiguous } = await head(`From: ${value}`);
    expect([from?.address, isFromAmbiguous]).toEqual([address, isAmbiguous]);
  });

  test("an address in a display name is pointed out, unless it is the sender's own", async () => {
    expect((await head('From: "a@example.com" <b@example.net>')).warnings).toEqual([WARNINGS.addressInName]);
    expect((await head('From: "A@example.com" <a@example.com>')).warnings).toEqual([]);
  });

  test("groups are flattened, and a comma in an encoded name splits nothing", async () => {
    const { to } = await head("To: Team: a@example.com, =?utf-8?Q?Sales=2C_EU?= <b@example.com>;");
    expect(to).toEqual([
      { address: "a@example.com", name: null },
      { address: "b@example.com", name: "Sales, EU" },
    ]);
  });

  test("message ids get their brackets, and lose what a header can't hold", async () => {
    const ids = await head(
      "Message-ID: <a@x> (note)",
      "In-Reply-To: b@x",
      "References: <c@x>,<d\r\n @x> <\xe9@x>",
    );
    expect([ids.messageId, ids.inReplyTo, ids.references]).toEqual(["<a@x>", "<b@x>", ["<c@x>", "<d@x>"]]);
  });

  test.each([
    ["Tue, 01 Dec 2026 09:30:00 +0100 (CET)", "2026-12-01T08:30:00Z"],
    ["1 Dec 26 09:30 EST", "2026-12-01T14:30:00Z"],
    ["Tue Dec  1 09:30:00 2026", "2026-12-01T09:30:00Z"],
    ["December 1, 2026 9:30 PM", "2026-12-01T21:30:00Z"],
    ["2026-12-01T09:30:00-05:30", "2026-12-01T15:00:00Z"],
    ["31 Feb 2026 09:30 +0000", null],
    ["order 5", null],
    ["31 Dec 9999 23:59 -0100", null],
    ["1 Jan 300000 00:00 +0000", null],
  ])("Date: %s", async (value, expected) => {
    expect((await head(`Date: ${value}`)).sentAt).toBe(expected && Date.parse(expected));
  });
});

describe("a message saved as a file", () => {
  const text = eml(
    "From: a@example.com",
    "Subject: Hi",
    ...multipart("mixed", "b", plain("one\r\ntwo")),
  ).toString();
  test.each([
    ["with line feeds", text.replaceAll("\r\n", "\n")],
    ["with carriage returns", text.replaceAll("\r\n", "\r")],
    ["with doubled carriage returns", text.replaceAll("\r\n", "\r\r\n")],
    ["with a byte order mark", `\ufeff${text}`],
    ["in UTF-16", Buffer.from(`\ufeff${text}`, "utf16le")],
    ["from an mbox", `From a@example.com Tue Dec  1 09:30:00 2026\n${text}`],
    ["after empty lines", `\r\n\r\n${text}`],
  ])("%s", async (_, raw) => {
    const mail = await reader.mail(Buffer.from(raw), true);
    expect([mail.from?.address, mail.subject, mail.body, mail.warnings]).toEqual([
      "a@example.com",
      "Hi",
      "one\ntwo",
      [],
    ]);
  });
});

describe("structure", () => {
  test("flowed lines are joined within their quote", async () => {
    const { body } = await read(
      "Content-Type: text/plain; format=flowed",
      "",
      "> a ",
      "> b ",
      "c ",
      " >d",
      "-- ",
      "e",
    );
    expect(body).toBe("> a b \nc >d\n-- \ne");
    expect((await read("Content-Type: text/plain; format=flowed; delsp=yes", "", "lo ", "ng")).body).toBe(
      "long",
    );
  });

  test("the HTML version wins in either order, unless it has no text", async () => {
    expect((await read(...multipart("alternative", "b", html("rich"), plain("poor")))).body).toBe("rich");
    const mail = await read(...multipart("alternative", "b", plain("poor"), html('<img src="cid:1">')));
    expect([mail.body, mail.warnings]).toEqual(["poor", [WARNINGS.plainAlternative]]);
  });

  test("of related parts only the root is the body", async () => {
    const root = ["Content-ID: <root>", ...html("shown")];
    const mail = await read(...multipart('related; start="<root>"', "b", plain("resource"), root));
    expect([mail.body, mail.attachments.map(({ name }) => name)]).toEqual(["shown", ["attachment.txt"]]);
  });

  test("text around an attachment is kept in order", async () => {
    const mail = await read(
      ...multipart("mixed", "b", plain("before"), file("filename=a.txt"), html("after")),
    );
    expect(mail.body).toBe("before\n\nafter");
  });

  test("an inline message is quoted, and can be fetched", async () => {
    const inner = ["From: b@example.net", "Subject: Inner", ...html("seen<p hidden>unseen")];
    const raw = eml(
      ...multipart("mixed", "b", plain("See below"), ["Content-Type: message/rfc822", "", ...inner]),
    );
    const mail = await reader.mail(raw, true);
    expect(mail.body).toBe(
      "See below\n\n--- Attached message ---\nFrom: b@example.net\nSubject: Inner\n\nseen",
    );
    expect(mail.hidden).toBe("unseen");
    expect(Buffer.from((await reader.attachment(raw, "attachment.eml")).content)).toEqual(eml(...inner));
  });

  test("an invitation adds its time and place", async () => {
    const event = [
      "BEGIN:VEVENT",
      "SUMMARY:Review\\, Q4",
      "DTSTART;TZID=Europe/Rome:20261201T093000",
      "LOCATION:Ro",
      " om 2",
      "END:VEVENT",
    ];
    const mail = await read(
      ...multipart("alternative", "b", plain("Join us"), ["Content-Type: text/calendar", "", ...event]),
    );
    expect(mail.body).toBe(
      "Join us\n\nEvent: Review, Q4\nStarts: 2026-12-01 09:30 (Europe/Rome)\nPlace: Room 2",
    );
    expect(mail.attachments[0].name).toBe("attachment.ics");
  });

  test("a bounce shows its report", async () => {
    const status = ["Content-Type: message/delivery-status", "", "Status: 5.1.1"];
    expect((await read(...multipart("report", "b", plain("Failed"), status))).body).toBe(
      "Failed\n\nStatus: 5.1.1",
    );
  });

  test.each(["multipart/mixed; boundary=other", "multipart/mixed"])(
    "%s without its parts keeps its text",
    async (type) => {
      const mail = await read(`Content-Type: ${type}`, "", "Still here");
      expect([mail.body, mail.warnings]).toEqual(["Still here", [WARNINGS.brokenStructure]]);
    },
  );

  test("a message of which only the start was fetched says so", async () => {
    const mail = await reader.mail(
      eml(...multipart("mixed", "b", plain("The start and the end"))).subarray(0, -15),
      false,
    );
    expect([mail.body, mail.warnings]).toEqual(["The start and", [WARNINGS.partlyFetched]]);
  });

  test("encrypted mail says so", async () => {
    const mail = await read(
      ...multipart("encrypted", "b", ["Content-Type: application/pgp-encrypted", "", "Version: 1"]),
    );
    expect(mail.warnings).toEqual([WARNINGS.encrypted]);
  });
});

describe("attachments", () => {
  test.each([
    ['filename="=?utf-8?Q?M=C3=A4rz.csv?="', "März.csv"],
    ["filename*0*=utf-8''M%C3; filename*1*=%A4rz.csv", "März.csv"],
    ["filename*=iso-8859-1''%80.csv", "€.csv"],
    ['filename="M\xe4rz \x80.csv"', "März €.csv"],
    [asBytes('filename="Ma\u0308rz.csv"'), "März.csv"],
    ['filename="../../etc/passwd"', "passwd"],
    ['filename="C:\\\\Temp\\\\a.txt"', "a.txt"],
    [asBytes('filename="a\u202efdp.exe"'), "afdp.exe"],
    ['filename=".."', "attachment.bin"],
    [`filename="${"n".repeat(300)}.pdf"`, `${"n".repeat(116)}.pdf`],
  ])("%s", async (parameter, name) => {
    expect((await read(...multipart("mixed", "b", file(parameter)))).attachments[0].name).toBe(name);
  });

  test("two of one name are told apart, and each gives its own bytes", async () => {
    const binary = ["Content-Transfer-Encoding: BASE64", ...file("filename=A.txt", "AP8=\r\nAQ==")];
    const raw = eml(...multipart("mixed", "b", file("filename=a.txt", "one"), binary));
    const { attachments } = await reader.mail(raw, true);
    expect(attachments.map(({ name, size }) => [name, size])).toEqual([
      ["a.txt", 3],
      ["A (2).txt", 3],
    ]);
    expect([...(await reader.attachment(raw, "A (2).txt")).content]).toEqual([0, 255, 1]);
    expect(await reader.attachment(raw, "b.txt")).toBeNull();
  });

  test("any names come out plain and unique", async () => {
    const name = fc.oneof(
      fc.string({ unit: "binary", maxLength: 200 }),
      fc.string({ unit: fc.constantFrom(".", " ", "a", "/"), size: "large" }),
    );
    await fc.assert(
      fc.asyncProperty(fc.array(name, { maxLength: 4 }), async (names) => {
        const parts = [...names, ...names].map((text) =>
          file(`filename="=?utf-8?B?${Buffer.from(text).toString("base64")}?="`),
        );
        const { attachments } = await read(...multipart("mixed", "b", ...parts));
        expect(attachments.every((one) => isAttachmentName(one.name) && isMediaType(one.contentType))).toBe(
          true,
        );
        expect(new Set(attachments.map((one) => nameKey(one.name))).size).toBe(parts.length);
      }),
    );
  });
});

describe("limits", () => {
  test("a long body is cut", async () => {
    const mail = await read(...plain("word ".repeat(1_000_000)));
    expect([mail.body.length, mail.warnings]).toEqual([READING_LIMITS.bodyCharacters, [WARNINGS.cut]]);
  });

  test.each([
    ["multiparts", (level) => `Content-Type: multipart/mixed; boundary=b${level}\r\n\r\n--b${level}`],
    ["messages", () => "Content-Type: message/rfc822\r\n"],
  ])("%s nested thousands deep keep their subject", async (_, layer) => {
    const mail = await read("Subject: Deep", ...Array.from({ length: 5_000 }, (_, level) => layer(level)));
    expect(mail.subject).toBe("Deep");
    expect(mail.warnings).toContain(WARNINGS.cut);
  });

  test("parts beyond the limit are left out", async () => {
    const mail = await read(
      ...multipart("mixed", "b", plain("First"), ...Array(1_500).fill(file("filename=a"))),
    );
    expect([mail.body, mail.warnings]).toEqual(["First", [WARNINGS.cut]]);
    expect(mail.attachments.length).toBeLessThan(READING_LIMITS.parts);
  });

  test("damaged messages never defeat the reader", async () => {
    const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 20 });
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(...EXPECTED), damage, async ([name], changes) => {
        const raw = fixture(name);
        for (const [at, byte] of changes) raw[at % raw.length] = byte;
        const mail = await reader.mail(raw, true);
        expect(mail.warnings).not.toContain(WARNINGS.unreadableMessage);
        expect(mail.subject).not.toMatch(/\p{Cc}/u);
      }),
      { numRuns: 500 },
    );
  });
});

test.each(["Unsubscribe: https://l.example/u", "\r\n\r\n\r\n\r\n\r\n-- \r\nThe list"])(
  "the footer %j after base64 leaves the body whole",
  async (footer) => {
    const { body } = await read("Content-Transfer-Encoding: base64", "", btoa("The whole text"), footer);
    expect(body).toMatch(/^The whole text\s+(Unsubscribe|--)/);
  },
);

test("a file that is signed by itself stays a file", async () => {
  const signed = fixture("smime-opaque-signed.eml")
    .toString()
    .split(/\r?\n\r?\n/)[1];
  const content = Buffer.from(signed, "base64")
    .toString("latin1")
    .replace(/Content-Type/i, "%PDF-1.4 abc");
  const mail = await read(
    "Content-Type: application/pkcs7-mime",
    "Content-Transfer-Encoding: base64",
    ...file("filename=contract.pdf.p7m", btoa(content)),
  );
  expect([mail.body, mail.attachments.map(({ name }) => name)]).toEqual(["", ["contract.pdf.p7m"]]);
});
