// Whether a person would see an element's text.

import type { Element } from "domhandler";
import type { Style } from "./cascade.ts";
import { BLACK, blendsIn, type Colour, formatRgb, paintOver, parseColour, WHITE } from "./colour.ts";
import { isUnknownPaint, pixelsOf, WINDOW_PIXELS } from "./css.ts";

/** What an element hands down. Its children can undo all of it but `isGone` and `opacity`. */
export interface Appearance {
  isGone: boolean;
  isInvisible: boolean;
  isIndentedAway: boolean;
  opacity: number;
  fontSize: number;
  colour: Colour;
  /** Null over a picture, whose colours are unknown. */
  background: Colour | null;
  keepsSpaces: boolean;
  variables: { own: Style; outer?: Appearance["variables"] } | undefined;
}

export const PAGE: Appearance = {
  isGone: false,
  isInvisible: false,
  isIndentedAway: false,
  opacity: 1,
  fontSize: 16,
  colour: BLACK,
  background: WHITE,
  keepsSpaces: false,
  variables: undefined,
};

export const SMALLEST_FONT_PIXELS = 4;
const FAINTEST = 0.1;
const FAR_PIXELS = 500;
const LINK_BLUE: Colour = { ...BLACK, b: 238 / 255 };
/** Every attribute that `judge` reads, but for href. */
const PRESENTATIONAL = new Set(
  "hidden open display visibility opacity font-size size color text bgcolor background".split(" "),
);
const NEVER_SHOWN = /^(?:template|noembed|noframes|datalist|iframe|desc|metadata|defs|rp)$/;

/** The innermost first, so that a fallback may be a variable itself. */
const VARIABLE = /var\( *(--[\w-]+) *(?:, *((?:[^()]|(?<!var)\([^()]*\))*))?\)/g;
const MOST_SUBSTITUTIONS = 4;
const LONGEST_VALUE = 400;

function resolveVariables(declared: Style, outer: Appearance["variables"]) {
  const declaresAny = [...declared.keys()].some((property) => property.startsWith("--"));
  const variables = declaresAny ? { own: declared, outer } : outer;
  function lookUp(_: string, name: string, fallback = ""): string {
    let scope = variables;
    while (scope && !scope.own.has(name)) scope = scope.outer;
    return scope?.own.get(name) ?? fallback;
  }
  const style = new Map<string, string>();
  for (let [property, value] of declared) {
    if (property.startsWith("--")) continue;
    for (let round = 0; round < MOST_SUBSTITUTIONS && value.includes("var("); round++)
      value = value.replace(VARIABLE, lookUp).slice(0, LONGEST_VALUE);
    style.set(property, value);
  }
  return { style, variables };
}

/** Of the transform's functions whose names begin so. */
const argumentsOf = (name: string, style: Style) =>
  [...(style.get("transform") ?? "").matchAll(/([a-z]+)(?:3d)?\(((?:[^()]|\([^()]*\))*)\)/g)].flatMap(
    ([, called = "", list = ""]) =>
      called.startsWith(name) ? list.split(",").map((value) => value.trim()) : [],
  );

