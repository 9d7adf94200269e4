// The team screen: what an account's agents are doing, and what has been stuck.
import * as z from "zod";
import { idFrom } from "../tools/fields.ts";

export const teamTasksQuery = z.strictObject({ after: idFrom("next_after").optional() });
