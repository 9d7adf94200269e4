// Whether a PDF's letters can be seen, which its text content doesn't say: that takes replaying the drawing.
import { getResolvedPDFJS } from "unpdf";
import { BLACK, blendsIn, type Colour, parseColour, WHITE } from "../html/colour.ts";

type Matrix = [number, number, number, number, number, number];
type Box = [left: number, bottom: number, right: number, top: number];

/** A null colour is one that can't be told: a picture, a gradient, a blend, or a shape that is no plain box. */
interface State {
  matrix: Matrix;
  fill: Colour | null;
  opacity: number;
  /** Of the groups that it is drawn in. */
  groupOpacity: number;
  textMode: number;
  clip: Box;
  isPlain: boolean;
}

interface Ink {
  state: State;
  /** How many shapes were painted before it. */
  shapesBelow: number;
}

const { OPS } = await getResolvedPDFJS();
const FILLS = new Set([
  OPS.fill,
  OPS.eoFill,
  OPS.fillStroke,
  OPS.eoFillStroke,
  OPS.closeFillStroke,
  OPS.closeEOFillStroke,
]);
const PICTURES = new Set(
  Object.entries(OPS).flatMap(([name, code]) => (/^paint.*Image/.test(name) ? [code] : [])),
);
const EVERYWHERE: Box = [-1e6, -1e6, 1e6, 1e6];
const UNIT_SQUARE: Box = [0, 0, 1, 1];
const UNPAINTED_MODES = [3, 7];
const MOST_SHAPES = 20_000;

const lettersOf = (text: string) => text.normalize("NFKC").replace(/\s/g, "");

const multiply = ([a, b, c, d, e, f]: Matrix, [g, h, i, j, k, l]: Matrix): Matrix => [
  a * g + c * h,
  b * g + d * h,
  a * i + c * j,
  b * i + d * j,
  a * k + c * l + e,
  b * k + d * l + f,
];

function onPage([left, bottom, right, top]: Box, { matrix: [a, b, c, d, e, f], clip }: State): Box {
  const xs = [left, right].flatMap((x) => [bottom, top].map((y) => a * x + c * y + e));
  const ys = [left, right].flatMap((x) => [bottom, top].map((y) => b * x + d * y + f));
  return [
    Math.max(clip[0], Math.min(...xs)),
    Math.max(clip[1], Math.min(...ys)),
    Math.min(clip[2], Math.max(...xs)),
    Math.min(clip[3], Math.max(...ys)),
  ];
}

/** PDF.js writes a path as codes, each with its point: a box is a move, three lines and a close. */
function isBox(path: ArrayLike<number> | null | undefined, [left, bottom, right, top]: Box): boolean {
  if (path?.length !== 13 || path[12] === 1) return false;
  const isCorner = (at: number) =>
    [left, right].includes(path[at] ?? 0) && [bottom, top].includes(path[at + 1] ?? 0);
  return [1, 4, 7, 10].every(isCorner);
}

