import { LIMITS, MailError } from "@agentmail/protocol";
import { fold } from "./fold.ts";

const LEAD = 60;
const SNIPPET = 200;
const OPENING = 1_000;

const refuse = (problem: string) => new MailError("VALIDATION_ERROR", `"query" ${problem}.`).about("query");

/** Words, and phrases in double quotes. */
export function splitTerms(query: string): string[] {
  const found = Array.from(query.matchAll(/["“]([^"”]*)["”]|[^\s"]+/g), ([word, phrase]) =>
    (phrase ?? word).trim(),
  );
  return [...new Set(found)].filter(Boolean);
}

/** The same, folded and checked. */
export function parseTerms(query: string): string[] {
  const terms = splitTerms(fold(query));
  if (terms.length === 0) throw refuse("has nothing to look for. Give a word");
  if (terms.length > LIMITS.searchTerms) throw refuse(`has over ${LIMITS.searchTerms} words. Use fewer`);
  return terms;
}

export function matchesAll(terms: readonly string[], texts: readonly string[]): boolean {
  const folded = texts.map(fold);
  return terms.every((term) => folded.some((text) => text.includes(term)));
}

/** Folding changes lengths, so the text is folded piece by piece to find the way back. */
export function unfoldedPosition(text: string, position: number): number {
  let start = 0;
  let remaining = position;
  for (const step of [4_096, 512, 64, 8]) {
    while (start < text.length) {
      const end = boundaryAt(text, start + step);
      const { length } = fold(text.slice(start, end));
      if (length > remaining) break;
      remaining -= length;
      start = end;
    }
  }
  return start;
}

/** The next place that splits no character from its second half or its marks, if one is near. */
function boundaryAt(text: string, position: number): number {
  return (
    position +
    (/^(?:[\udc00-\udfff]|\p{M}|[\u1160-\u11ff])*/u.exec(text.slice(position, position + 8))?.[0].length ?? 0)
  );
}

function firstMatch(terms: readonly string[], text: string): number | undefined {
  const folded = terms.length > 0 ? fold(text) : "";
  const positions = terms.map((term) => folded.indexOf(term)).filter((position) => position >= 0);
  return positions.length > 0 ? unfoldedPosition(text, Math.min(...positions)) : undefined;
}

/** The body around its first match, on one line. */
export function snippetOf(terms: readonly string[], body: string): string {
  const text = body.replace(/\s+/g, " ").trim();
  // Folding is the cost, and a long text often matches near its start.
  const opening = text.length > 2 * OPENING ? text.slice(0, boundaryAt(text, OPENING)) : "";
  return excerptAt(text, firstMatch(terms, opening) ?? firstMatch(terms, text) ?? 0);
}

export function excerptAt(text: string, match: number): string {
  const start = match > LEAD ? boundaryAt(text, match - LEAD) : 0;
  const end = boundaryAt(text, start + SNIPPET);
  const piece = text.slice(start, end).replace(/\p{Cs}/gu, "");
  return `${start > 0 ? "…" : ""}${piece}${end < text.length ? "…" : ""}`;
}
