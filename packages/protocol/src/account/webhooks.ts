import * as z from "zod";
import { line } from "../tools/fields.ts";

export const webhookRequest = z.strictObject({ url: line(2_000).trim() });

export const deliveriesQuery = z.strictObject({ before: z.int().min(1).optional() });
