// Picks the reader for a file. The heavy ones load at their first use.
import { asBuffer } from "../bytes.ts";
import { isUtf16 } from "../charset.ts";
import type { Findings } from "../findings.ts";
import { READING_LIMITS } from "../limits.ts";
import type { GivenFile } from "../mail.ts";
import { isMessageType } from "../mime/layout.ts";
import { MessageText } from "../mime/message.ts";
import { WARNINGS } from "../warnings.ts";

/** The name counts first, as it does for the program that opens the file: Windows calls a CSV file Excel's. */
const TYPES = new Map(
  Object.entries({
    "application/pdf": "pdf",
    "application/vnd.openxmlformats-officedocument": "docx docm dotx xlsx xlsm xltx",
    "message/rfc822": "eml mht mhtml",
    "text/calendar": "ics",
    "text/csv": "csv tsv",
    "text/html": "html htm xhtml",
    "text/plain": "txt text md markdown log json xml yaml yml vcf",
  }).flatMap(([type, extensions]) => extensions.split(" ").map((extension) => [extension, type] as const)),
);
const TEXT = /^text\/(?!rtf)|^message\/|^application\/(?:json|xml|csv)$/;
const DOCUMENT = /^application\/(?:pdf$|vnd\.openxmlformats-officedocument(?:$|\.word|\.spread))/;
/** The old container, in which Office also wraps what it encrypts. */
const COMPOUND_FILE = "\xd0\xcf\x11\xe0";

export async function fileToText({ name, contentType, content }: GivenFile, findings: Findings) {
  if (content.length > READING_LIMITS.messageBytes) findings.warn(WARNINGS.cut);
  const declared = contentType.split(";")[0]?.trim().toLowerCase() ?? "";
  const type = TYPES.get(/\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? "") ?? declared;
  const start = asBuffer(content).toString("latin1", 0, 1_024);
  const isDocument = DOCUMENT.test(type);
  if (start.startsWith("%PDF-") || (isDocument && start.includes("%PDF-"))) {
    return (await import("./pdf.ts")).pdfToText(content, findings);
  }
  if (start.startsWith("PK\x03\x04") && !/\.(?:zip|jar|apk)$/i.test(name)) {
    const text = await (await import("./office.ts")).officeToText(content, findings);
    if (text !== undefined) return text;
  }
  if (!isDocument && !TEXT.test(type)) return null;
  if (isMessageType(type)) return new MessageText(findings).quote(content);
  const charset = /charset="?([\w.:-]+)/i.exec(contentType)?.[1];
  const isBinary = start.split("\0").length > 4 && !isUtf16(content) && !/^utf-16/i.test(charset ?? "");
  if (isDocument || isBinary) {
    const isLocked =
      isDocument &&
      start.startsWith(COMPOUND_FILE) &&
      asBuffer(content).includes("EncryptedPackage", 0, "utf16le");
    findings.warn(isLocked ? WARNINGS.encrypted : WARNINGS.unreadableFile);
    return null;
  }
  const text = new MessageText(findings).decode(content, type, charset);
  return /csv$|separated-values$/.test(type) ? (await import("./csv.ts")).csvToText(text) : text;
}
