// The routes under /v1/account/bridges.
import * as z from "zod";
import { time } from "../wire-fields.ts";
import { label } from "./fields.ts";
import { assertionRequest } from "./sign-in.ts";

export const newBridgeRequest = z.strictObject({ name: label(60) });

/** The assertion is over `at` and the account's passkeys, in the order that the list of bridges gives them. */
export const vouchRequest = assertionRequest.extend({ at: time });
