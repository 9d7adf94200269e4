import libmime from "libmime";
import { warnOfLosses } from "../charset.ts";
import type { Findings } from "../findings.ts";

/** RFC 2047. libmime takes "us-ascii" for Windows-1252, but what is so labelled is mostly UTF-8. */
export const decodeWords = (value: string, findings: Findings) =>
  warnOfLosses(libmime.decodeWords(value.replace(/=\?us-ascii\?/gi, "=?utf-8?")), findings);
