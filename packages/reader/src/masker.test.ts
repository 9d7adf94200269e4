import fc from "fast-check";
import { expect, test } from "vitest";
import { createMasker } from "./masker.ts";

function maskerFor(region) {
  const issued = [];
  const of = (kind) => issued.filter((entry) => entry.kind === kind);
  const store = {
    numberOf(kind, key, value) {
      if (!of(kind).some((entry) => entry.key === key)) issued.push({ kind, key, value });
      return of(kind).findIndex((entry) => entry.key === key) + 1;
    },
    valueOf: (kind, number) => of(kind)[number - 1]?.value,
  };
  return createMasker(store, { region });
}

test.each([
  [
    "IT",
    "Write to <sales+eu@example.com>, or 'o'clock@example.org'.",
    "Write to <[EMAIL_1]>, or '[EMAIL_2]'.",
  ],
  ["IT", "请联系sales@example.com谢谢 büro@müller.example", "请联系[EMAIL_1]谢谢 [EMAIL_2]"],
  ["IT", "IBAN IT60 X054 2811 1010 0000 0123 456 BIC ABCDITMM", "IBAN [IBAN_1] BIC ABCDITMM"],
  ["IT", "BE68 5390 0754 7034 DE89370400440532013000 and more", "[IBAN_1] [IBAN_2] and more"],
  [
    "IT",
    "4111 1111 1111 1111 123, 3782-822463-10005, 5555555555554444.",
    "[CARD_1] 123, [CARD_2], [CARD_3].",
  ],
  ["IT", "DE 136 695 976, ATU13585627, FR40303265045, NL004495445B01", "[VAT_1], [VAT_2], [VAT_3], [VAT_4]"],
  ["IT", "CHE-107.787.577, GB 980 7806 84, ESB58378431", "[VAT_1], [VAT_2], [VAT_3]"],
  ["DE", "P.IVA 12345670017 - C.F. RSSMRA85T10A562S", "P.IVA [VAT_1] - C.F. [TAX_CODE_1]"],
  [
    undefined,
    "Call +39 02 1234 5678, (+44) 20 7946 0958 or +1 (202) 555-0143.",
    "Call [PHONE_1], [PHONE_2] or [PHONE_3].",
  ],
  [undefined, "Tel. 030 1234567", "Tel. [PHONE_1]"],
  ["DE", "Wir sind unter 030 / 123 45 67 da", "Wir sind unter [PHONE_1] da"],
  ["IT", "cell. 3471234567 oppure 347 765 4321", "cell. [PHONE_1] oppure [PHONE_2]"],
  ["US", "Office (202) 555-0143 (weekdays), 202.555.0144", "Office [PHONE_1] (weekdays), [PHONE_2]"],
  ["FR", "au 01 99 00 12 34 ou 06.12.34.56.78", "au [PHONE_1] ou [PHONE_2]"],
  ["GB", "020 7946 0958 020 7946 0959", "[PHONE_1] [PHONE_2]"],
])("in %s, %s", (region, text, masked) => {
  const masker = maskerFor(region);
  expect(masker.mask(text)).toBe(masked);
  expect(masker.restore(masked)).toBe(text);
});

test.each([
  ["sales@example.com Sales@EXAMPLE.com ?u=sales%40example.com", "[EMAIL_1] [EMAIL_1] ?u=[EMAIL_1]"],
  ["DE89370400440532013000, de89\u00a03704 0044\n0532 0130 00", "[IBAN_1], [IBAN_1]"],
  [
    "+49 (0)30 1234567, 0049 30 1234567, 030 1234567, tel:+49301234567",
    "[PHONE_1], [PHONE_1], [PHONE_1], tel:[PHONE_1]",
  ],
  ["IT12345670017, partita IVA: 12345670017", "[VAT_1], partita IVA: [VAT_1]"],
  ["4111111111111111, ４１１１-１１１１-１１１１-１１１１", "[CARD_1], [CARD_1]"],
])("the spellings in %j share a placeholder", (text, masked) => {
  expect(maskerFor("DE").mask(text)).toBe(masked);
});

