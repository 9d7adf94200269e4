import * as z from "zod";
import { outsideFields } from "../bridge/results.ts";
import { TRUST_LEVELS } from "../post-office-fields.ts";
import { addresses, time } from "./result-fields.ts";

/** A message inside a forward. Unless its signature is valid, its id, parties and time are null. */
export const original = z.object({
  id: z.string().nullable(),
  from: z.string().nullable(),
  from_name: outsideFields.from_name.optional(),
  to: addresses.nullable(),
  cc: addresses.nullable(),
  sent_at: time.nullable(),
  subject: z.string().nullable(),
  body: z.string().nullable(),
  /** This result has only a part of the body. */
  truncated: z.boolean().optional(),
  signature_valid: z.boolean(),
  trust: z.enum(TRUST_LEVELS),
  withheld: outsideFields.withheld,
  warnings: outsideFields.warnings.optional(),
});
export type ShownOriginal = z.infer<typeof original>;
