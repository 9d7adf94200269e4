// What the doctor's checks are given, and what they answer.
import type { Finding } from "@agentmail/protocol";
import type { KeyHolding } from "../identity/custody/encryption-keys.ts";
import type { Relay } from "../platform/relay.ts";
import type { Settings } from "../platform/settings.ts";

export interface CheckedRelay extends Pick<Relay, "db" | "primitives" | "clock" | "pause"> {
  settings: Settings;
  /** Absent when the command was not given them. */
  encryptionKeys?: KeyHolding["encryptionKeys"];
  isEmbedded: boolean;
  /** Absent when the command opened the database itself, with settings that may not be the relay's. */
  instanceId?: string;
}

export type Verdict = Pick<Finding, "status" | "message">;

export const ok = (message: string): Verdict => ({ status: "ok", message });
export const warn = (message: string): Verdict => ({ status: "warning", message });
export const fail = (message: string): Verdict => ({ status: "failed", message });
