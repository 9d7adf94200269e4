// Read cell by cell rather than into a grid: one far cell would make a grid of billions.
import type { Findings } from "../findings.ts";
import { READING_LIMITS } from "../limits.ts";
import { WARNINGS } from "../warnings.ts";
import { type Archive, type Attributes, Overrun, targetsOf, type XmlListener } from "./archive.ts";
import { rowToLine } from "./rows.ts";
import { type CellStyle, plainNumber, readCellStyles } from "./xlsx-styles.ts";

const MOST_COLUMNS = 16_384;
const MOST_STRINGS = 500_000;
const MOST_RANGES = 500;
const LONGEST_FORMULA = 200;

interface Workbook {
  strings: string[];
  styles: CellStyle[];
  findings: Findings;
  /** Throws once the text is too long. */
  spend(characters: number): void;
}

const isTrue = (value: string | undefined) => value === "1" || value === "true";
const unescapeText = (text: string) =>
  text.replace(/_x([\da-f]{4})_/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
const columnOf = (reference: string) =>
  [...(/^[A-Z]{1,3}/.exec(reference)?.[0] ?? "")].reduce(
    (sum, letter) => sum * 26 + letter.charCodeAt(0) - 64,
    0,
  );

/** Gathers the text of a string or a cell, without its formula and its phonetic guide. */
class ValueListener implements XmlListener {
  protected value = "";
  #isInValue = false;
  #isInGuide = false;

  open(name: string, _attributes: Attributes): void {
    if (name === "si" || name === "c") this.value = "";
    if (name === "rPh") this.#isInGuide = true;
    this.#isInValue = (name === "t" || name === "v") && !this.#isInGuide;
  }

  close(name: string): void {
    if (name === "rPh") this.#isInGuide = false;
    this.#isInValue = false;
  }

  text(text: string): void {
    if (this.#isInValue && this.value.length <= READING_LIMITS.fileCharacters) this.value += text;
  }
}

class StringsListener extends ValueListener {
  readonly strings: string[] = [];

  override close(name: string): void {
    super.close(name);
    if (name === "si" && this.strings.push(unescapeText(this.value)) > MOST_STRINGS) throw new Overrun();
  }
}

/** A cell whose text would blend in, unless something that is listed after the cells colours it. */
interface FaintCell {
  row: number;
  column: number;
  text: string;
  cells: string[];
}

/** Of `A1:C9`, `B2` or `A:C`. */
function rangeOf(reference: string) {
  const [from = "", to = from] = reference.replaceAll("$", "").split(":");
  const rowOf = (cell: string) => Number(cell.replace(/^[A-Z]*/, ""));
  const [left, right] = [columnOf(from), columnOf(to) || MOST_COLUMNS];
  const [top, bottom] = [rowOf(from), rowOf(to) || Number.POSITIVE_INFINITY];
  return ({ row, column }: FaintCell) => row >= top && row <= bottom && column >= left && column <= right;
}

class SheetListener extends ValueListener {
  readonly #workbook: Workbook;
  readonly #isHidden: boolean;
  readonly #hiddenColumns = new Uint8Array(MOST_COLUMNS + 1);
  readonly #rows: string[][] = [];
  readonly #faint: FaintCell[] = [];
  readonly #coloured: ReturnType<typeof rangeOf>[] = [];
  #row: string[] = [];
  #rowNumber = 0;
  #isRowHidden = false;
  #cell: Attributes = {};
  #column = 0;
  #formula: string | undefined;
  #isInFormula = false;
  #conditional = "";

  constructor(workbook: Workbook, isHidden: boolean) {
    super();
    this.#workbook = workbook;
    this.#isHidden = isHidden;
  }

  override open(name: string, attributes: Attributes): void {
    super.open(name, attributes);
    this.#isInFormula = name === "f";
    if (name === "col" && (isTrue(attributes.hidden) || attributes.width === "0")) {
      this.#hiddenColumns.fill(1, Number(attributes.min), Number(attributes.max) + 1);
    } else if (name === "row") {
      this.#row = [];
      this.#rowNumber = Number(attributes.r) || this.#rowNumber + 1;
      this.#column = 0;
      this.#isRowHidden = this.#isHidden || isTrue(attributes.hidden) || attributes.ht === "0";
    } else if (name === "c") {
      this.#cell = attributes;
      this.#formula = undefined;
      this.#column = Math.min(MOST_COLUMNS, columnOf(attributes.r ?? "") || this.#column + 1);
    } else if (name === "f") this.#formula = "";
    else if (name === "conditionalFormatting") this.#conditional = attributes.sqref ?? "";
    else if (
      name === "cfRule" &&
      (attributes.dxfId || /^(?:colorScale|dataBar)$/.test(attributes.type ?? ""))
    ) {
      this.colour(this.#conditional);
      this.#conditional = "";
    }
  }

  override text(text: string): void {
    super.text(text);
    if (this.#isInFormula) this.#formula = (this.#formula + text).slice(0, LONGEST_FORMULA);
  }

  override close(name: string): void {
    super.close(name);
    this.#isInFormula = false;
    // A formula whose result is an empty text has the type str.
    const lacksResult = this.#formula !== undefined && !this.value && this.#cell.t !== "str";
    if (name !== "c" || !(this.value || lacksResult)) return;
    const { styles, findings, spend } = this.#workbook;
    const style = styles[Number(this.#cell.s ?? 0)];
    const shown = lacksResult ? `=${this.#formula || "…"}` : this.#shown(style);
    if (this.#isRowHidden || this.#hiddenColumns[this.#column] || style?.isHidden) {
      findings.hide(shown);
      return;
    }
    if (!shown.trim()) return;
    if (lacksResult) findings.warn(WARNINGS.formulaWithoutResult);
    const [cells, text] = [this.#row, style?.isStruck ? `~~${shown}~~` : shown];
    if (this.#rows.at(-1) !== cells) this.#rows.push(cells);
    const gaps = Math.max(this.#column - cells.length, 1);
    if (style?.blendsIn) this.#faint.push({ row: this.#rowNumber, column: this.#column, text, cells });
    else cells[this.#column - 1] = text;
    spend(text.length + gaps);
  }

  /** `ranges` has spaces between them. */
  colour(ranges: string): void {
    for (const range of ranges.split(" ", MOST_RANGES - this.#coloured.length))
      if (range) this.#coloured.push(rangeOf(range));
  }

  lines(): string[] {
    for (const cell of this.#faint) {
      if (this.#coloured.some((holds) => holds(cell))) cell.cells[cell.column - 1] = cell.text;
      else this.#workbook.findings.hide(cell.text);
    }
    return this.#rows.filter(({ length }) => length > 0).map(rowToLine);
  }

  #shown(style: CellStyle | undefined): string {
    const { t: type = "n" } = this.#cell;
    if (type === "s") return this.#workbook.strings[Number(this.value)] ?? "";
    if (type === "b") return isTrue(this.value) ? "TRUE" : "FALSE";
    const number = type === "n" ? Number(this.value) : Number.NaN;
    return Number.isFinite(number) ? (style?.showNumber ?? plainNumber)(number) : unescapeText(this.value);
  }
}

/** A light or medium style leaves the body pale, so white text there stays unseen. */
function filledIn({ ref = "", headerRowCount, totalsRowCount }: Attributes, style: string): string {
  if (!/^TableStyle(?:Light|Medium)/.test(style)) return ref;
  const [, left, top, right, bottom] = /^([A-Z]+)(\d+):([A-Z]+)(\d+)$/.exec(ref) ?? [];
  const rows = [headerRowCount !== "0" && top, Number(totalsRowCount) > 0 && bottom];
  return rows.flatMap((row) => (row ? `${left}${row}:${right}${row}` : [])).join(" ");
}

async function colourTables(archive: Archive, sheet: string, listener: SheetListener): Promise<void> {
  for (const table of targetsOf(await archive.relationsOf(sheet), "table")) {
    let own: Attributes = {};
    await archive.read(table, {
      open(name, attributes) {
        if (name === "table") own = attributes;
        if (name === "tableStyleInfo" && attributes.name) listener.colour(filledIn(own, attributes.name));
      },
    });
  }
}

export async function xlsxToText(archive: Archive, path: string, findings: Findings): Promise<string> {
  const relations = await archive.relationsOf(path);
  const sheets: Attributes[] = [];
  let countsFrom1904 = false;
  await archive.read(path, {
    open(name, attributes) {
      if (name === "sheet" && sheets.length < READING_LIMITS.archiveEntries) sheets.push(attributes);
      if (name === "workbookPr") countsFrom1904 ||= isTrue(attributes.date1904);
    },
  });
  const shared = new StringsListener();
  await archive.read(targetsOf(relations, "sharedStrings")[0], shared);
  const styles = await readCellStyles(archive, targetsOf(relations, "styles")[0], countsFrom1904);
  const texts: string[] = [];
  let room: number = READING_LIMITS.fileCharacters;
  function spend(characters: number): void {
    room -= characters;
    if (room < 0) throw new Overrun();
  }
  try {
    for (const { name = "", id = "", state = "" } of sheets) {
      const isHidden = /hidden/i.test(state);
      const sheet = relations.get(id)?.target ?? "";
      const listener = new SheetListener({ strings: shared.strings, styles, findings, spend }, isHidden);
      try {
        await colourTables(archive, sheet, listener);
        await archive.read(sheet, listener);
      } finally {
        if (!isHidden) texts.push([`Sheet: ${name}`, ...listener.lines()].join("\n"));
      }
    }
  } catch (error) {
    if (!(error instanceof Overrun)) throw error;
    findings.warn(WARNINGS.cut);
  }
  return texts.join("\n\n");
}
