// Both ends of a set of operations that travel as JSON.
import * as z from "zod";
import { MailError } from "./errors.ts";
import { quote } from "./text.ts";
import { parseArguments } from "./tools/arguments.ts";

type Wire = Record<string, { request: z.ZodObject; reply: z.ZodType }>;

/** Sends the JSON, returns the answer's `result`, and throws the relay's refusals. */
export type Post<On extends Wire> = (
  operation: keyof On & string,
  json: unknown,
  signal?: AbortSignal,
) => Promise<unknown>;

export type CallOn<On extends Wire> = <Operation extends keyof On & string>(
  operation: Operation,
  request: z.output<On[Operation]["request"]>,
  signal?: AbortSignal,
) => Promise<z.output<On[Operation]["reply"]>>;

export type HandlersOn<On extends Wire> = {
  [Operation in keyof On]: (
    request: z.output<On[Operation]["request"]>,
  ) => Promise<z.output<On[Operation]["reply"]>>;
};

export function callOn<On extends Wire>(wire: On, post: Post<On>): CallOn<On> {
  return async (operation, request, signal) => {
    const schemas = wire[operation] as Wire[string];
    const reply = schemas.reply.safeParse(await post(operation, z.encode(schemas.request, request), signal));
    if (reply.success) return reply.data as z.output<On[typeof operation]["reply"]>;
    throw new MailError(
      "UNAVAILABLE",
      `The relay's answer to ${operation} is malformed. Check the relay's address.`,
    );
  };
}

export async function serveOn<On extends Wire>(
  wire: On,
  handlers: HandlersOn<On>,
  name: string,
  json: unknown,
): Promise<unknown> {
  const schemas = Object.hasOwn(wire, name) ? wire[name] : undefined;
  if (!schemas) {
    throw new MailError("NOT_FOUND", `The post office has no operation ${quote(name)}. Check the spelling.`);
  }
  const handle = handlers[name] as (request: unknown) => Promise<unknown>;
  return z.encode(schemas.reply, await handle(parseArguments(schemas.request, json)));
}
