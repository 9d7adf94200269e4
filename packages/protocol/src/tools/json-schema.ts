import * as z from "zod";
import { ALL_TOOLS, type AnyToolName } from "./catalogue.ts";
import { carriesBadge } from "./registry.ts";
import { badge } from "./results.ts";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** A part that is in `named` becomes that reference. */
export function toJsonSchema(
  schema: z.ZodType,
  io: "input" | "output",
  named?: Map<unknown, string>,
): JsonSchema {
  const { $schema: _dialect, ...jsonSchema } = z.toJSONSchema(schema, {
    io,
    override({ zodSchema, jsonSchema: node }) {
      const $ref = !Object.is(zodSchema, schema) && named?.get(zodSchema);
      if ($ref) {
        for (const member of Object.keys(node)) delete node[member];
        node.$ref = $ref;
      }
      // zod spells out the range of safe integers, which only adds noise.
      if (node.minimum === Number.MIN_SAFE_INTEGER) delete node.minimum;
      if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
      // Results gain fields in later releases, and generated clients must not refuse them.
      if (io === "output") delete node.additionalProperties;
    },
  });
  return jsonSchema;
}

export function inputSchemaOf(name: AnyToolName): JsonSchema {
  return toJsonSchema(ALL_TOOLS[name].input, "input");
}

export function resultSchemaOf(name: AnyToolName): JsonSchema {
  const { result } = ALL_TOOLS[name];
  const whole = (shape: z.ZodObject) =>
    carriesBadge(name) ? shape.extend({ _inbox: badge.optional() }) : shape;
  return toJsonSchema("options" in result ? z.union(result.options.map(whole)) : whole(result), "output");
}
