// The arguments that several tools share. A check's message continues the sentence `"name" ...`.
import { toUtf8 } from "@agentmail/crypto";
import * as z from "zod";
import type { Wording } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { countCharacters } from "../text.ts";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
// In Unicode mode this class matches only a surrogate that has no partner.
export const LONE_SURROGATE = /[\uD800-\uDFFF]/u;

/** Marks an argument for which a list of strings is taken too. */
export const commaSeparated = z.registry();

/** For a check whose message is written for a model. `person` is a whole sentence. */
const worded = ({ agent, person }: Wording) => ({ message: agent, params: { person } });

const anyText = z
  .string()
  .refine(
    (value) => !value.includes("\0"),
    worded({
      agent: "holds a NUL character. Remove it, or encode binary data as base64",
      person: "This holds a NUL character, which is not text. Remove it.",
    }),
  )
  .refine(
    (value) => !LONE_SURROGATE.test(value),
    worded({
      agent: "holds half of a surrogate pair, as text cut inside an emoji does. Send whole characters",
      person: "This holds half of a character, such as a cut emoji. Remove it.",
    }),
  )
  .refine((value) => value.trim() !== "", "is empty. Give it some text");

export function text(maxCharacters: number) {
  // A character takes at most two units. Nothing runs after this check fails: normalising can take quadratic time.
  return anyText.refine(
    (value) =>
      value.length <= maxCharacters ||
      (value.length <= 2 * maxCharacters && countCharacters(value) <= maxCharacters),
    { message: `is longer than ${maxCharacters} characters. Shorten it`, abort: true },
  );
}

export function line(maxCharacters: number) {
  return text(maxCharacters).refine(
    (value) => !/[\r\n]/.test(value),
    "holds a line break. Keep it to one line",
  );
}

export const subject = line(LIMITS.subjectCharacters);

export const body = anyText
  .refine((value) => toUtf8(value).length <= LIMITS.bodyBytes, {
    message: `is over ${LIMITS.bodyBytes} bytes of UTF-8. Shorten it, or split it over several messages`,
    params: { code: "MESSAGE_TOO_LARGE" },
  })
  .describe(`Text, up to ${LIMITS.bodyBytes} bytes`);

export function addressList(description: string) {
  return text(LIMITS.addressListCharacters).describe(description).register(commaSeparated);
}

const uuid = (complaint: Wording) =>
  z
    .string()
    .trim()
    .toLowerCase()
    .refine((value) => UUID.test(value), worded(complaint));

const BROKEN_LINK = "This link is incomplete or mistyped. Check that all of it was copied.";

export const idFrom = (tools: string) =>
  uuid({ agent: `is not an id. Copy the whole UUID from ${tools}`, person: BROKEN_LINK });

export const id = idFrom("check_inbox or get_sent");

export const idList = z
  .string()
  .transform((list) => list.toLowerCase().match(/[^\s,;]+/g) ?? [])
  .refine((ids) => ids.length <= LIMITS.pageSize, `has over ${LIMITS.pageSize} ids. Give fewer at a time`)
  .refine(
    (ids) => ids.length > 0 && ids.every((one) => UUID.test(one)),
    worded({ agent: "is not an id. Copy the whole UUID from check_inbox or get_sent", person: BROKEN_LINK }),
  )
  .describe(`Up to ${LIMITS.pageSize}, comma-separated`)
  .register(commaSeparated);

export const requestId = uuid({
  agent: "is not a request's id. Copy it from an approval_required result, or leave it out",
  person: BROKEN_LINK,
}).describe("Only after approval_required");

export const idempotencyKey = text(LIMITS.idempotencyKeyCharacters)
  .describe("Any unique string, for safe retries")
  .optional();

export function limit(byDefault: number) {
  return z.int().min(1).max(LIMITS.pageSize).default(byDefault);
}

export const before = z.string().describe("next_before, or an RFC 3339 time").optional();

export const sender = text(LIMITS.addressListCharacters).describe("Only this sender's").optional();

export const expectsReply = z.boolean().describe("Mark it as a question").optional();

/** Marks a list for which one comma-separated string is taken too. */
export const splittable = z.registry();

export const oneOrMany = <Item extends z.ZodType>(item: Item, most: number, description: string, least = 0) =>
  z
    .array(item)
    .refine((list) => list.length >= least, "is empty. Give at least one")
    .max(most)
    .describe(description)
    .register(splittable);

/** Marks a list of names for which an entry may also be an object, as in the attachments of agent mail. */
export const fileNames = z.registry();
