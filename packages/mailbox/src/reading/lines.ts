// The numbered lines of a text: those that match a query, or all from some line on. Memory does not grow with the text.
import { fieldError, LIMITS, MailError } from "@agentmail/protocol";
import { CONTENT_BYTES, jsonBytes } from "../fit.ts";
import { fold } from "../search/fold.ts";
import { parseTerms } from "../search/query.ts";
import { LongLine } from "./long-line.ts";
import { type Chunks, textPieces } from "./text-pieces.ts";

const MOST_LINES = 200;
/** Of a longer line, only the start or the parts around its matches are shown. */
const SHOWN_CHARACTERS = 1_000;
/** No more of a line is held at once. */
const PART_CHARACTERS = 16_000;
/** Leaves room for the file's description. */
const ROOM = CONTENT_BYTES - 2_000;
/** With a larger share of bytes that are no characters, a file is not taken for text. */
const MOST_STRAY = 0.3;

interface Line {
  line: number;
  text: string;
}

/** `|` divides alternatives. Each is words and phrases that must all occur. */
function parseAlternatives(query: string): string[][] {
  const parts = query.match(/(?:["“][^"”]*["”]|[^|])+/g)?.filter((part) => part.trim()) ?? [];
  const alternatives = (parts.length > 0 ? parts : [query]).map(parseTerms);
  if (alternatives.flat().length <= LIMITS.searchTerms) return alternatives;
  throw fieldError("query", `"query" has over ${LIMITS.searchTerms} words. Use fewer.`);
}

const startOf = (text: string) =>
  text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS).replace(/\p{Cs}$/u, "")}…` : text;

class LineFinder {
  readonly lines: Line[] = [];
  count = 0;
  nextLine: number | undefined;
  /** One with more matches than fit a result. */
  crowdedLine: number | undefined;
  /** Of the line that has not ended yet. */
  number = 1;
  #unended = "";
  /** What is kept of that line once it is long: its start if there is no query, or else its matches. */
  #start: string | undefined;
  #long: LongLine | undefined;
  #bytes = 0;
  readonly #terms: string[];

  /** One alternative with no terms matches every line. */
  constructor(
    private readonly alternatives: string[][],
    private readonly firstLine: number,
  ) {
    this.#terms = alternatives.flat();
  }

  add(piece: string): void {
    const text = this.#unended + piece;
    const lines = text.split("\n");
    this.#unended = lines.pop() ?? "";
    // Folding costs most, and most pieces hold no match.
    if (lines.length > 0 && (this.#long || this.#matches(text)))
      for (const line of lines) this.#endLine(line);
    else this.number += lines.length;
    if (this.#unended.length < PART_CHARACTERS) return;
    this.#addPart(this.#unended, false);
    this.#unended = "";
  }

  end(): void {
    if (this.#unended || this.#start || this.#long) this.#endLine(this.#unended);
  }

  #passes(has: (term: string) => boolean): boolean {
    return this.alternatives.some((terms) => terms.every(has));
  }

  #matches(text: string): boolean {
    const folded = this.#terms.length > 0 ? fold(text) : "";
    return this.#passes((term) => folded.includes(term));
  }

  #addPart(text: string, isLast: boolean): void {
    if (this.#terms.length === 0) {
      this.#start ??= startOf(text);
      return;
    }
    const isShown = this.number >= this.firstLine && this.nextLine === undefined;
    this.#long ??= new LongLine(this.alternatives, isShown ? MOST_LINES + 1 : 0);
    this.#long.add(text, isLast);
  }

  /** What is shown of the line that ends with `text`. Nothing, unless it matches. */
  #textsOf(text: string): string[] {
    if (this.#long || text.length > SHOWN_CHARACTERS) this.#addPart(text, true);
    const [start, long] = [this.#start, this.#long];
    [this.#start, this.#long] = [undefined, undefined];
    if (long) return this.#passes((term) => long.present.has(term)) ? long.excerpts : [];
    return this.#matches(text) ? [start ?? text] : [];
  }

  #endLine(text: string): void {
    const texts = this.#textsOf(text);
    const line = this.number++;
    if (line < this.firstLine || texts.length === 0) return;
    this.count++;
    if (this.nextLine !== undefined) return;
    const shown = texts.map((text) => ({ line, text }));
    const fitting = shown.filter((entry, at) => {
      this.#bytes += jsonBytes(entry) + 1;
      return this.#bytes <= ROOM && this.lines.length + at < MOST_LINES;
    });
    if (fitting.length < shown.length && this.lines.length > 0) {
      this.nextLine = line;
      return;
    }
    if (fitting.length < shown.length) this.crowdedLine = line;
    this.lines.push(...fitting);
  }
}

interface LinesWanted {
  query?: string;
  line?: number;
}

export async function findLines(
  chunks: Chunks,
  { query, line = 1 }: LinesWanted,
  pause?: () => Promise<void>,
) {
  const finder = new LineFinder(query === undefined ? [[]] : parseAlternatives(query), line);
  let characters = 0;
  let stray = 0;
  for await (const piece of textPieces(chunks, pause)) {
    characters += piece.length;
    stray += piece.length - piece.replaceAll("\ufffd", "").length;
    finder.add(piece);
    if (query === undefined && finder.nextLine !== undefined) break;
  }
  finder.end();
  const { lines, count, nextLine, crowdedLine, number } = finder;
  if (stray > characters * MOST_STRAY && (query === undefined || count === 0)) {
    throw new MailError(
      "VALIDATION_ERROR",
      'The file is not text in UTF-8 or UTF-16, so it has no lines to read. Download it with as: "link", and unpack or convert it.',
    );
  }
  if (line > 1 && line >= number)
    throw fieldError("line", `"line" is ${line}, and the file has ${number - 1} lines. Give a lower one.`);
  const warnings: string[] = [];
  if (stray > 0)
    warnings.push(
      'Some bytes are not UTF-8. They show as "\ufffd" and match no letter, so search for words in ASCII.',
    );
  if (crowdedLine)
    warnings.push(`Line ${crowdedLine} has more matches than are shown. Narrow "query" to see the others.`);
  return {
    match_count: query === undefined ? undefined : count,
    lines,
    next_line: nextLine,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}
