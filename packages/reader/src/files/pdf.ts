import { getDocumentProxy } from "unpdf";
import type { Findings } from "../findings.ts";
import { READING_LIMITS } from "../limits.ts";
import { WARNINGS } from "../warnings.ts";
import { PageInk } from "./pdf-ink.ts";

type Page = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>["getPage"]>>;

const SMALLEST_POINTS = 2;

// PDF.js needs this to follow the drawing of text, and Node 20 lacks it. A copy serves as well as a transfer.
if (!("transferToFixedLength" in ArrayBuffer.prototype)) {
  Object.defineProperty(ArrayBuffer.prototype, "transferToFixedLength", {
    configurable: true,
    writable: true,
    value(this: ArrayBuffer, length = this.byteLength) {
      const copy = new Uint8Array(length);
      copy.set(new Uint8Array(this, 0, Math.min(length, this.byteLength)));
      return copy.buffer;
    },
  });
}

async function pageToText(page: Page, findings: Findings): Promise<string> {
  let text = "";
  let hidden = "";
  const ink = new PageInk(await page.getOperatorList({ annotationMode: 0 }));
  for (const item of (await page.getTextContent()).items) {
    if (!("str" in item)) continue;
    const [, , skew = 0, scale = 0, x = 0, y = 0] = item.transform as number[];
    const points = Math.hypot(skew, scale);
    // A gap of several letters is one between columns.
    if (!item.str.trim()) text += item.str && item.width > 1.5 * points ? " | " : item.str;
    else {
      // Judged at the middle of its letters' height, a little way in.
      const { seen, unseen } = ink.split(item.str, x + Math.min(item.width, points) / 2, y + points / 3);
      const isTiny = points * page.userUnit < SMALLEST_POINTS && item.height < SMALLEST_POINTS;
      if (isTiny || unseen) hidden += `${isTiny ? item.str : unseen} `;
      if (!isTiny) text += seen;
    }
    if (item.hasEOL) text += "\n";
  }
  findings.hide(hidden);
  // For a font that it can't load, PDF.js keeps the error's text, and silently drops what is written in it.
  const isBroken = (font: string) =>
    page.commonObjs.has(font) && typeof page.commonObjs.get(font) === "string";
  if ([...ink.fonts].some(isBroken)) findings.warn(WARNINGS.undecodable);
  return text.trim();
}

export async function pdfToText(content: Uint8Array, findings: Findings): Promise<string | null> {
  // PDF.js takes the buffer away from its caller, and unless told otherwise logs bits of the file.
  const pdf = await getDocumentProxy(new Uint8Array(content), {
    verbosity: 0,
    useSystemFonts: false,
    disableFontFace: true,
    maxImageSize: 0,
  }).catch((error) => {
    if (error instanceof Error && error.name === "PasswordException") return null;
    throw error;
  });
  if (!pdf) {
    findings.warn(WARNINGS.encrypted);
    return null;
  }
  try {
    let text = "";
    for (let number = 1; number <= pdf.numPages; number++) {
      if (number > READING_LIMITS.pdfPages || text.length > READING_LIMITS.fileCharacters) {
        findings.warn(WARNINGS.cut);
        break;
      }
      const page = await pdf.getPage(number);
      text += `${await pageToText(page, findings)}\n\n`;
      page.cleanup();
    }
    if (!text.trim()) findings.warn(WARNINGS.noTextLayer);
    return text;
  } finally {
    await pdf.destroy();
  }
}
