// zod checks every item of a list before its length, and keeps an issue for each. So lengths are checked here first.
import * as z from "zod";

interface LongList {
  path: (string | number)[];
  length: number;
  most: number;
}

type Finder = (value: unknown) => LongList | undefined;

const isNotLong: Finder = () => undefined;

const SCALARS = new Set(["string", "number", "boolean", "null", "enum", "literal"]);

/** How many items a list may have. */
function mostItems(list: z.core.$ZodArray): number {
  const check = list._zod.def.checks?.find((candidate) => candidate instanceof z.core.$ZodCheckMaxLength);
  if (!check) throw new Error("expected .max() on every list in a request");
  return check._zod.def.maximum;
}

function firstIn(value: unknown, finders: Iterable<[string | number, Finder]>): LongList | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  for (const [key, find] of finders) {
    const found = find(Reflect.get(value, key));
    if (found) return { ...found, path: [key, ...found.path] };
  }
  return undefined;
}

function compile(schema: z.core.$ZodType): Finder {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (SCALARS.has(def.type)) return isNotLong;
  if ("innerType" in def) return compile(def.innerType);
  if (def.type === "pipe") return compile(def.in);
  if (def.type === "union") {
    const finders = def.options.map(compile);
    return (value) => finders.map((find) => find(value)).find(Boolean);
  }
  if (def.type === "object" && (def.catchall?._zod.def.type ?? "never") === "never") {
    const members = Object.entries(def.shape).map(([name, field]): [string, Finder] => [
      name,
      compile(field),
    ]);
    const finders = members.filter(([, find]) => find !== isNotLong);
    return finders.length > 0 ? (value) => firstIn(value, finders) : isNotLong;
  }
  if (def.type === "array") {
    const [most, find] = [mostItems(schema as z.core.$ZodArray), compile(def.element)];
    return (list) => {
      if (!Array.isArray(list)) return undefined;
      if (list.length > most) return { path: [], length: list.length, most };
      return firstIn(
        list,
        list.map((_, at) => [at, find]),
      );
    };
  }
  throw new Error(`expected a bound on everything in a request, but this ${def.type} has none`);
}

const finders = new WeakMap<z.ZodType, Finder>();

/** The first list that is longer than its schema allows. It throws for a schema that leaves anything unbounded. */
export function findLongList(schema: z.ZodType, value: unknown): LongList | undefined {
  const find = finders.get(schema) ?? compile(schema);
  finders.set(schema, find);
  return find(value);
}
