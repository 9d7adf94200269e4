// The routes under /v1/account/bridges.
import * as z from "zod";
import type { Toolset } from "../bridge/names.ts";
import { time } from "../wire-fields.ts";
import { label } from "./fields.ts";
import { assertionRequest } from "./sign-in.ts";

export const newBridgeRequest = z.strictObject({ name: label(60) });

/** The assertion is over `at` and the account's passkeys, in the order that the list of bridges gives them. */
export const vouchRequest = assertionRequest.extend({ at: time });

export interface BridgeSummary {
  handle: string;
  name: string;
  fingerprint: string;
  created_at: string;
  last_contact_at: string;
  silent: boolean;
  /** Counts: the relay never learns a mail account's address. */
  mail_accounts: number;
  lapsed_sign_ins: number;
  /** Mail accounts with any other problem. */
  troubled: number;
  agents: { handle: string; toolsets: readonly Toolset[] }[];
  /** The ids of the passkeys that it trusts, as it last said. */
  passkeys: string[];
  /** The `at` of the last vouching, or 0. The bridge follows only a later one. */
  last_vouched: number;
}

export interface BridgeList {
  bridges: BridgeSummary[];
  /** The account's, each with its COSE key in base64. */
  passkeys: { id: string; name: string; public_key: string }[];
}
