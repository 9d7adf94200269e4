import * as z from "zod";
import { line } from "../tools/fields.ts";

export const searchQuery = z.strictObject({
  query: line(100).trim().default(""),
  after: line(200).default(""),
});

/** A list sorted by name. Pass `next_after` as `after` for more. */
export interface NamedPage<Item> {
  items: Item[];
  next_after: string | null;
}
