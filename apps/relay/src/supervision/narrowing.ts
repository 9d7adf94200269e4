// The requests that a supervised account's cookie may make alone: those that only read, narrow, or bring their own assertion.
import type { WireOperation } from "@agentmail/protocol";
import { peekJson } from "../http/read-json.ts";

const READING: WireOperation[] = [
  "look_up",
  "recall",
  "list",
  "fetch",
  "fetch_bodies",
  "fetch_attachment",
  "fetch_receipts",
  "inbox_state",
  "fetch_pins",
  "expand_aliases",
  // The owner's reading marks nothing, and pins only what the agent's own would.
  "mark",
  "follow_key",
];

const ALWAYS = [
  "POST /approvals/*/approve",
  "POST /approvals/*/reject",
  // It only asks for a request, which takes a passkey in its turn.
  "POST /approvals/*/renew",
  "POST /bridges/*/passkeys",
  "POST /notices/seen",
  "POST /passkey-check",
  "POST /passkey-check/options",
  "POST /oauth/review",
  "POST /agents/*/keyring/lock",
  ...READING.map((operation) => `POST /agents/*/post/${operation}`),
  "DELETE /agents/*/api-keys/*",
  "DELETE /agents/*/apps/*",
  "DELETE /agents/*/webhook",
  "DELETE /bridges/*",
  "DELETE /identities/*",
  "DELETE /other-sessions",
  "DELETE /push",
  "DELETE /relay/invitations/*",
];

const ANY = Symbol();

/** Every member of the body has to be one of these, with this value. */
const WITH_BODY: Record<string, Record<string, unknown>> = {
  "PATCH /agents/*": { paused: true, listed: false, accepts: "contacts" },
  "POST /agents/*/contacts": { address: ANY, contact: false, blocked: true },
  // With no handle, it is a denial.
  "POST /oauth/decide": { request: ANY },
};

function matches(pattern: string, route: string): boolean {
  const [wanted, given] = [pattern.split("/"), route.split("/")];
  return wanted.length === given.length && wanted.every((part, at) => part === given[at] || part === "*");
}

/** `route` is the method and the path under /v1/account. */
export async function needsNoCheck(route: string, request: Request): Promise<boolean> {
  if (ALWAYS.some((pattern) => matches(pattern, route))) return true;
  const [, allowed] = Object.entries(WITH_BODY).find(([pattern]) => matches(pattern, route)) ?? [];
  if (!allowed) return false;
  const members = Object.entries((await peekJson(request)) ?? {});
  return members.every(([name, value]) => allowed[name] === ANY || allowed[name] === value);
}
