// A line too long to show, such as a whole log in one JSON string. It is searched in parts, for every place that matches.
import { fold } from "../search/fold.ts";
import { excerptAt, unfoldedPosition } from "../search/query.ts";

/** Terms that start within this many characters are one match. */
const NEAR = 500;
/** Of a part, this much is searched again with the next. It is more than any match. */
const OVERLAP = 2_000;
/** An excerpt shows at least this much from its match on. */
const SHOWN_AFTER = 100;
/** A match this close to a part's end is left to the next part, which has what follows it. */
const EDGE = 200;

/** Where the terms next stand near each other: at the last of them, which is mostly the rarest. */
function nextMatch(terms: readonly string[], folded: string, from: number): number {
  for (let at = from; ; ) {
    const positions = terms.map((term) => folded.indexOf(term, at));
    const [first, last] = [Math.min(...positions), Math.max(...positions)];
    if (first < 0) return Number.POSITIVE_INFINITY;
    if (last - first <= NEAR) return last;
    at = last - NEAR;
  }
}

export class LongLine {
  /** The terms that it has anywhere. */
  readonly present = new Set<string>();
  readonly #excerpts: string[] = [];
  /** Of its first term, for a line whose terms are all far apart. */
  #first: string | undefined;
  #rest = "";
  #isCut = false;

  constructor(
    private readonly alternatives: string[][],
    private readonly mostExcerpts: number,
  ) {}

  get excerpts(): string[] {
    return this.#excerpts.length > 0 ? this.#excerpts : [this.#first ?? ""];
  }

  add(part: string, isLast: boolean): void {
    const text = (this.#rest + part).replace(/\s+/g, " ");
    const folded = fold(text);
    const found = this.alternatives.flat().filter((term) => folded.includes(term));
    for (const term of found) this.present.add(term);
    if (found[0] && this.mostExcerpts > 0)
      this.#first ??= this.#excerpt(text, unfoldedPosition(text, folded.indexOf(found[0])));

    const possible = this.alternatives.filter((terms) => terms.every((term) => found.includes(term)));
    let keptFrom = Math.max(text.length - OVERLAP, 0);
    for (let from = 0; this.#excerpts.length < this.mostExcerpts; ) {
      const match = Math.min(...possible.map((terms) => nextMatch(terms, folded, from)));
      if (match >= folded.length - (isLast ? 0 : EDGE)) break;
      const position = unfoldedPosition(text, match);
      this.#excerpts.push(this.#excerpt(text, position));
      keptFrom = Math.max(keptFrom, position + SHOWN_AFTER);
      from = match + SHOWN_AFTER;
    }
    this.#rest = text.slice(keptFrom);
    this.#isCut ||= keptFrom > 0;
  }

  #excerpt(text: string, position: number): string {
    const excerpt = excerptAt(text, position);
    return this.#isCut && !excerpt.startsWith("…") ? `…${excerpt}` : excerpt;
  }
}