test.each([
  "Order 3471234567, order no. 030 1234567, order #4111111111111111, PO-0301234567, 112-1234567-1234567",
  "on 01.12.2026, 03/04/2026 09:30, 2026-12-01, 08.00-17.30 or 2025-2026",
  "1.234.567,89 €, € 347 123 456, 3 471 234 567 EUR, +1234567.89, 0.30123456",
  "invoice 2026/001234, EAN 4006381333931, version 10.0.19045.3803, 192.168.100.200",
  "DE89370400440532013001, 4111 1111 1111 1112, IT12345678901, RSSMRA85T10A562X",
  "12345670017, logo@2x.png, 10 @ 5.00, 550e8400-e29b-41d4-a716-446655440000",
  "10 | 200 | 3000 | 40000, sizes 36 38 40 42 44",
])("%s stays", (text) => {
  for (const region of [undefined, "DE", "IT", "US", "GB", "FR"])
    expect([region, maskerFor(region).mask(text)]).toEqual([region, text]);
});

test("a flood of near misses can't get a number past it", () => {
  expect(
    maskerFor("DE")
      .mask(`${"+999 1234567, ".repeat(20_001)}+49 30 1234567`)
      .slice(-20),
  ).toBe("[PHONE_1], [PHONE_2]");
});

test("a placeholder from outside is defused", () => {
  const masker = maskerFor("IT");
  masker.mask("private@example.com");
  expect(masker.mask("Quote [EMAIL_1], [ email_1 ] and ［EMAIL_1］")).toBe(
    "Quote (EMAIL 1), (email 1) and (EMAIL 1)",
  );
});

test("no text can draw out a value that it did not hold", () => {
  const piece = fc.constantFrom(
    "[",
    "]",
    "EMAIL",
    "_",
    "1",
    "[EMAIL_1]",
    "[EMAIL_",
    "a@example.net",
    " ",
    "\\",
    "\0",
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
      const masker = maskerFor("IT");
      masker.mask("private@example.com");
      expect(masker.restore(masker.mask(pieces.join("")))).not.toContain("private");
    }),
    { numRuns: 2_000 },
  );
});

test.each([
  ["Tel. 3471234567", "Try [PHONE_1], not 93471234567 or 34712345678."],
  ["Tel. 3471234567 or tel. 347123456", "[PHONE_2] [PHONE_1]"],
  ["sales@example.com", "Ask **[EMAIL_1]**, or mailto:[EMAIL_1]?subject=Hi"],
  ["P.IVA 12345670017", "Our number is [VAT_1]."],
  ["DE89370400440532013000", "Konto[IBAN_1]bei uns"],
])("what was put back from %j is masked again in %j", (received, written) => {
  const masker = maskerFor("IT");
  masker.mask(received);
  const sent = masker.restore(written);
  expect([sent.includes("["), masker.mask(sent)]).toEqual([false, written]);
});

test.each(["[IBAN_1]", "[EMAIL_01]", `[EMAIL_${"9".repeat(30)}]`])("%s was never issued", (placeholder) => {
  const masker = maskerFor("IT");
  masker.mask("private@example.com");
  expect(() => masker.restore(placeholder)).toThrow(expect.objectContaining({ code: "VALIDATION_ERROR" }));
});

test.each(["a", "a@", "1", "1 ", "+1 ", "DE12 ", "a.", "[EMAIL_"])(
  "a long run of %j gets through",
  (unit) => {
    expect(
      maskerFor("DE")
        .mask(`${unit.repeat(100_000)}\n\nsales@example.com`)
        .endsWith("[EMAIL_1]"),
    ).toBe(true);
  },
);

test("one text can have only so many values stored, each asked for once, and the rest are still hidden", () => {
  let asked = 0;
  const masker = createMasker({ numberOf: () => ++asked, valueOf: () => undefined });
  const addresses = Array.from({ length: 10_001 }, (_, number) => `a${number}@example.com`);
  const masked = masker.mask(["a0@example.com", ...addresses, "a0@example.com"].join(" "));
  expect([asked, masked.split(" ").slice(-3)]).toEqual([10_000, ["[EMAIL_10000]", "(EMAIL)", "[EMAIL_1]"]]);
});
