// Values stay as they were typed, decimal commas and dates too: only the cells are told apart.
import Papa from "papaparse";
import { rowToLine } from "./rows.ts";

/** In order of preference: where a semicolon splits every row, the commas are decimal. */
const DELIMITERS = ["\t", ";", ",", "|"];
const SAMPLE_ROWS = 50;

/** Papa does not take a quote after a space for one, and parts "1,200.00" there. */
const HALF_QUOTED = /^ +"[^"]*$/;

const sampleOf = (text: string, delimiter: string) =>
  Papa.parse<string[]>(text, { delimiter, preview: SAMPLE_ROWS, skipEmptyLines: true }).data;

/** Where a row of three or more names heads rows that all have as many cells, none of the commas is decimal. */
function hasCommasThroughout(text: string): boolean {
  const [header = [], ...rows] = sampleOf(text, ",");
  const isNames = header.length > 2 && !/\d,\d/.test(header.join());
  return isNames && rows.every((row) => row.length === header.length);
}

/** How many rows agree on a number of cells, which title rows do not. Papa's own guess parts "Nut;0,45;0,54" at its commas. */
function agreement(text: string, delimiter: string): number {
  // A comma between digits may be decimal, and so is no evidence.
  const isDoubtful = delimiter === "," && !hasCommasThroughout(text);
  const evidence = isDoubtful ? text.replace(/(?<=\d),(?=\d)/g, "") : text;
  const widths = sampleOf(evidence, delimiter)
    .map((row) => row.findLastIndex(Boolean))
    .filter((last) => last > 0);
  return Math.max(0, ...widths.map((width) => widths.filter((other) => other === width).length));
}

/** For a file whose name does not say. In prose, a space follows a comma, and lines differ in how many they have. */
export function seemsCsv(text: string): boolean {
  const sample = text.slice(0, 65_536).replace(/[,;] |^\t+(?=\S)/gm, " ");
  const lines = sample
    .split(/\r\n?|\n/)
    .filter((line) => line.trim())
    .slice(0, SAMPLE_ROWS);
  const agreeing = Math.max(...DELIMITERS.map((delimiter) => agreement(lines.join("\n"), delimiter)));
  return agreeing >= Math.max(3, lines.length * 0.6);
}

export function csvToText(csv: string): string {
  const lines = csv.replace(/\r\n?/g, "\n");
  // Excel's way to name the delimiter.
  const [hint = "", named] = /^"?sep=(.)"?\n/i.exec(lines) ?? [];
  const text = lines.slice(hint.length);
  const scores = DELIMITERS.map((delimiter) => agreement(text.slice(0, 65_536), delimiter));
  const best = Math.max(...scores);
  const delimiter = named ?? (best > 0 ? DELIMITERS[scores.indexOf(best)] : undefined);
  if (!delimiter) return text;
  const rows: string[] = [];
  let isBroken = false;
  Papa.parse<string[]>(text, {
    delimiter,
    skipEmptyLines: "greedy",
    step({ data, errors }) {
      isBroken ||= errors.length > 0 || data.some((cell) => HALF_QUOTED.test(cell));
      rows.push(rowToLine(data));
    },
  });
  // After a stray quote, cells would run together. The file as it is misleads less.
  return isBroken ? text : rows.join("\n");
}
