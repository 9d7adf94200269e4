import type { Findings } from "../findings.ts";
import { WARNINGS } from "../warnings.ts";
import { Archive, Overrun, targetsOf } from "./archive.ts";
import { docxToText } from "./docx.ts";
import { xlsxToText } from "./xlsx.ts";

/** Undefined for a zip file that is neither a Word document nor a workbook. */
export async function officeToText(content: Uint8Array, findings: Findings) {
  try {
    const archive = await Archive.open(content);
    const [main = ""] = targetsOf(await archive.relationsOf(""), "officeDocument");
    if (/^word\/.*\.xml$/i.test(main)) return await docxToText(archive, main, findings);
    if (/^xl\/.*\.xml$/i.test(main)) return await xlsxToText(archive, main, findings);
    return undefined;
  } catch (error) {
    if (!(error instanceof Overrun)) throw error;
    findings.warn(WARNINGS.tooCostly);
    return null;
  }
}
