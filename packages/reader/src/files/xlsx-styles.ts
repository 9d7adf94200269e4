// How a workbook shows its cells.
import { format, getFormatDateInfo, isDateFormat } from "numfmt";
import { SMALLEST_FONT_PIXELS } from "../html/appearance.ts";
import { BLACK, blendsIn, type Colour, parseColour, WHITE } from "../html/colour.ts";
import type { Archive, Attributes } from "./archive.ts";

export interface CellStyle {
  isHidden: boolean;
  /** Its text has the colour of its fill, unless a table's style or a conditional format changes that. */
  blendsIn: boolean;
  isStruck: boolean;
  showNumber(value: number): string;
}

const MOST_STYLES = 65_536;
/** As in [$€-410], which would bring a decimal comma to this one cell. */
const LOCALE = /-[\da-z-]+\]/gi;
const DAYS_FROM_1900_TO_1904 = 1_462;
/** ECMA-376 18.8.30. Those that are missing show the plain number, as their currency depends on the reader. */
const BUILT_IN = new Map<number, string>([
  ...Object.entries({
    1: "0",
    2: "0.00",
    3: "0",
    4: "0.00",
    9: "0%",
    10: "0.00%",
    22: "yyyy-mm-dd hh:mm",
    37: "0",
    38: "0",
    39: "0.00",
    40: "0.00",
    46: "[h]:mm:ss",
  }).map(([id, pattern]) => [Number(id), pattern] as const),
  ...[14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58].map((id) => [id, "yyyy-mm-dd"] as const),
  ...[18, 20, 32].map((id) => [id, "hh:mm"] as const),
  ...[19, 21, 33, 45, 47].map((id) => [id, "hh:mm:ss"] as const),
]);

/** Excel keeps 15 digits, and the rest is the noise of binary fractions. */
export const plainNumber = (value: number) => String(Number(value.toPrecision(15)));

/** Dates come in ISO order, and thousands ungrouped: 01/02/2026 and 1,234 each have two readings. */
function numberShower(pattern: string | undefined, countsFrom1904: boolean): CellStyle["showNumber"] {
  if (!pattern || pattern.length > 255 || /^(?:general|@|;+)$/i.test(pattern)) return plainNumber;
  return (value) => {
    try {
      if (!isDateFormat(pattern))
        return (
          format(pattern.replaceAll("#,##0", "0").replace(LOCALE, "]"), value).trim() || plainNumber(value)
        );
      const { year, month, day, hours, minutes, seconds } = getFormatDateInfo(pattern);
      if (!year && !month && !day) return format(pattern, value);
      const iso = `yyyy-mm-dd${hours || minutes ? " hh:mm" : ""}${seconds ? ":ss" : ""}`;
      return format(iso, value + (countsFrom1904 ? DAYS_FROM_1900_TO_1904 : 0));
    } catch {
      return plainNumber(value);
    }
  };
}

/** Null for a colour that depends on the theme or the palette. */
function colourOf({ rgb, theme, indexed, tint }: Attributes): Colour | null {
  if (Number(tint)) return null;
  if (rgb) return parseColour(`#${rgb.slice(-6).toLowerCase()}`) ?? null;
  if (theme === "0" || indexed === "1" || indexed === "9") return WHITE;
  return theme === "1" || indexed === "0" || indexed === "8" ? BLACK : null;
}

export async function readCellStyles(archive: Archive, path: string | undefined, countsFrom1904: boolean) {
  const patterns = new Map(BUILT_IN);
  const fonts: { colour: Colour | null; points: number; isStruck?: boolean }[] = [];
  const fills: { colour: Colour | null; isOff?: boolean }[] = [];
  const styles: CellStyle[] = [];
  let section = "";
  await archive.read(path, {
    open(name, attributes) {
      if (/^(?:numFmts|fonts|fills|borders|cellXfs|cellStyleXfs|dxfs)$/.test(name)) section = name;
      if (Math.max(fonts.length, fills.length, styles.length, patterns.size) > MOST_STYLES) return;
      const [font, fill] = [fonts.at(-1), fills.at(-1)];
      const place = `${section}/${name}`;
      if (place === "numFmts/numFmt") patterns.set(Number(attributes.numFmtId), attributes.formatCode ?? "");
      else if (place === "fonts/font") fonts.push({ colour: BLACK, points: 11 });
      else if (place === "fonts/color" && font) font.colour = colourOf(attributes);
      else if (place === "fonts/sz" && font) font.points = Number(attributes.val);
      else if (place === "fonts/strike" && font) font.isStruck = !/^(?:0|false)$/.test(attributes.val ?? "");
      else if (place === "fills/fill") fills.push({ colour: WHITE });
      else if (place === "fills/gradientFill" && fill) fill.colour = null;
      else if (place === "fills/patternFill" && fill) fill.isOff = attributes.patternType === "none";
      else if (place === "fills/fgColor" && fill && !fill.isOff) fill.colour = colourOf(attributes);
      else if (place === "cellXfs/xf") {
        const pattern = patterns.get(Number(attributes.numFmtId));
        const { colour = null, points = 11, isStruck = false } = fonts[Number(attributes.fontId)] ?? {};
        const { colour: behind = WHITE } = fills[Number(attributes.fillId)] ?? {};
        const isTiny = (points * 4) / 3 < SMALLEST_FONT_PIXELS;
        styles.push({
          isHidden: pattern === ";;;" || isTiny,
          blendsIn: !!colour && !!behind && blendsIn(colour, behind),
          isStruck,
          showNumber: numberShower(pattern, countsFrom1904),
        });
      }
    },
  });
  return styles;
}
