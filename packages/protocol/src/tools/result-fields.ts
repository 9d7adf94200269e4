// What several results share.
import * as z from "zod";

export const time = z.string().meta({ format: "date-time" });

/** Once in a result that shows anything from outside the account. */
export const notice = z.string().optional();

export const more = { has_more: z.boolean(), next_before: z.string().nullable() };

export const file = z.object({ name: z.string(), content_type: z.string(), size: z.int() });
export const addresses = z.string().describe("Addresses, comma-separated");
