// The numbers of clauses and list items, which Word computes and does not store in the text.
import type { Archive } from "./archive.ts";

interface Level {
  start: number;
  format: string;
  /** As in "%1.%2". */
  text: string;
}

interface List {
  definition: string;
  /** By level, where it begins anew. */
  restarts: Map<number, number>;
}

const LEVELS = 9;
const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

function roman(number: number): string {
  const [letters, value] = ROMAN.find(([, least]) => number >= least) ?? [];
  return value ? letters + roman(number - value) : "";
}

function spell(number: number, format: string): string {
  const isSmall = number > 0 && number < 4_000;
  // After z comes aa, and then bb.
  const letters = () => String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));
  const text =
    isSmall && format.endsWith("Roman")
      ? roman(number)
      : isSmall && format.endsWith("Letter")
        ? letters()
        : String(number);
  return format.startsWith("upper")
    ? text.toUpperCase()
    : text.padStart(format === "decimalZero" ? 2 : 0, "0");
}

/** Gives the label of each next paragraph of a list, in the document's order. */
export async function readNumbering(archive: Archive, path: string | undefined) {
  const definitions = new Map<string, Map<number, Level>>();
  const lists = new Map<string, List>();
  let levels: Map<number, Level> | undefined;
  let level: Level | undefined;
  let list: List | undefined;
  let depth = 0;
  await archive.read(path, {
    open(name, { val = "", abstractNumId = "", numId = "", ilvl }) {
      depth = ilvl === undefined ? depth : Number(ilvl);
      if (name === "abstractNum") {
        levels = new Map();
        definitions.set(abstractNumId, levels);
      } else if (name === "num") {
        [levels, list] = [undefined, { definition: "", restarts: new Map() }];
        lists.set(numId, list);
      } else if (name === "lvl") {
        level = { start: 0, format: "decimal", text: "" };
        levels?.set(depth, level);
      } else if (name === "abstractNumId" && list) list.definition = val;
      else if (name === "startOverride") list?.restarts.set(depth, Number(val) || 0);
      else if (name === "start" && level) level.start = Number(val) || 0;
      else if (name === "numFmt" && level) level.format = val;
      else if (name === "lvlText" && level) level.text = val.slice(0, 100);
    },
  });

  /** Lists with one definition count on from each other. */
  const counters = new Map<string, number[]>();
  return (id: string, wanted: number): string => {
    const { definition = "", restarts } = lists.get(id) ?? {};
    const known = definitions.get(definition);
    const at = wanted >= 0 && wanted < LEVELS ? Math.floor(wanted) : 0;
    const own = known?.get(at);
    if (!own || own.format === "bullet") return "-";
    const counts = (counters.get(definition) ?? []).slice(0, at + 1);
    counts[at] = restarts?.get(at) ?? (counts[at] ?? own.start - 1) + 1;
    restarts?.delete(at);
    counters.set(definition, counts);
    return own.text.replace(/%([1-9])/g, (_, place: string) => {
      const { start = 1, format = "" } = known?.get(Number(place) - 1) ?? {};
      return format === "none" ? "" : spell(counts[Number(place) - 1] ?? start, format);
    });
  };
}

export type Numbering = Awaited<ReturnType<typeof readNumbering>>;
