/** Lays out text as a browser does: runs of space collapse, and so do the breaks between blocks. */
export class TextWriter {
  readonly #pieces: string[] = [];
  /** What is owed before the next text. */
  #breaks = 0;
  #space = false;
  #quoteDepth = 0;

  /** A place to read or rewrite from. */
  get position(): number {
    return this.#pieces.length;
  }

  words(text: string): void {
    const collapsed = text.replace(/\s+/g, (spaces) => (spaces === "\ufeff" ? spaces : " "));
    if (collapsed.startsWith(" ")) this.#space = true;
    this.verbatim(collapsed.trim());
    if (collapsed.endsWith(" ")) this.#space = true;
  }

  verbatim(text: string): void {
    if (!text) return;
    const quote = this.#quoteDepth > 0 ? `${">".repeat(Math.min(this.#quoteDepth, 10))} ` : "";
    const gap = this.#breaks > 0 ? "\n".repeat(this.#breaks) + quote : this.#space ? " " : "";
    this.#pieces.push(gap + (quote ? text.replaceAll("\n", `\n${quote}`) : text));
    this.#breaks = 0;
    this.#space = false;
  }

  /** One break ends the line; two leave an empty one. */
  block(breaks: number): void {
    this.#breaks = Math.max(this.#breaks, breaks);
  }

  lineBreak(): void {
    this.#breaks = Math.min(2, this.#breaks + 1);
  }

  quote(levels: number): void {
    this.#quoteDepth += levels;
  }

  since(position: number, end?: number): string {
    return this.#pieces.slice(position, end).join("");
  }

  /** Puts `text` in place of all that was written since. */
  rewrite(position: number, text: string, mayFollowGap: boolean): void {
    this.#breaks = mayFollowGap && this.#pieces[position]?.startsWith("\n\n") ? 2 : 1;
    this.#pieces.length = position;
    this.verbatim(text);
  }

  /** Puts a mark before the first text that was written since, if there is any. */
  prefix(position: number, mark: string): void {
    const piece = this.#pieces[position];
    if (piece) this.#pieces[position] = piece.replace(/^\s*(?:>+ )?/, (gap) => gap + mark);
  }

  /** Joins a mark to the last text, ahead of any space or break that is owed. */
  suffix(mark: string): void {
    this.#pieces.push(mark);
  }
}
