// What models and their clients do to a tool's arguments, and no other caller does.
import * as z from "zod";
import { isNullWord } from "../address.ts";
import { isRecord, parseArguments, unwrap } from "./arguments.ts";

/** n8n adds the first three, Gemini CLI the next, and Cursor the last to a tool without arguments. */
const ADDED = ["toolCallId", "sessionId", "chatInput", "wait_for_previous", "random_string"];
/** A model could mean these, so they pass only beside n8n's `toolCallId`. */
const ADDED_BY_N8N = ["action", "tool"];

/** Options in which any word can be meant. */
const FREE_TEXT = ["subject", "body", "query", "description", "location"];
/** Options that name a folder or a file, which a person may well have called "None". */
const NAMES = ["folder", "name", "file", "attachment"];

function standsForNothing(name: string, field: z.core.$ZodType, given: unknown): boolean {
  const { inner, optional } = unwrap(field);
  const value = Array.isArray(given) && given.length === 1 ? given[0] : given;
  if (!optional || typeof value !== "string" || !isNullWord(value) || FREE_TEXT.includes(name)) return false;
  if (NAMES.includes(name)) return value === "null" || value === "undefined";
  return !(inner instanceof z.ZodEnum && inner.options.includes(value));
}

/** As `parseArguments`, but it ignores what clients add, and takes a word such as "null" for an absent option. */
export function parseToolArguments<Schema extends z.ZodObject>(
  schema: Schema,
  given: unknown,
): z.output<Schema> {
  if (!isRecord(given)) return parseArguments(schema, given);
  const meant = Object.entries(given).filter(([name, value]) => {
    const field = Object.hasOwn(schema.shape, name) ? schema.shape[name] : undefined;
    if (field) return !standsForNothing(name, field, value);
    return !ADDED.includes(name) && !(ADDED_BY_N8N.includes(name) && "toolCallId" in given);
  });
  return parseArguments(schema, Object.fromEntries(meant));
}
