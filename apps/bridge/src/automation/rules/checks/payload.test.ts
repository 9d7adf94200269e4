import { gzipSync } from "node:zlib";
import { inThreadReader } from "@agentmail/reader/reader";
import { expect, it } from "vitest";
import { eml, multipart, pdf, zip } from "../../../../../../test/support/sample-files.ts";
import { payloadSign } from "./payload.ts";

const OFFICE = { "[Content_Types].xml": "<Types/>" };

async function signOf(...files) {
  const parts = files.map(([name, content, type = "application/octet-stream"]) => [
    `Content-Type: ${type}`,
    `Content-Disposition: attachment; filename="${name}"`,
    "Content-Transfer-Encoding: base64",
    "",
    Buffer.from(content).toString("base64"),
  ]);
  const raw = eml("From: customer@example.net", ...multipart("mixed", "edge", ...parts));
  const reader = inThreadReader();
  return payloadSign(reader, raw, (await reader.mail(raw, true)).attachments);
}

it.each([
  ["invoice.pdf.EXE", "Words"],
  ["run.bat. ", "Words"],
  ["order", "Words", "application/x-7z-compressed"],
  ["passed-on", "Subject: Inner\r\n\r\nWords", "message/rfc822"],
  ["photo.jpg", "MZ\x00\x03"],
  ["notes.txt", "#!/bin/sh"],
  ["data.csv", gzipSync("Words")],
  ["order.docx", zip({ "run.exe": "Words" })],
  ["macros.docx", zip({ ...OFFICE, "word/vbaProject.bin": "Words" })],
])("finds one in %s", async (...file) => expect(await signOf(file)).toContain("a program"));

it("looks at each of two files with one name", async () =>
  expect(await signOf(["a.txt", "Words"], ["a.txt", "\x7fELF"])).toContain("a program"));

it("lets documents pass, but no more than it can check", async () => {
  const documents = [
    ["order.docx", zip(OFFICE)],
    ["plan.pdf", pdf("")],
    ["parts.csv", "MZ-4;2"],
  ];
  expect(await signOf(...documents)).toBeUndefined();
  expect(await signOf(...Array(21).fill(["a.txt", "Words"]))).toContain("could not all be checked");
});
