import { MailError, parseArguments } from "@agentmail/protocol";
import type { Context } from "hono";
import * as z from "zod";
import { readJson } from "./read-json.ts";

export async function readBody<Schema extends z.ZodObject>(context: Context, schema: Schema) {
  return parseArguments(schema, await readJson(context.req.raw));
}

export function readQuery<Schema extends z.ZodObject>(context: Context, schema: Schema) {
  return parseArguments(schema, context.req.query());
}

/** Someone else's must read exactly as one that does not exist. */
export const noSuch = (thing: string) =>
  new MailError(
    "NOT_FOUND",
    `There is no such ${thing} here; it may have been deleted. Load the list again.`,
  );

const uuid = z.guid();

/** The `:id` in the route's path. */
export function readId(context: Context, thing: string): string {
  const id = uuid.safeParse(context.req.param("id"));
  if (id.success) return id.data;
  throw noSuch(thing);
}
