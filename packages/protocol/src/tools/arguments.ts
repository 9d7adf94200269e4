import { toUtf8 } from "@agentmail/crypto";
import * as z from "zod";
import { splitAddressList } from "../address.ts";
import { fieldError, MailError, reading } from "../errors.ts";
import { JsonScanner } from "../json-scanner.ts";
import { LIMITS } from "../limits.ts";
import { quote } from "../text.ts";
import { commaSeparated, fileNames, splittable } from "./fields.ts";
import { findLongList } from "./list-limits.ts";

const KIND_NAMES: Record<string, string> = {
  string: "text",
  number: "a whole number",
  int: "a whole number",
  boolean: "true or false",
  object: "an object",
  array: "a list",
};

/** Of a list that is written as one comma-separated string. */
const LONGEST_WRITTEN_LIST = 2 * LIMITS.addressListCharacters;

const tooMany = (name: string) =>
  fieldError(name, `"${name}" has far too many entries. Give fewer at a time.`);

export function unwrap(field: z.core.$ZodType): { inner: z.core.$ZodType; optional: boolean } {
  const optional = field instanceof z.ZodOptional || field instanceof z.ZodDefault;
  return { inner: optional ? field.unwrap() : field, optional };
}

function fromJson(name: string, value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  const fault = new JsonScanner().scan(toUtf8(value));
  if (fault === "too many") throw tooMany(name);
  if (fault) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

export const isRecord = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** One object stands for a list of one, and a null inside an item for an absent option. */
function loosenList(name: string, given: unknown): unknown {
  const value = fromJson(name, given);
  const list = isRecord(value) ? [value] : value;
  if (!Array.isArray(list)) return given;
  if (list.length > LIMITS.requestValues) throw tooMany(name);
  return list.map((item) =>
    isRecord(item) ? Object.fromEntries(Object.entries(item).filter(([, inside]) => inside !== null)) : item,
  );
}

function joinList(name: string, value: unknown): unknown {
  const list = fromJson(name, value);
  return Array.isArray(list) && list.every((item) => typeof item === "string") ? list.join(", ") : value;
}

function splitList(name: string, value: unknown): unknown {
  const list = fromJson(name, value);
  if (typeof list !== "string") return list;
  if (list.length > LONGEST_WRITTEN_LIST)
    throw fieldError(
      name,
      `"${name}" is longer than ${LONGEST_WRITTEN_LIST} characters. Give fewer at a time.`,
    );
  return reading(name, () => splitAddressList(list));
}

/** An object with content is left for the schema to refuse. */
function nameFile(entry: unknown): unknown {
  if (!isRecord(entry)) return entry;
  const { file_id, message_id, name, text, base64 } = entry as Record<string, unknown>;
  if (text || base64) return entry;
  return file_id || (message_id && name ? `${message_id}/${name}` : name) || entry;
}

function nameFiles(name: string, value: unknown): unknown {
  const list = splitList(name, loosenList(name, value));
  return Array.isArray(list) ? list.map(nameFile) : list;
}

/** Undoes what clients and models do to arguments. Anything else is left for the schema to refuse. */
function loosen(name: string, field: z.core.$ZodType, given: unknown): unknown {
  const { inner, optional } = unwrap(field);
  const value = commaSeparated.has(inner) ? joinList(name, given) : given;
  if (value === null || (optional && typeof value === "string" && value.trim() === "")) return undefined;
  if (fileNames.has(inner)) return nameFiles(name, value);
  if (splittable.has(inner)) return splitList(name, value);
  if (inner instanceof z.ZodPipe && inner.in instanceof z.ZodArray) return loosenList(name, value);
  if (inner instanceof z.ZodString && typeof value === "number" && Number.isSafeInteger(value)) {
    return String(value);
  }
  if (typeof value !== "string") return value;
  if (inner instanceof z.ZodNumber && /^\s*-?\d+(\.0+)?\s*$/.test(value)) return Number(value);
  if (inner instanceof z.ZodBoolean && /^\s*(true|false)\s*$/i.test(value)) return /true/i.test(value);
  return value;
}

function explain(issue: z.core.$ZodIssue, value: unknown): string {
  if (value === undefined) return "is missing. Add it and call again";
  if (issue.code === "unrecognized_keys")
    return `has the unknown field ${quote(issue.keys[0] ?? "")}. Remove it`;
  if (issue.path.length === 2 && issue.code === "custom") return `has an entry that ${issue.message}`;
  if (issue.path.length > 1) return `is malformed at ${quote(issue.path.slice(1).map(String).join("."))}`;
  switch (issue.code) {
    case "invalid_type":
      return `must be ${KIND_NAMES[issue.expected] ?? issue.expected}`;
    case "too_small":
      return `must be at least ${issue.minimum}`;
    case "too_big":
      return `must be at most ${issue.maximum}`;
    case "invalid_value":
      return issue.values.length > 1 ? `must be one of: ${issue.values.join(", ")}` : issue.message;
    default:
      return issue.message;
  }
}

/** Reads arguments generously, and refuses the first one that is unknown or unusable by name. */
export function parseArguments<Schema extends z.ZodObject>(schema: Schema, given: unknown): z.output<Schema> {
  if (given != null && !isRecord(given)) {
    throw new MailError("VALIDATION_ERROR", 'The arguments must be a JSON object, as in {"name": "value"}.');
  }
  const loosened: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(given ?? {})) {
    const field = Object.hasOwn(schema.shape, name) ? schema.shape[name] : undefined;
    if (!field) {
      const known = Object.keys(schema.shape).join(", ");
      const advice = known ? `Use only: ${known}` : "This call takes none";
      throw new MailError("VALIDATION_ERROR", `The argument ${quote(name)} is unknown. ${advice}.`);
    }
    loosened[name] = loosen(name, field, value);
  }

  const long = findLongList(schema, loosened);
  if (long) {
    const message = `"${long.path.join(".")}" has ${long.length} entries, and the limit is ${long.most}. Give fewer at a time.`;
    throw fieldError(String(long.path[0]), message);
  }

  const parsed = schema.safeParse(loosened);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  if (!issue) throw parsed.error;
  const name = String(issue.path[0]);
  const params: { code?: "MESSAGE_TOO_LARGE"; person?: string } =
    (issue.code === "custom" && issue.params) || {};
  const agent = `"${name}" ${explain(issue, loosened[name])}.`;
  throw new MailError(params.code ?? "VALIDATION_ERROR", { agent, person: params.person ?? agent }).about(
    name,
  );
}
