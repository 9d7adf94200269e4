import * as z from "zod";
import * as fields from "../tools/fields.ts";

const address = fields.line(200);

export const contactRequest = z.strictObject({
  address,
  contact: z.boolean().optional(),
  blocked: z.boolean().optional(),
  /** The contact is added only if its key has this one. */
  fingerprint: fields.line(100).optional(),
});

export const acceptKeyRequest = z.strictObject({ address, fingerprint: fields.line(100) });

export const aliasRequest = z.strictObject({
  name: fields.line(100),
  members: fields.addressList("Handles or addresses, comma-separated"),
  /** Without it, a name that is in use is refused. */
  replace: z.boolean().default(false),
});
