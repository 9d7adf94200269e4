import { expect, test } from "vitest";
import { eml } from "../../../test/support/sample-files.ts";
import { unsubscribeMethodOf } from "./list-headers.ts";
import { inThreadReader } from "./reader.ts";

const POST = "\r\nList-Unsubscribe-Post: List-Unsubscribe=One-Click";
const URL = "https://example.com/leave?id=1";
const mailto = (subject = "unsubscribe", body = "unsubscribe") => ({
  kind: "mailto",
  to: "leave+1@example.com",
  subject,
  body,
});

test.each([
  [`<mailto:leave+1@example.com>, <${URL}>${POST}`, { kind: "one_click", url: URL }],
  [`(comment) <https://example.com/le\r\n ave?id=1>${POST}`, { kind: "one_click", url: URL }],
  [`<${URL}>, <mailto:leave+1@example.com>`, mailto()],
  [`<${URL}>\r\nList-Unsubscribe-Post: yes`, { kind: "page", url: URL }],
  [
    "<MAILTO:leave%2B1@example.com?Subject=a+b%20c&body=x%0D%0Ay&bcc=spy@example.net>",
    mailto("a+b c", "x\ny"),
  ],
  ["<mailto:leave+1@example.com?to=spy@example.net>", mailto()],
  [`<http://example.com/leave>${POST}`, null],
  [`<https://example.com@example.net/>${POST}`, null],
  ["<mailto:leave@example.com?subject=a%0D%0ABcc:spy@example.net>", null],
  ["<mailto:leave@example.com%0ABcc:spy@example.net>", null],
  ["<mailto:leave@example.com,spy@example.net>", null],
  ["<mailto:leave@example.com?subject=%E9>", null],
  ["<javascript:alert(1)>, <https://>", null],
  ["", null],
])("List-Unsubscribe: %j", async (value, method) => {
  expect(unsubscribeMethodOf(await inThreadReader().head(eml(`List-Unsubscribe: ${value}`, "", "")))).toEqual(
    method,
  );
});
