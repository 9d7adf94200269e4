import type { TextWriter } from "./text-writer.ts";

interface Cell {
  start: number;
  end: number;
  columns: number;
  rows: number;
}

const WIDEST_SPAN = 20;
/** Beyond this, cells of several lines are a page's columns rather than data. */
const LONGEST_CELL = 400;

const spanOf = (attribute: string | undefined, most: number) =>
  Math.min(most, Math.max(1, Number.parseInt(attribute ?? "", 10) || 1));

/** Rewrites each row of data as one line, with " | " between cells. Tables that only lay out a page stay blocks. */
export class Table {
  readonly #writer: TextWriter;
  readonly #isLayout: boolean;
  readonly #outer: Table | undefined;
  #cells: Cell[] = [];
  #rowHoldsGrid = false;
  #hasRows = false;
  /** By column: for how many more rows a cell above covers it. */
  #covered: number[] = [];

  constructor(writer: TextWriter, isLayout: boolean, outer: Table | undefined) {
    this.#writer = writer;
    this.#isLayout = isLayout;
    this.#outer = outer;
  }

  endCell(start: number, { colspan, rowspan }: Record<string, string>): void {
    const end = this.#writer.position;
    this.#cells.push({ start, end, columns: spanOf(colspan, WIDEST_SPAN), rows: spanOf(rowspan, 1_000) });
  }

  endRow(): void {
    const cells = this.#cells;
    const columns = this.#place(cells);
    const isGrid = this.#rowHoldsGrid || (cells.length > 0 && this.#join(cells, columns));
    if (isGrid && this.#outer) this.#outer.#rowHoldsGrid = true;
    this.#cells = [];
    this.#rowHoldsGrid = false;
  }

  /** The column of each cell. */
  #place(cells: Cell[]): number[] {
    const above = this.#covered;
    this.#covered = above.map((rows) => Math.max(0, rows - 1));
    let column = 0;
    return cells.map(({ columns, rows }) => {
      while (above[column]) column++;
      const first = column;
      column += columns;
      for (let at = first; rows > 1 && at < Math.min(column, 200); at++) this.#covered[at] = rows - 1;
      return first;
    });
  }

  #join(cells: Cell[], columns: number[]): boolean {
    const start = cells[0]?.start ?? 0;
    // Text that strays between cells would be lost in the rewriting.
    const isSeamless = cells.every(
      (cell, at) => cell.end === (cells[at + 1]?.start ?? this.#writer.position),
    );
    if (columns.at(-1) === 0 || !isSeamless) return false;
    const texts = cells.map((cell) =>
      this.#writer
        .since(cell.start, cell.end)
        .replace(/^\n+(?:>+ )?/, "")
        .trim(),
    );
    const filled = texts.filter(Boolean).length;
    if (filled === 0 || (filled === 1 && (this.#isLayout || texts.some((text) => text.includes("\n")))))
      return false;
    if (texts.some((text) => text.length > LONGEST_CELL && text.includes("\n"))) return false;
    const row: string[] = [];
    for (const [at, text] of texts.entries()) {
      row[columns[at] ?? 0] = text.replace(/\n+(?:>+ )?/g, " / ").replaceAll("|", "\\|");
    }
    this.#writer.rewrite(
      start,
      (this.#isLayout ? row.filter(Boolean) : row).join(" | ").trim(),
      !this.#hasRows,
    );
    this.#hasRows = true;
    return true;
  }
}