export class PageInk {
  readonly fonts = new Set<string>();
  readonly #shapes: { box: Box; colour: Colour | null }[] = [];
  readonly #inks: Ink[] = [];
  readonly #saved: State[] = [];
  #state: State = {
    matrix: [1, 0, 0, 1, 0, 0],
    fill: BLACK,
    opacity: 1,
    groupOpacity: 1,
    textMode: 0,
    clip: EVERYWHERE,
    isPlain: true,
  };
  #letters = "";
  #cursor = 0;

  constructor({ fnArray, argsArray }: { fnArray: number[]; argsArray: unknown[][] }) {
    for (const [at, operation] of fnArray.entries())
      this.#replay(operation, argsArray[at] ?? [], fnArray[at - 1]);
  }

  /** Splits a piece of the page's text, which starts at x, y. Pieces must come in their order. */
  split(text: string, x: number, y: number): { seen: string; unseen: string } {
    const letters = lettersOf(text);
    let at = this.#letters.indexOf(letters, this.#cursor);
    if (at < 0 || this.#shapes.length > MOST_SHAPES) return { seen: text, unseen: "" };
    this.#cursor = at + letters.length;
    const parts = { seen: "", unseen: "" };
    let [judged, isUnseen]: [Ink | undefined, boolean] = [undefined, false];
    for (const character of text) {
      const ink = this.#inks[at];
      const length = lettersOf(character).length;
      if (ink && ink !== judged && length > 0) [judged, isUnseen] = [ink, this.#isUnseen(ink, x, y)];
      parts[isUnseen ? "unseen" : "seen"] += character;
      at += length;
    }
    return parts;
  }

  #isUnseen({ state, shapesBelow }: Ink, x: number, y: number): boolean {
    const holds = ({ box }: { box: Box }) => x >= box[0] && x <= box[2] && y >= box[1] && y <= box[3];
    // A scan carries its words unpainted, over or under its picture.
    if (UNPAINTED_MODES.includes(state.textMode) || state.opacity * state.groupOpacity < 0.1) {
      return !this.#shapes.some((shape) => !shape.colour && holds(shape));
    }
    const { colour = WHITE } = this.#shapes.findLast((shape, at) => at < shapesBelow && holds(shape)) ?? {};
    return state.textMode === 0 && !!colour && !!state.fill && blendsIn(state.fill, colour, state.opacity);
  }

  #change(change: Partial<State>): void {
    this.#state = { ...this.#state, ...change };
  }

  #paint(box: Box, colour: Colour | null): void {
    this.#shapes.push({ box: onPage(box, this.#state), colour });
  }

  #replay(operation: number, args: unknown[], previous: number | undefined): void {
    const [first, second, third] = args;
    const state = this.#state;
    if (operation === OPS.save) this.#saved.push(state);
    else if (operation === OPS.paintFormXObjectBegin) {
      this.#saved.push(state);
      if (first) this.#change({ matrix: multiply(state.matrix, first as Matrix) });
      if (second) this.#change({ clip: onPage(second as Box, this.#state) });
    } else if (operation === OPS.restore || operation === OPS.paintFormXObjectEnd) {
      // Pictures are not decoded, and leave only the transform that placed them.
      if (previous === OPS.transform) this.#paint(UNIT_SQUARE, null);
      this.#state = this.#saved.pop() ?? state;
    } else if (operation === OPS.transform) this.#change({ matrix: multiply(state.matrix, args as Matrix) });
    else if (operation === OPS.setFillRGBColor) this.#change({ fill: parseColour(String(first)) ?? null });
    else if (operation === OPS.setFillColorN) this.#change({ fill: null });
    else if (operation === OPS.setTextRenderingMode) this.#change({ textMode: Number(first) });
    else if (operation === OPS.setGState) this.#setGraphics(first as [string, unknown][]);
    else if (operation === OPS.beginGroup) {
      this.#saved.push(state);
      this.#change({ isPlain: false, opacity: 1, groupOpacity: state.groupOpacity * state.opacity });
    } else if (operation === OPS.endGroup) this.#state = this.#saved.pop() ?? state;
    else if (operation === OPS.setFont) this.fonts.add(String(first));
    else if (operation === OPS.shadingFill) this.#shapes.push({ box: state.clip, colour: null });
    else if (PICTURES.has(operation)) this.#paint(UNIT_SQUARE, null);
    else if (operation === OPS.showText) this.#write(first as (number | { unicode: string } | null)[]);
    else if (operation === OPS.constructPath && third) {
      const box = third as Box;
      const isPlain =
        state.isPlain && !state.matrix[1] && !state.matrix[2] && isBox((second as Float32Array[])[0], box);
      if (FILLS.has(Number(first))) this.#paint(box, isPlain && state.opacity === 1 ? state.fill : null);
      if (previous === OPS.clip || previous === OPS.eoClip)
        this.#change({ clip: onPage(box, state), isPlain });
    }
  }

  #setGraphics(settings: [string, unknown][]): void {
    for (const [key, value] of settings) {
      if (key === "ca") this.#change({ opacity: Number(value) });
      if ((key === "BM" && value !== "source-over") || (key === "SMask" && value))
        this.#change({ isPlain: false });
    }
  }

  #write(glyphs: (number | { unicode: string } | null)[]): void {
    const letters = lettersOf(
      glyphs.map((glyph) => (typeof glyph === "object" && glyph?.unicode) || "").join(""),
    );
    const ink = { state: this.#state, shapesBelow: this.#shapes.length };
    this.#letters += letters;
    for (let count = 0; count < letters.length; count++) this.#inks.push(ink);
  }
}
