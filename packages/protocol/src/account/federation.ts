// What the account API says of other relays.
import * as z from "zod";
import { line } from "../tools/fields.ts";

export const peerBlockRequest = z.strictObject({ blocked: z.boolean() });
export const peerCheckRequest = z.strictObject({ domain: line(200) });
