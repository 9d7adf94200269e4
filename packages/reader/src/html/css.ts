// The declarations of a style sheet or attribute that bear on whether text is seen.

import { orElse } from "@agentmail/protocol";
import { calc } from "@csstools/css-calc";
import { parseColour } from "./colour.ts";
import { statementsOf } from "./css-statements.ts";

export interface Declaration {
  property: string;
  value: string;
  isImportant: boolean;
}

/** Mail is judged as it looks in a desktop window, in light mode. */
export const WINDOW_PIXELS = 1_000;
const PIXELS_IN = new Map(
  Object.entries({
    "": 1,
    px: 1,
    pt: 4 / 3,
    pc: 16,
    in: 96,
    cm: 37.8,
    mm: 3.78,
    rem: 16,
    vw: 10,
    vh: 8,
    vmin: 8,
    vmax: 10,
  }),
);
/** A picture, or a colour that is computed from others. */
export const isUnknownPaint = (value = "") =>
  /(?:url|gradient|lab|lch|hwb|color|mix|dark)\(/.test(value) && !parseColour(value);
const MATTERS =
  /^(?:--|(?:display|(?:content-)?visibility|opacity|filter|color|-webkit-text-fill-color|font(?:-size)?|background(?:-color|-image)?|(?:max-|min-)?(?:width|height)|overflow(?:-[xy])?|position|left|right|top|bottom|margin(?:-left|-right|-top)?|padding(?:-top|-bottom|-left|-right)?|(?:margin|padding|inset)-(?:inline|block)(?:-start|-end)?|inset|translate|float|text-decoration(?:-line)?|text-indent|clip(?:-path)?|transform|scale|white-space)$)/;
const VALID = new Map([
  [
    "display",
    /^(?:none|block|inline|flex|grid|table|list-item|contents|flow-root|inherit|initial|unset|revert|var\()/,
  ],
  ["visibility", /^(?:visible|hidden|collapse|inherit|initial|unset|var\()/],
]);

const NUMBER = /([+-]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?)([a-z]+|%)?/g;
const ONE_NUMBER = new RegExp(`^${NUMBER.source}$`);

/** One rule may apply to thousands of elements. */
const calculated = new Map<string, string>();
const MOST_CALCULATED = 1_000;

/** Of calc(), min(), clamp() and their kin. Every length becomes a plain number first, so that units can be mixed. */
function calculate(value: string, fontSize: number, whole: number): string {
  const key = `${fontSize} ${whole} ${value}`;
  const known = calculated.get(key);
  if (known !== undefined) return known;
  if (calculated.size >= MOST_CALCULATED) calculated.clear();
  const inPixels = value.replace(NUMBER, (length) => String(pixelsOf(length, fontSize, whole) ?? length));
  const result = orElse(() => calc(inPixels), "").replace(/^calc\((.*)\)$/, "$1");
  calculated.set(key, result);
  return result;
}

export function pixelsOf(value = "", fontSize = 16, whole = WINDOW_PIXELS): number | undefined {
  const [, number, unit = ""] =
    ONE_NUMBER.exec(value.includes("(") ? calculate(value, fontSize, whole) : value) ?? [];
  const relative =
    unit === "%"
      ? whole / 100
      : unit === "em"
        ? fontSize
        : /^(?:ex|ch)$/.test(unit)
          ? fontSize / 2
          : undefined;
  const factor = relative ?? PIXELS_IN.get(unit);
  return number === undefined || factor === undefined ? undefined : Number(number) * factor;
}

/** Split at the spaces that lie outside all brackets. */
function wordsOf(value: string): string[] {
  const words = [""];
  let depth = 0;
  for (const character of value) {
    depth += Number(character === "(") - Number(character === ")");
    if (depth <= 0 && /\s/.test(character)) words.push("");
    else words[words.length - 1] += character;
  }
  return words.filter(Boolean);
}

/** Shorthands become their parts, so that the cascade can weigh the one against the other. */
function expand(property: string, value: string): [string, string][] {
  if (property === "text-decoration") return [["text-decoration-line", value]];
  const [, box, axis, edge] = /^(margin|padding|inset)-(inline|block)(-start|-end)?$/.exec(property) ?? [];
  if (box) {
    const [first = "", second = first] = wordsOf(value);
    const [start, end] = axis === "inline" ? ["left", "right"] : ["top", "bottom"];
    const prefix = box === "inset" ? "" : `${box}-`;
    const sides: [string, string][] = [
      [prefix + start, first],
      [prefix + end, second],
    ];
    return sides.slice(edge === "-end" ? 1 : 0, edge === "-start" ? 1 : 2);
  }
  if (property === "inset") {
    const [top = "", right = top, bottom = top, left = right] = wordsOf(value);
    return Object.entries({ top, right, bottom, left });
  }
  if (property === "translate") return [[property, wordsOf(value).join(",")]];
  if (!/^(?:background|font|margin|padding)$/.test(property)) return [[property, value]];
  const words = wordsOf(value);
  if (property === "margin" || property === "padding") {
    const [top = "", right = top, , left = right] = words;
    const sides: [string, string][] = [
      [`${property}-left`, left],
      [`${property}-right`, right],
    ];
    return property === "margin" ? [["margin-top", top], ...sides] : sides;
  }
  if (property === "font") {
    const sizes = words.map((word) => word.replace(/\/(?:[^)]*|[a-z]+\(.*)$/, ""));
    return [
      [
        "font-size",
        sizes.find((size) => !/^[1-9]00$/.test(size) && pixelsOf(size) !== undefined) ?? "medium",
      ],
    ];
  }
  return [
    [
      "background-color",
      words.find((word) => parseColour(word) || /^(?:var\(|currentcolor)/.test(word)) ?? "transparent",
    ],
    ["background-image", words.some(isUnknownPaint) ? "url()" : "none"],
  ];
}

function declarationsOf(statement: string): Declaration[] {
  const colon = statement.indexOf(":");
  const property = statement.slice(0, Math.max(0, colon)).trim();
  if (!MATTERS.test(property)) return [];
  const [written = "", mark] = statement.slice(colon + 1).split("!");
  const whole = written.trim().slice(0, 200);
  // A browser skips what it can't read, and keeps the declaration before it.
  if (!whole || VALID.get(property)?.test(whole) === false) return [];
  const isImportant = mark?.trim() === "important";
  return expand(property, whole).map(([part, value]) => ({ property: part, value, isImportant }));
}

/** Of a style attribute. */
export function parseDeclarations(css: string): Declaration[] {
  const declarations: Declaration[] = [];
  for (const { plain, depth, opensBlock } of statementsOf(css))
    if (depth === 0 && !opensBlock) declarations.push(...declarationsOf(plain));
  return declarations;
}

export function appliesToWindow(media: string): boolean {
  const holds = (term: string) => {
    const [, bound, size] = /^\((min|max)-(?:device-)?width:([^)]*)\)$/.exec(term) ?? [];
    if (!bound) return /^(?:(?:only)?(?:screen|all)|notprint|\(prefers-color-scheme:light\)|)$/.test(term);
    const pixels = pixelsOf(size) ?? Number.NaN;
    return bound === "min" ? pixels <= WINDOW_PIXELS : pixels >= WINDOW_PIXELS;
  };
  return media
    .toLowerCase()
    .split(",")
    .some((query) => query.split(/\band\b/).every((term) => holds(term.replace(/\s/g, ""))));
}

const applies = (group: string) =>
  group.startsWith("@media") ? appliesToWindow(group.slice(6)) : /^@(?:layer|supports(?!\s*not))/.test(group);

export function* rulesOf(sheet: string): Generator<{ selectors: string; declarations: Declaration[] }> {
  /** The rule being read, or a group that doesn't apply. Groups that apply are simply entered. */
  let open: { selectors: string; declarations: Declaration[]; depth: number } | undefined;
  for (const { written, plain, depth, opensBlock } of statementsOf(sheet)) {
    if (open && depth < open.depth) {
      yield open;
      open = undefined;
    }
    if (opensBlock && !open && !applies(plain))
      open = { selectors: written, declarations: [], depth: depth + 1 };
    else if (!opensBlock && depth === open?.depth && !open.selectors.startsWith("@"))
      open.declarations.push(...declarationsOf(plain));
  }
  if (open) yield open;
}
