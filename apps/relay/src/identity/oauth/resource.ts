import type { Relay } from "../../platform/relay.ts";
import { OAuthError } from "./errors.ts";
import { parameter } from "./parameters.ts";

/** There is one, and it stands for all of one agent's tools. */
export const SCOPE = "mail";

export const resourceOf = ({ settings }: Relay) => `${settings.publicUrl}/mcp`;

/** Tokens are for /mcp alone (RFC 8707). Some clients name its origin, and those of 2025-03-26 name nothing. */
export function checkResource(relay: Relay, parameters: URLSearchParams): void {
  const text = parameter(parameters, "resource");
  const named = text && URL.canParse(text) && new URL(text).href.replace(/\/$/, "");
  if (text === undefined || named === resourceOf(relay) || named === relay.settings.publicUrl) return;
  throw new OAuthError("invalid_target", `The resource must be ${resourceOf(relay)}.`);
}