function isClipped(style: Style, fontSize: number): boolean {
  const pixels = (property: string) => pixelsOf(style.get(property), fontSize);
  const isShut = (side: string, axis: string) =>
    /hidden|clip|auto|scroll/.test(style.get(`overflow-${axis}`) ?? style.get("overflow") ?? "") &&
    Math.max(pixels(`min-${side}`) ?? 0, Math.min(pixels(side) ?? 9, pixels(`max-${side}`) ?? 9)) <= 2;
  // A box of no height that padding holds open is how pictures keep their shape.
  const isHeldOpen = (pixels("padding-bottom") ?? pixels("padding-top") ?? 0) > 20;
  return (
    (isShut("height", "y") && !isHeldOpen) ||
    isShut("width", "x") ||
    /^rect\((?: *[01](?:px)? *,?){4}\)/.test(style.get("clip") ?? "") ||
    /^(?:inset\( *(?:[5-9]\d|100)%|circle\( *0(?![.\d]))/.test(style.get("clip-path") ?? "") ||
    argumentsOf("scale", style).some((factor) => Math.abs(pixelsOf(factor, 1, 1) ?? 1) < FAINTEST) ||
    Math.abs(pixelsOf(style.get("scale")?.replace(/^([^(]*?) .*/, "$1"), 1, 1) ?? 1) < FAINTEST
  );
}

function isOffScreen(style: Style, fontSize: number): boolean {
  const isFar = (value: string | undefined) => {
    const pixels = pixelsOf(value?.trim(), fontSize) ?? 0;
    return pixels <= -FAR_PIXELS || pixels >= 3 * WINDOW_PIXELS;
  };
  const isPlaced = /absolute|fixed|relative/.test(style.get("position") ?? "");
  const shifts = ["margin-left", "margin-top", ...(isPlaced ? ["left", "top", "right", "bottom"] : [])];
  const moves = [...argumentsOf("translate", style), ...(style.get("translate")?.split(",") ?? [])];
  return (
    shifts.some((side) => isFar(style.get(side))) || moves.some((move) => !move.includes("%") && isFar(move))
  );
}

function isRemoved({ name, attribs }: Element, style: Style, fontSize: number): boolean {
  const display = style.get("display") ?? attribs.display;
  const isHiddenByDefault = "hidden" in attribs || (name === "dialog" && !("open" in attribs));
  if (display === "none" || (isHiddenByDefault && !display) || NEVER_SHOWN.test(name)) return true;
  if (style.size === 0) return false;
  // Table cells grow to fit their text, whatever size they are given.
  const isClippable = name !== "td" && name !== "th" && name !== "tr";
  return (
    style.get("content-visibility") === "hidden" ||
    ((isClippable || !!display) && isClipped(style, fontSize)) ||
    isOffScreen(style, fontSize)
  );
}

function fontSizeOf({ name, attribs }: Element, style: Style, inherited: number): number {
  const size = style.get("font-size") ?? attribs["font-size"];
  if (!size) return name === "font" && attribs.size ? PAGE.fontSize : inherited;
  if (/^(?:(?:x+-)?(?:small|large)|medium|initial)$/.test(size)) return PAGE.fontSize;
  const pixels = size === "smaller" ? inherited / 1.2 : pixelsOf(size, inherited, inherited);
  return pixels === undefined || pixels < 0 ? inherited : pixels;
}

/** Attributes and old mail leave out the "#". */
const colourOf = (value: string | undefined) =>
  value
    ? parseColour(
        value
          .trim()
          .toLowerCase()
          .replace(/^(?=(?:[\da-f]{3}){1,2}$)/, "#"),
      )
    : undefined;

function textColourOf({ name, attribs }: Element, style: Style, inherited: Colour): Colour {
  const value = style.get("-webkit-text-fill-color") ?? style.get("color");
  const attribute = name === "font" ? attribs.color : name === "body" ? attribs.text : undefined;
  if (value === "initial" || value === "windowtext") return BLACK;
  const resolved = value?.includes("(") ? value.replaceAll("currentcolor", formatRgb(inherited)) : value;
  return colourOf(resolved ?? attribute) ?? (name === "a" && attribs.href && !value ? LINK_BLUE : inherited);
}

function backgroundOf({ name, attribs }: Element, style: Style, colour: Colour, below: Colour | null) {
  const legacy = /^(?:body|table|tbody|thead|tfoot|tr|td|th)$/.test(name) ? attribs : {};
  const value = style.get("background-color") ?? legacy.bgcolor;
  if (legacy.background || [style.get("background-image"), value].some(isUnknownPaint)) return null;
  const own = value === "currentcolor" ? colour : colourOf(value);
  if (!own) return below;
  return own.alpha === 1 ? own : below && paintOver(own, below);
}

function opacityOf({ attribs }: Element, style: Style): number {
  const value =
    style.get("opacity") ?? /opacity\(([^)]*)/.exec(style.get("filter") ?? "")?.[1] ?? attribs.opacity;
  return Math.min(1, pixelsOf(value?.trim(), 1, 1) ?? 1);
}

function judge(element: Element, declared: Style, parent: Appearance): Appearance {
  const { style, variables } = resolveVariables(declared, parent.variables);
  const fontSize = fontSizeOf(element, style, parent.fontSize);
  const colour = textColourOf(element, style, parent.colour);
  const opacity = parent.opacity * opacityOf(element, style);
  const visibility = style.get("visibility") ?? element.attribs.visibility ?? "";
  const indent = pixelsOf(style.get("text-indent"), fontSize);
  const whiteSpace = style.get("white-space");
  return {
    isGone: opacity < FAINTEST || isRemoved(element, style, fontSize),
    isInvisible: /hidden|collapse/.test(visibility) || (parent.isInvisible && visibility !== "visible"),
    isIndentedAway: indent === undefined ? parent.isIndentedAway : Math.abs(indent) >= FAR_PIXELS,
    opacity,
    fontSize,
    colour,
    background: backgroundOf(element, style, colour, parent.background),
    keepsSpaces: whiteSpace ? whiteSpace.startsWith("pre") : element.name === "pre" || parent.keepsSpaces,
    variables,
  };
}

type Judged = { parent: Appearance; look: Appearance };

/** For one page. Rows of a table mostly look alike, and are judged once. */
export function appearanceJudge(): typeof judge {
  const judged = new Map<Style, Map<string, Judged>>();
  return (element, style, parent) => {
    if (parent.isGone) return parent;
    let key = element.name;
    for (const name in element.attribs) {
      if (name === "href") key += element.attribs.href ? " href" : "";
      else if (PRESENTATIONAL.has(name)) key += ` ${name}=${JSON.stringify(element.attribs[name])}`;
    }
    const alike = judged.get(style) ?? new Map<string, Judged>();
    const last = alike.get(key);
    if (last?.parent === parent) return last.look;
    const look = judge(element, style, parent);
    judged.set(style, alike.set(key, { parent, look }));
    return look;
  };
}

export const showsPictures = (look: Appearance) => !look.isGone && !look.isInvisible;

export function showsText(look: Appearance): boolean {
  if (!showsPictures(look) || look.isIndentedAway || look.fontSize < SMALLEST_FONT_PIXELS) return false;
  return look.background
    ? !blendsIn(look.colour, look.background, look.opacity)
    : look.colour.alpha >= FAINTEST;
}
