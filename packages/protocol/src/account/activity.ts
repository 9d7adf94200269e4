import * as z from "zod";
import { line } from "../tools/fields.ts";
import { instant } from "./fields.ts";

export const activityQuery = z.strictObject({
  agent: line(200).optional(),
  kind: z.enum(["mail", "approvals", "agents", "keys", "contacts", "bridges", "account"]).optional(),
  by: z.enum(["agents", "people", "tokens", "relay"]).optional(),
  since: instant.optional(),
  until: instant.optional(),
  before: z.int().min(1).optional(),
});

/** `complete` is false if an agent's mail, a message or a file could not be read. */
export const exportReport = z.strictObject({ complete: z.boolean() });
