// The routes under /v1/account/push.
import * as z from "zod";
import { line } from "../tools/fields.ts";

export interface PushState {
  public_key: string;
  /** The SHA-256 of each one's address, in hex. The address itself would let a stolen cookie silence it. */
  browsers: string[];
}

export const pushRequest = z.strictObject({ endpoint: line(2_000) });
