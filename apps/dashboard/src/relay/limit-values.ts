// Limits as a person types them. The relay counts in bytes, so its refusals would be in the wrong unit.
import { fieldError, LARGEST_LIMIT, LIMITS } from "@agentmail/protocol";

const MIB = 1024 * 1024;

/** Three digits after a point or a comma could be thousands, and are not guessed at. */
const AMBIGUOUS = /^[1-9]\d{0,2}[.,]\d{3}$/;

/** Undefined for an empty field. A refusal starts with the field's name, in whose place the form puts its label. */
export function countIn(field: string, text = ""): number | undefined {
  const typed = text.trim();
  if (typed === "") return undefined;
  if (/^\d+$/.test(typed) && Number(typed) <= LARGEST_LIMIT.count) return Number(typed);
  throw fieldError(
    field,
    `"${field}" must be a whole number from 0 to ${LARGEST_LIMIT.count}, in digits alone.`,
  );
}

/** As `countIn`, from MiB with a decimal point or comma. */
export function bytesIn(field: string, text = ""): number | undefined {
  const typed = text.trim();
  if (typed === "") return undefined;
  const refuse = (rule: string) => fieldError(field, `"${field}" must be ${rule}.`);
  if (!/^-?\d*[.,]?\d+$/.test(typed) || AMBIGUOUS.test(typed))
    throw refuse("a number of MiB, such as 50 or 0.5, with no thousands separator");
  const bytes = Math.round(Number(typed.replace(",", ".")) * MIB);
  if (bytes < LIMITS.smallestQuotaBytes)
    throw refuse(
      `at least ${(LIMITS.smallestQuotaBytes / MIB).toPrecision(1)} MiB, or empty for the relay's setting`,
    );
  if (bytes > LARGEST_LIMIT.bytes) throw refuse(`at most ${LARGEST_LIMIT.bytes / MIB} MiB`);
  return bytes;
}

/** The shortest text that `bytesIn` reads as these very bytes. Seven decimals always do. */
export function inMib(bytes: number): string {
  for (let decimals = 0; ; decimals++) {
    const text = (bytes / MIB).toFixed(decimals);
    if (Math.round(Number(text) * MIB) === bytes && !AMBIGUOUS.test(text)) return text;
  }
}
