import { isDeepStrictEqual } from "node:util";
import { refuse } from "@agentmail/keystore/refuse";
import { type Format, isTable, type Table, Unreadable } from "./format.ts";

/** A setting is not of the kind that the client documents. */
export class Misshapen extends Error {}

/** The table at that place, made if it is missing. */
export function tableAt(root: Table, ...keys: string[]): Table {
  return keys.reduce((table, key) => {
    table[key] ??= {};
    const inner = table[key];
    if (isTable(inner)) return inner;
    throw new Misshapen(`its ${JSON.stringify(key)} is not a set of named settings`);
  }, root);
}

export function listAt(table: Table, key: string): unknown[] {
  table[key] ??= [];
  const list = table[key];
  if (Array.isArray(list)) return list;
  throw new Misshapen(`its ${JSON.stringify(key)} is not a list`);
}

/** Looks without making anything. */
export function valueAt(root: unknown, ...keys: string[]): unknown {
  return keys.reduce((value, key) => (isTable(value) ? value[key] : undefined), root);
}

/** Refuses, in words for the user, a file that does not parse or that the change finds misshapen. */
export function settingsIn(
  path: string,
  text: string,
  format: Format,
  change?: (settings: Table) => void,
): Table {
  const leftAlone = (cause: string) => refuse(`${path} was left alone: ${cause}. Mend it, and try again.`);
  try {
    const settings = format.parse(text);
    if (!isTable(settings)) throw new Misshapen("it is not a set of named settings");
    change?.(settings);
    return settings;
  } catch (error) {
    if (error instanceof Unreadable) throw leftAlone(`it is not valid ${format.name}${error.message}`);
    throw error instanceof Misshapen ? leftAlone(error.message) : error;
  }
}

/** The text with a change made to its settings. It is read back, and refused unless it says just what it should. */
export function revise(path: string, text: string, format: Format, change: (settings: Table) => void) {
  const before = settingsIn(path, text, format);
  const after = settingsIn(path, text, format, change);
  if (isDeepStrictEqual(before, after)) return text;
  try {
    const revised = format.rewrite(text, before, after);
    if (isDeepStrictEqual(format.parse(revised), after)) return revised;
  } catch {
    // Refused below.
  }
  throw refuse(
    `${path} was left alone: its layout cannot be edited safely, as with a repeated name or an alias. Simplify that part, or add the server by hand.`,
  );
}
